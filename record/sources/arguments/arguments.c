// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/arguments/arguments.h"

#include "bpf/wire/values.h"

/* With a copy of the stack, this still fits into a record. */
#define STRINGS_ROOM_BYTES 12288
/* PATH_ROOM_BYTES of bpf/lib/path.h, of which a path uses at most this. */
#define PATH_USED_BYTES 4608

void arguments_push(struct arguments *arguments, struct argument argument)
{
	size_t at = arguments->count;

	vec_push(arguments, argument);
	for (; at && argument_is_field(&argument) && !argument_is_field(&arguments->items[at - 1]);
	     at--)
		arguments->items[at] = arguments->items[at - 1];
	arguments->items[at] = argument;
	if (argument.origin == FROM_FETCH)
		arguments->fetch_count = MAX(arguments->fetch_count, argument.offset + 1);
}

void arguments_release(struct arguments *arguments)
{
	vec_each(arguments, argument) {
		vec_each(&argument->enumerators, enumerator)
			free(enumerator->name);
		vec_release(&argument->enumerators);
		free(argument->column);
		free(argument->summary);
	}
	vec_release(arguments);
}

bool argument_name_is_buffer(const char *name)
{
	return strstr(name, "buf") || strstr(name, "data") || strstr(name, "msg_ptr");
}

bool fetch_plan_add(struct fetch_plan *plan, struct fetch fetch)
{
	u8 *path = memchr(plan->paths, 0, sizeof(plan->paths));

	if (plan->count == FETCHES_MAX || (fetch.form >= FETCH_FILE && !path))
		return false;
	plan->fetches[plan->count++] = fetch;
	if (fetch.form >= FETCH_FILE)
		*path = (u8)plan->count;
	return true;
}

static bool is_string(const struct fetch *fetch)
{
	return fetch->form == FETCH_STRING || fetch->form == FETCH_COUNTED;
}

void fetch_plan_finish(struct fetch_plan *plan)
{
	struct fetch *const end = plan->fetches + plan->count;
	u32 strings = 0;

	for (const struct fetch *fetch = plan->fetches; fetch < end; fetch++)
		strings += is_string(fetch);
	plan->text_bytes = 0;
	for (struct fetch *fetch = plan->fetches; fetch < end; fetch++) {
		if (is_string(fetch))
			fetch->string_bytes = (u16)MIN(
				(u32)fetch->string_bytes ?: FETCH_STRING_BYTES,
				MIN(STRINGS_ROOM_BYTES / MAX(strings, 1), FETCH_STRING_BYTES));
		if (fetch->form >= FETCH_FILE)
			plan->text_bytes += PATH_USED_BYTES;
		else if (fetch->form == FETCH_SOCKET)
			plan->text_bytes += sizeof(struct wire_socket);
		else if (fetch->form != FETCH_NUMBER)
			plan->text_bytes += (fetch->string_bytes + 8U) & ~7U;
	}
}

bool fetch_plan_reads_memory(const struct fetch_plan *plan)
{
	for (u32 i = 0; i < plan->count; i++)
		if (plan->fetches[i].form != FETCH_NUMBER || plan->fetches[i].loads)
			return true;
	return false;
}
