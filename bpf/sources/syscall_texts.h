// SPDX-License-Identifier: GPL-2.0-or-later
/* What a system call's arguments point to: strings, socket addresses, times and the like. */
#pragma once

#include "bpf/lib/open_file.h"
#include "bpf/lib/syscall.h"
#include "bpf/wire/syscalls.h"

#define TEXTS_ROOM_BYTES (SYSCALL_MAX_TEXTS * USER_STRING_ROOM_BYTES)
#define STRINGS_MAX 64
#define ONE_STRING_BYTES 512
/* FUTEX_WAIT, LOCK_PI, WAIT_BITSET, WAIT_REQUEUE_PI and LOCK_PI2. */
#define FUTEX_OPERATIONS_WITH_TIME (1 << 0 | 1 << 6 | 1 << 9 | 1 << 11 | 1 << 13)

struct syscall_entry_values {
	u64 id;
	u64 arguments[SYSCALL_MAX_ARGUMENTS];
};

struct strings_reading {
	u64 next, word_bytes, used_bytes;
};

enum strings_step {
	STRINGS_MORE,
	STRINGS_ENDED,
	STRINGS_CUT,
};

static __always_inline u64 user_number(u64 address, u64 size_bytes)
{
	u64 word = 0;

	bpf_probe_read_user(&word, ((size_bytes - 1) & 7) + 1, (void *)address);
	return word;
}

GLOBAL_FUNCTION int strings_step(struct record_room *out, struct strings_reading *reading)
{
	u64 string = 0;

	if (!out || !reading ||
	    bpf_probe_read_user(&string, ((reading->word_bytes - 1) & 7) + 1,
				(void *)reading->next))
		return STRINGS_CUT;
	if (!string)
		return STRINGS_ENDED;
	if (reading->used_bytes > PATH_MAX_BYTES - ONE_STRING_BYTES)
		return STRINGS_CUT;
	long size =
		bpf_probe_read_user_str(out->bytes + (reading->used_bytes & (PATH_MAX_BYTES - 1)),
					ONE_STRING_BYTES, (void *)string);

	if (size <= 0)
		return STRINGS_CUT;
	reading->used_bytes += size;
	reading->next += reading->word_bytes;
	return size == ONE_STRING_BYTES ? STRINGS_CUT : STRINGS_MORE;
}

GLOBAL_FUNCTION int strings_write(struct record_room *out, u64 address, u64 word_bytes)
{
	struct strings_reading reading = { address, word_bytes, 0 };
	int step = STRINGS_MORE;

#pragma clang loop unroll(disable)
	for (int i = 0; i <= STRINGS_MAX && step == STRINGS_MORE; i++)
		step = strings_step(out, &reading);
	if (step != STRINGS_ENDED && !reading.used_bytes)
		return 0;
	return WRITTEN(WIRE_STRINGS | (step == STRINGS_ENDED ? 0 : WIRE_CUT),
		       (u16)reading.used_bytes);
}

