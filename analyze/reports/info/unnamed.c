// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/info/unnamed.h"

#include "analyze/render/table.h"
#include "replay/spans/frames.h"

#define TEXT_ROWS 20

struct object_count {
	struct object *object;
	u64 frames, unnamed;
};

static struct object_count *count_of(struct unnamed_frames *unnamed, struct object *object)
{
	struct object_count *count = map_get(&unnamed->objects, (uintptr_t)object);

	if (!count) {
		count = xcalloc(1, sizeof(*count));
		count->object = name_hold(object);
		map_add(&unnamed->objects, (uintptr_t)object, count);
	}
	return count;
}

static void stack_count(void *context, struct stack *defined)
{
	struct unnamed_frames *unnamed = context;
	const struct stack *stack = enrich_stack(unnamed->enricher, defined);

	for (u32 i = 0; i < stack->count; i++) {
		const struct frame *frame = stack->frames[i];
		u64 place = hash_mix(hash_mix((uintptr_t)frame->object, frame->offset),
				     !frame_has_symbol(frame));

		if (map_get(&unnamed->places, place))
			continue;
		struct object_count *count = count_of(unnamed, frame->object);

		map_add(&unnamed->places, place, count);
		count->frames++;
		count->unnamed += !frame_has_symbol(frame);
	}
}

struct pass unnamed_pass(struct unnamed_frames *unnamed, struct analysis *analysis)
{
	unnamed->enricher = &analysis->tables->enricher;
	return (struct pass){ .context = unnamed, .stack = stack_count };
}

void unnamed_print(const struct unnamed_frames *unnamed, struct document *doc)
{
	static const struct table_column columns[] = {
		{ "unnamed_frames", 0, "UNNAMED" },
		{ "frames" },
		{ "build_id", SHOW_LEFT, "BUILD ID" },
		{ "path", SHOW_LEFT },
		{ 0 },
	};
	AUTO_TABLE struct table table = { 0 };

	table_add_columns(&table, columns);
	map_each(&unnamed->objects, slot) {
		const struct object_count *count = slot->value;

		if (!count->unnamed)
			continue;
		table_add(&table, value_of(FORM_COUNT, count->unnamed));
		table_add(&table, value_of(FORM_COUNT, count->frames));
		table_add(&table, value_text(count->object->build_id));
		table_add(&table, value_text(count->object->path ?: object_name(count->object)));
	}
	table_sort(&table, 0, (struct sort_key){ 0, true });
	document_table(doc, &table, "unnamed_binaries", FOR_JSON);
	table_limit(&table, 0, TEXT_ROWS);
	document_section(doc, &table, NULL,
			 "These binaries lack names, which --symbols DIR or --debuginfod can add:",
			 FOR_PEOPLE);
}

void unnamed_release(struct unnamed_frames *unnamed)
{
	map_each(&unnamed->objects, slot)
		name_drop(((struct object_count *)slot->value)->object);
	map_release_values(&unnamed->objects);
	map_release(&unnamed->places);
}
