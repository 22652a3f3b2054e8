// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows a struct fetch_plan. */
#pragma once

#include "bpf/lib/open_file.h"
#include "bpf/wire/hits.h"

struct fetching {
	u64 context, absent;
	u32 cells_at, used_bytes; /* in the record */
};

static __always_inline bool is_kernel_address(const struct fetch *fetch, u64 address)
{
	return (s64)address < 0 && !fetch->user_only;
}

static __always_inline u64 context_word(u64 context, u16 place)
{
	return place == NO_PLACE ? 0 : kernel_word((void *)(context + place));
}

/* False if something on the way is not in memory. With @may_sleep, it is brought in. */
static __always_inline bool fetch_value(const struct fetch *fetch, u64 context, bool may_sleep,
					u64 *out)
{
	u64 value = context_word(context, fetch->place);

	if (fetch->scale)
		value += context_word(context, fetch->other_place) * fetch->scale;
#pragma clang loop unroll(disable)
	for (u64 i = 0; i <= FETCH_MAX_LOADS; i++) {
		void *address = (void *)(value + fetch->offsets[i]);
		u64 size_bytes =
			(((i + 1 == fetch->loads ? fetch->last_bytes : fetch->word_bytes) - 1) &
			 7) +
			1;

		if (i >= fetch->loads) {
			/* A member of nothing is nothing. */
			*out = value || fetch->form == FETCH_NUMBER || fetch->place == NO_PLACE
				       ? (u64)address
				       : 0;
			return true;
		}
		*out = 0;
		if (may_sleep ? bpf_copy_from_user(out, size_bytes, address)
		    : is_kernel_address(fetch, (u64)address)
			    ? bpf_probe_read_kernel(out, size_bytes, address)
			    : bpf_probe_read_user(out, size_bytes, address))
			return false;
		value = *out;
	}
	return false;
}

static __always_inline int string_written(const struct fetch *fetch, void *out, u64 address)
{
	u64 room_bytes = ((fetch->string_bytes - 1) & (FETCH_STRING_BYTES - 1)) + 1;
	long size = is_kernel_address(fetch, address)
			    ? bpf_probe_read_kernel_str(out, room_bytes + 1, (void *)address)
			    : bpf_probe_read_user_str(out, room_bytes + 1, (void *)address);

	if (size <= 0)
		return WRITTEN(WIRE_UNREADABLE, 0);
	return WRITTEN(WIRE_STRING | ((u64)size > room_bytes ? WIRE_CUT : 0), (u16)size);
}

static __always_inline int bytes_written(const struct fetch *fetch, void *out, u64 address,
					 u64 size_bytes, u32 form)
{
	if (size_bytes > fetch->string_bytes) {
		size_bytes = fetch->string_bytes;
		form |= WIRE_CUT;
	}
	OPAQUE(size_bytes);
	if (size_bytes > FETCH_STRING_BYTES ||
	    (is_kernel_address(fetch, address)
		     ? bpf_probe_read_kernel(out, size_bytes, (void *)address)
		     : bpf_probe_read_user(out, size_bytes, (void *)address)))
		return WRITTEN(WIRE_UNREADABLE, 0);
	return WRITTEN(form, size_bytes);
}

static __always_inline int counted_written(const struct fetch *fetch, void *out, u64 value,
					   u64 context)
{
	u64 pair[2] = { value, context_word(context, fetch->other_place) };

	if (fetch->other_place == NO_PLACE &&
	    bpf_probe_read_user(pair, sizeof(pair), (void *)value))
		return WRITTEN(WIRE_UNREADABLE, 0);
	return bytes_written(fetch, out, pair[0], pair[1], WIRE_BYTES);
}

static __always_inline u64 fetched_text(struct fetching *fetching, u32 written)
{
	u64 field = WIRE_FIELD(written >> 16, fetching->used_bytes, (u16)written);

	fetching->used_bytes += ((u16)written + 7) & ~7U;
	return field;
}

static __always_inline const struct fetch *plan_fetch(const struct fetch_plan *plan, u64 index)
{
	if (index >= FETCHES_MAX)
		return NULL;
	OPAQUE(index);
	return &plan->fetches[index & (FETCHES_ROOM - 1)];
}