/* Returns WRITTEN(), or 0 if there is nothing in memory. @how is an enum syscall_text. */
GLOBAL_FUNCTION int syscall_text_write(struct record_room *out, const struct task_syscall *call,
				       u64 address, u32 how)
{
	if (!out || !call)
		return 0;
	const u64 word_bytes = call->word_bytes;
	u32 form = how == TEXT_TIMEVAL ? WIRE_TIMEVAL : WIRE_TIMESPEC;
	u64 size_bytes = how == TEXT_TIMESPEC64 ? 2 * sizeof(u64) : 2 * word_bytes;

	if (how == TEXT_STRING) {
		long size = bpf_probe_read_user_str(out, PATH_MAX_BYTES + 1, (void *)address);

		return size <= 0 ? 0
				 : WRITTEN(WIRE_STRING | (size > PATH_MAX_BYTES ? WIRE_CUT : 0),
					   (u16)size);
	}
	if (how == TEXT_STRINGS)
		return strings_write(out, address, word_bytes);
	if (how >= TEXT_ADDRESS) {
		const bool is_option = how == TEXT_OPTION || how == TEXT_OPTION_OUT;

		size_bytes = how >= TEXT_MESSAGE ? user_number(call->length, sizeof(u32))
						 : (u32)call->length;
		form = is_option ? WIRE_INT : WIRE_SOCKET_ADDRESS;
		if (is_option ? size_bytes != sizeof(u32) : size_bytes < sizeof(u16))
			return 0;
		/* The kernel says how long the address is, even where it had less room. */
		if (how >= TEXT_ADDRESS_OUT && size_bytes > call->room_bytes)
			return 0;
	}
	if (size_bytes > SOCKET_ADDRESS_BYTES)
		size_bytes = SOCKET_ADDRESS_BYTES;
	OPAQUE(size_bytes);
	return size_bytes > SOCKET_ADDRESS_BYTES ||
			       bpf_probe_read_user(out, size_bytes, (void *)address)
		       ? 0
		       : WRITTEN(form, size_bytes);
}

static __always_inline u64 entry_argument(const struct syscall_entry_values *values, u64 index)
{
	OPAQUE(index);
	return index < SYSCALL_MAX_ARGUMENTS ? values->arguments[index] : 0;
}

/* Sets one of `unread`, and `length`. Returns whether the call needs room for that text. */
GLOBAL_FUNCTION int syscall_text_find(struct task_syscall *call,
				      const struct syscall_entry_values *values,
				      const struct syscall_plan *plan, u64 index)
{
	OPAQUE(index);
	if (!call || !values || !plan || index >= SYSCALL_MAX_TEXTS)
		return false;
	const u32 how = plan->texts[index];
	const u64 word_bytes = call->word_bytes =
		SYSCALL_IS_32_BIT(values->id) ? sizeof(u32) : sizeof(u64);
	u64 address = how ? entry_argument(values, plan->text_arguments[index]) : 0;

	if (plan->is_futex && !(FUTEX_OPERATIONS_WITH_TIME >> (values->arguments[1] & 31) & 1))
		address = 0;
	if (how == TEXT_MESSAGE || how == TEXT_MESSAGE_OUT) {
		call->length = address + word_bytes;
		address = user_number(address, word_bytes);
	} else if (how >= TEXT_ADDRESS) {
		call->length = entry_argument(values, plan->text_arguments[index] + 1);
	}
	if (address && how >= TEXT_ADDRESS_OUT)
		call->room_bytes = user_number(call->length, sizeof(u32));
	call->unread[index] = address;
	return address || how == TEXT_STRING;
}

/*
 * Adds the texts in `unread` as the fields at @texts, and returns whether any is left. Those that
 * the call writes are read only if it @has_succeeded.
 */
static __always_inline bool syscall_texts_add(struct record *record, struct task_syscall *call,
					      const struct syscall_plan *plan, u64 *texts,
					      bool has_succeeded)
{
	u64 left = 0;

#pragma unroll
	for (int i = 0; i < SYSCALL_MAX_TEXTS; i++) {
		if (call->unread[i] && (has_succeeded || plan->texts[i] < TEXT_ADDRESS_OUT))
			texts[i] = record_add_written(
				record, syscall_text_write(record_end(record), call,
							   call->unread[i], plan->texts[i]));
		if (texts[i])
			call->unread[i] = 0;
		left |= call->unread[i];
	}
	return left;
}

/* By its exit, a call may have left what remains of a time in place of the time. */
static __always_inline void syscall_times_forget(struct task_syscall *call,
						 const struct syscall_plan *plan)
{
#pragma unroll
	for (int i = 0; i < SYSCALL_MAX_TEXTS; i++)
		if (plan->texts[i] >= TEXT_TIMESPEC && plan->texts[i] <= TEXT_TIMEVAL)
			call->unread[i] = 0;
}
