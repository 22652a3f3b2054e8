// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/info/unnamed.h"

#include "analyze/render/table.h"
#include "replay/spans/frames.h"

#define TEXT_ROWS 20

struct object_count {
	struct object *object;
	u64 frames, unnamed;
};

static struct object_count *count_of(struct census *census, struct object *object)
{
	struct object_count *count = map_get(&census->objects, (uintptr_t)object);

	if (!count) {
		count = xcalloc(1, sizeof(*count));
		count->object = name_hold(object);
		map_add(&census->objects, (uintptr_t)object, count);
	}
	return count;
}

static void stack_count(void *context, struct stack *defined)
{
	struct census *census = context;
	const struct stack *stack = enrich_stack(census->enricher, defined);

	for (u32 i = 0; i < stack->count; i++) {
		const struct frame *frame = stack->frames[i];
		u64 place =
			hash_mix(hash_mix((uintptr_t)frame->object, frame->offset), !frame->symbol);

		if (map_get(&census->places, place))
			continue;
		struct object_count *count = count_of(census, frame->object);

		map_add(&census->places, place, count);
		count->frames++;
		count->unnamed += !frame->symbol;
	}
}

struct pass census_pass(struct census *census, struct analysis *analysis)
{
	census->enricher = &analysis->enricher;
	return (struct pass){ .context = census, .stack = stack_count };
}

void census_print(const struct census *census, struct output *out)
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
	map_each(&census->objects, slot) {
		const struct object_count *count = slot->value;

		if (!count->unnamed)
			continue;
		table_add(&table, value_of(FORM_COUNT, count->unnamed));
		table_add(&table, value_of(FORM_COUNT, count->frames));
		table_add(&table, value_text(count->object->build_id));
		table_add(&table, value_text(count->object->path ?: object_name(count->object)));
	}
	table_sort(&table, 0, (struct sort_key){ 0, true });
	if (out->format == FORMAT_JSON) {
		table_print(&table, "unnamed_binaries", out);
	} else if (out->format == FORMAT_TEXT && table_rows(&table)) {
		fputc('\n', out->file);
		output_prose(
			out, STYLE_PLAIN,
			"These binaries lack names, which --symbols DIR or --debuginfod can add:");
		table_limit(&table, 0, TEXT_ROWS);
		table_print(&table, NULL, out);
	}
}

void census_release(struct census *census)
{
	map_each(&census->objects, slot)
		name_drop(((struct object_count *)slot->value)->object);
	map_release_values(&census->objects);
	map_release(&census->places);
}