/* For a path, it leaves the address in the cell. */
GLOBAL_FUNCTION int fetch_one(struct record_room *room, struct fetching *fetching,
			      const struct fetch_plan *plan, u64 index)
{
	const struct fetch *fetch = plan ? plan_fetch(plan, index) : NULL;
	u64 value;

	if (!room || !fetching || !fetch)
		return 0;
	u64 *cell = room_at(room, fetching->cells_at + index * sizeof(u64));
	void *end = room_at(room, fetching->used_bytes);

	if (!fetch_value(fetch, fetching->context, false, &value)) {
		fetching->absent |= 1ULL << index;
		return 0;
	}
	/* Through memory, so that the verifier checks what follows once. */
	bpf_probe_read_kernel(&value, sizeof(value), &value);
	value <<= fetch->shift_left & 63;
	value = fetch->is_signed ? (u64)((s64)value >> (fetch->shift_right & 63))
				 : value >> (fetch->shift_right & 63);
	if (fetch->form == FETCH_STRING && value) {
		value = fetched_text(fetching, string_written(fetch, end, value));
	} else if (fetch->form == FETCH_COUNTED) {
		value = fetched_text(fetching,
				     counted_written(fetch, end, value, fetching->context));
	} else if (fetch->form == FETCH_ADDRESS && value) {
		value = fetched_text(fetching, bytes_written(fetch, end, value, fetch->string_bytes,
							     WIRE_SOCKET_ADDRESS));
	} else if (fetch->form == FETCH_SOCKET && value) {
		socket_write(end, value);
		value = fetched_text(fetching, WRITTEN(WIRE_SOCKET, sizeof(struct wire_socket)));
	}
	*cell = value;
	return 0;
}

GLOBAL_FUNCTION int fetch_path(struct record_room *room, struct fetching *fetching,
			       const struct fetch_plan *plan, u64 index)
{
	const struct fetch *fetch = plan ? plan_fetch(plan, index) : NULL;

	if (!room || !fetching || !fetch)
		return 0;
	u64 *cell = room_at(room, fetching->cells_at + index * sizeof(u64));
	void *end = room_at(room, fetching->used_bytes);
	struct path *path = (void *)*cell;
	u64 found[2] = { *cell, 0 };
	u32 written = 0;

	if (!path)
		return 0;
	if (fetch->form == FETCH_FILE) {
		written = pathless_file_write(end, (void *)path);
		path = (void *)path + bpf_core_field_offset(struct file, f_path);
	}
	if (fetch->form != FETCH_DENTRY) {
		found[0] = (u64)BPF_CORE_READ(path, dentry);
		found[1] = (u64)BPF_CORE_READ(path, mnt);
	}
	bpf_probe_read_kernel(found, sizeof(found), found);
	if (!written)
		written = found[0] ? path_written(end, found[0], found[1])
				   : WRITTEN(WIRE_UNREADABLE, 0);
	*cell = fetched_text(fetching, written);
	return 0;
}

/* Fills the cells at @cells_at in the record. Returns a bit for each that could not be read. */
static __always_inline u64 record_add_fetches(struct record *record, const struct fetch_plan *plan,
					      void *ctx, u32 cells_at, bool has_paths)
{
	struct fetching fetching = { address_of(ctx), 0, cells_at, record->used_bytes };

#pragma clang loop unroll(disable)
	for (u64 i = 0; i < FETCHES_MAX && i < *(volatile u32 *)&plan->count; i++) {
		bpf_probe_read_kernel(&fetching, sizeof(fetching), &fetching);
		fetch_one((void *)record->event, &fetching, plan, i);
	}
#pragma clang loop unroll(disable)
	for (u64 i = 0; has_paths && i < FETCH_MAX_PATHS && plan->paths[i]; i++) {
		bpf_probe_read_kernel(&fetching, sizeof(fetching), &fetching);
		fetch_path((void *)record->event, &fetching, plan, plan->paths[i] - 1);
	}
	bpf_probe_read_kernel(&fetching, sizeof(fetching), &fetching);
	record->used_bytes = fetching.used_bytes;
	return fetching.absent;
}

/* A string in a program's constants is often in a page that the program has yet to touch. */
GLOBAL_FUNCTION int fetch_touch(const struct fetch_plan *plan, u64 context, u64 index)
{
	const struct fetch *fetch = plan ? plan_fetch(plan, index) : NULL;
	u64 value;

	if (fetch && fetch_value(fetch, context, true, &value) && fetch->form != FETCH_NUMBER)
		bpf_copy_from_user(&value, 1, (void *)value);
	return 0;
}

static __always_inline void fetches_touch(const struct fetch_plan *plan, void *ctx)
{
#pragma clang loop unroll(disable)
	for (u64 i = 0; i < FETCHES_MAX && i < plan->count; i++)
		fetch_touch(plan, address_of(ctx), i);
}
