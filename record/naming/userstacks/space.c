// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/userstacks/space.h"

/* Unmapping is never reported, so a JIT compiler's dead regions would pile up for ever. */
#define ANONYMOUS_UNTIL_MAPPINGS 16384
#define MAPPINGS_MAX 65536

struct space *space_hold(struct space *space)
{
	if (space)
		space->references++;
	return space;
}

void space_drop(struct space *space, struct files *files)
{
	if (!space || --space->references)
		return;
	vec_each(space, mapping)
		files_drop(files, mapping->file);
	free(space->items ? space->items - space->room_before : NULL);
	free(space);
}

static struct space *unshare_space(struct space **slot, struct files *files)
{
	struct space *old = *slot;

	if (old && old->references == 1)
		return old;
	*slot = xcalloc(1, sizeof(**slot));
	(*slot)->references = 1;
	for (size_t i = 0; old && i < old->count; i++) {
		files_hold(files, old->items[i].file);
		vec_push(*slot, old->items[i]);
	}
	space_drop(old, files);
	return *slot;
}

static void room_make(struct space *space)
{
	const size_t room = space->count / 2 + 1;
	struct mapping *items = xmalloc((space->count + 2 * room) * sizeof(*items));

	if (space->items) {
		memcpy(items + room, space->items, space->count * sizeof(*items));
		free(space->items - space->room_before);
	}
	space->items = items + room;
	space->room_before = room;
	space->capacity = space->count + room;
}

/* It moves the shorter side. */
static void insert_at(struct space *space, size_t at, struct mapping mapping)
{
	const bool moves_front = at < space->count / 2;

	if (!space->items || (moves_front ? !space->room_before : space->count == space->capacity))
		room_make(space);
	if (moves_front) {
		space->items--;
		space->room_before--;
		space->capacity++;
		memmove(space->items, space->items + 1, at * sizeof(mapping));
	} else {
		memmove(&space->items[at + 1], &space->items[at],
			(space->count - at) * sizeof(mapping));
	}
	space->items[at] = mapping;
	space->count++;
}

static void range_remove(struct space *space, size_t from, size_t to)
{
	const size_t count = to - from;

	if (from < space->count - to) {
		memmove(space->items + count, space->items, from * sizeof(*space->items));
		space->items += count;
		space->room_before += count;
		space->capacity -= count;
	} else {
		memmove(&space->items[from], &space->items[to],
			(space->count - to) * sizeof(*space->items));
	}
	space->count -= count;
}

/* Makes @address a boundary, and returns the index of the first mapping from there on. */
static size_t split_at(struct space *space, struct files *files, u64 address)
{
	size_t at = space_search(space, address);

	if (at == space->count || space->items[at].start >= address)
		return at;

	struct mapping upper = space->items[at];

	upper.offset += address - upper.start;
	upper.start = address;
	space->items[at].end = address;
	files_hold(files, upper.file);
	insert_at(space, at + 1, upper);
	return at + 1;
}

/* Puts @added, or with NULL nothing, in place of all from @start to @end. */
static void range_replace(struct space **slot, struct files *files, u64 start, u64 end,
			  const struct mapping *added)
{
	static u64 last_version;
	struct space *space = unshare_space(slot, files);
	size_t from = split_at(space, files, start), to = split_at(space, files, end);

	space->version = ++last_version;
	for (size_t i = from; i < to; i++)
		files_drop(files, space->items[i].file);
	/* A hole that is filled again still has its former mapping here, and then nothing moves. */
	if (added && from < to)
		space->items[from++] = *added;
	else if (added && space->count < (added->kind == MAPPING_FILE ? MAPPINGS_MAX
								      : ANONYMOUS_UNTIL_MAPPINGS))
		insert_at(space, from, *added);
	else if (added)
		files_drop(files, added->file);
	if (from < to)
		range_remove(space, from, to);
}

void space_unmap(struct space **slot, struct files *files, u64 start, u64 end)
{
	range_replace(slot, files, start, end, NULL);
}

/* Loaders that put code on huge pages replace it with a copy. The namer compares the two. */
static void mapping_suspect(struct mapping *mapping, struct files *files,
			    const struct mapping *former)
{
	files_hold(files, former->file);
	mapping->kind = MAPPING_MOVED;
	mapping->file = former->file;
	mapping->offset = former->offset + (mapping->start - former->start);
}

void space_map(struct space **slot, struct files *files, const struct mapping *added)
{
	const struct mapping *former = space_find(*slot, added->start);
	struct mapping mapping = *added;

	if (mapping.kind == MAPPING_ANONYMOUS && former && former->file)
		mapping_suspect(&mapping, files, former);
	range_replace(slot, files, mapping.start, mapping.end, &mapping);
}

/* Reads a number and the one character after it. */
static u64 take_number(char **at, int base)
{
	u64 number = strtoull(*at, at, base);

	*at += **at != 0;
	return number;
}

struct space *space_parse(char *text, struct files *files, u64 time_ns)
{
	struct space *space = NULL;
	/* A file's part that may be loaded just before its code: a writable one comes after. */
	struct mapping before = { 0 };
	struct file_identity before_identity = { 0 };
	const char *before_name = "";

	/* 7f01c2a26000-7f01c2b7c000 r-xp 00026000 fe:01 1054 /usr/lib/libc.so.6 */
	for (char *at; (at = strsep(&text, "\n"));) {
		struct mapping mapping = { 0 };
		struct file_identity identity = { 0 };

		mapping.start = take_number(&at, 16);
		mapping.end = take_number(&at, 16);
		if (strnlen(at, 5) < 5)
			continue;

		const bool is_writable = at[1] == 'w', is_code = at[2] == 'x';

		at += 5;
		mapping.offset = take_number(&at, 16);
		identity.major = (u32)take_number(&at, 16);
		identity.minor = (u32)take_number(&at, 16);
		identity.inode = take_number(&at, 10);
		at += strspn(at, " ");
		if (is_code && !*at && before.end == mapping.start) {
			mapping_identify(&mapping, files, &before_identity, before_name, time_ns);
			mapping.kind = mapping.file ? MAPPING_MOVED : MAPPING_ANONYMOUS;
			mapping.offset = before.offset + (mapping.start - before.start);
		} else if (is_code) {
			mapping_identify(&mapping, files, &identity, at, time_ns);
		}
		if (is_code)
			space_map(&space, files, &mapping);
		before = mapping;
		before_identity = identity;
		before_name = is_writable || *at != '/' ? "" : at;
	}
	return space;
}
