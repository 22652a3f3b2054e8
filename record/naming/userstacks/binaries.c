// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/userstacks/binaries.h"

#include <inttypes.h>

#include "base/units.h"
#include "replay/spans/frames.h"
#include "symbols/debug_files.h"
#include "symbols/go_table.h"

#define SITES_MAX 131072
#define RETRY_NS NS_PER_S
#define VDSO_PATH "[vdso]"

struct text *item_text(struct names *names, struct cursor *item)
{
	const struct cursor text = cursor_sized(item);

	return cursor_left(&text) ? text_intern(names, text.at, cursor_left(&text)) : NULL;
}

static void sites_forget(struct binaries *binaries, struct binary *binary)
{
	binaries->site_count -= binary->sites.count + binary->variables.count;
	map_each(&binary->sites, slot) {
		const struct site *site = slot->value;

		for (u32 i = 0; i < site->count; i++)
			name_drop(site->frames[i]);
	}
	map_each(&binary->variables, slot)
		name_drop(((struct variable *)slot->value)->name);
	map_release_values(&binary->sites);
	map_release_values(&binary->variables);
}

/* For one more site or variable. */
static void room_make(struct binaries *binaries)
{
	if (binaries->site_count >= SITES_MAX)
		map_each(&binaries->by_number, slot)
			sites_forget(binaries, slot->value);
	binaries->site_count++;
}

struct binary *binaries_of(struct binaries *binaries, const struct mapping *mapping, u64 time_ns)
{
	struct binary **slot = mapping->file ? &mapping->file->binary
					     : &binaries->vdsos[mapping_is_32_bit(mapping)];

	if (UNLIKELY(!*slot)) {
		*slot = xmemdup(&(struct binary){ ++binaries->last_number,
						  mapping->file ? mapping->file->path : VDSO_PATH },
				sizeof(**slot));
		map_add(&binaries->by_number, (*slot)->number, *slot);
	}
	/* Another process that maps the file may lead to it. */
	if (UNLIKELY((*slot)->state == IMAGE_UNREADABLE) && time_ns > (*slot)->retry_ns) {
		sites_forget(binaries, *slot);
		name_drop(TAKE((*slot)->object));
	}
	return *slot;
}

static struct object *object_of(struct binaries *binaries, const struct binary *binary,
				struct text *build_id)
{
	AUTO_NAME struct text *path = text_from(binaries->names, binary->path);

	return object_intern(binaries->names,
			     strcmp(binary->path, VDSO_PATH) ? OBJECT_USER : OBJECT_VDSO, path,
			     build_id);
}

void binary_mark_unreadable(struct binaries *binaries, struct binary *binary, u64 time_ns)
{
	if (!binary->retry_ns && !binaries->unreadable++)
		binaries->first_unreadable = xstrdup(binary->path);
	binary->state = IMAGE_UNREADABLE;
	binary->retry_ns = time_ns + RETRY_NS;
}

void binary_describe(struct binaries *binaries, struct binary *binary, struct cursor *item,
		     u64 time_ns)
{
	const enum image_state state = (enum image_state)cursor_bounded(item, IMAGE_GENERATED);
	AUTO_NAME struct text *id = item_text(binaries->names, item);

	if (binary->object)
		return;
	binary->object =
		object_of(binaries, binary, id && build_id_is_valid(id->bytes) ? id : NULL);
	binary->state = state;
	if (state == IMAGE_UNREADABLE)
		binary_mark_unreadable(binaries, binary, time_ns);
}

/* Code without a name is called after the start of its function, so that it is grouped by that. */
static struct text *function_label(struct binaries *binaries, const struct binary *binary,
				   u64 function_offset)
{
	AUTO_FREE char *label =
		xasprintf("%s+0x%" PRIx64, path_last_part(binary->object->path), function_offset);

	return function_offset ? text_from(binaries->names, label) : NULL;
}

const struct site *binary_add_site(struct binaries *binaries, struct binary *binary, u64 offset,
				   struct cursor *item)
{
	const u64 flags = cursor_varint(item), use = cursor_bounded(item, FRAME_POINTER_REUSED),
		  function_offset = cursor_varint(item);
	const u32 count = (u32)cursor_bounded(item, GO_INLINE_MAX_DEPTH);
	struct site *site = map_get(&binary->sites, offset);

	if (site || !count || !binary->object) {
		for (u32 i = 0; i < count; i++)
			cursor_sized(item);
		return site;
	}
	room_make(binaries);
	site = xmalloc(sizeof(*site) + count * sizeof(struct frame *));
	*site = (struct site){ (enum frame_pointer_use)use, flags & CODE_IS_ENTRY, count };
	for (u32 i = 0; i < count; i++) {
		const u64 depth = count - 1 - i;
		AUTO_NAME struct text *symbol =
			item_text(binaries->names, item)
				?: function_label(binaries, binary, function_offset);

		site->frames[i] = frame_intern(binaries->names, binary->object,
					       offset | depth << FRAME_INLINE_SHIFT, symbol);
	}
	map_add(&binary->sites, offset, site);
	return site;
}

void binary_add_variable(struct binaries *binaries, struct binary *binary, u64 offset,
			 struct variable *variable)
{
	room_make(binaries);
	map_add(&binary->variables, offset, variable);
}

struct frame *binary_bare_frame(struct binaries *binaries, const struct binary *binary, u64 offset)
{
	AUTO_NAME struct object *object =
		name_hold(binary->object) ?: object_of(binaries, binary, NULL);

	return frame_intern(binaries->names, object, offset, NULL);
}

void binary_free(struct binaries *binaries, struct binary *binary)
{
	if (!binary)
		return;
	sites_forget(binaries, binary);
	name_drop(binary->object);
	free(map_remove(&binaries->by_number, binary->number, binary));
}

void binaries_release(struct binaries *binaries)
{
	for (size_t i = 0; i < ARRAY_SIZE(binaries->vdsos); i++)
		binary_free(binaries, binaries->vdsos[i]);
	map_release(&binaries->by_number);
	free(binaries->first_unreadable);
}
