// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/stacks/unnamed.h"

#include "analyze/render/table.h"
#include "analyze/replay/replay.h"
#include "analyze/spans/frames.h"

#define TEXT_ROWS 20
/* Most stacks come again and again, so each is counted only when another takes its slot. */
#define RECENT_SLOTS 1024

struct object_count {
	struct object *object;
	u64 frames, unnamed;
};

struct listener {
	struct stage stage;
	struct recent {
		struct stack *stack;
		u64 count;
	} recent[RECENT_SLOTS];
};

static void settle(const struct listener *listener, struct recent *recent)
{
	struct census *census = stage_replay(listener)->pass->context;
	AUTO_NAME struct stack *stack = TAKE(recent->stack);

	for (u32 i = 0; stack && i < stack->count; i++) {
		struct object *object = stack->frames[i]->object;
		struct object_count *count = map_get(&census->objects, (uintptr_t)object);

		if (!count) {
			count = xcalloc(1, sizeof(*count));
			count->object = name_hold(object);
			map_add(&census->objects, (uintptr_t)object, count);
		}
		count->frames += recent->count;
		count->unnamed += stack->frames[i]->symbol ? 0 : recent->count;
	}
}

static void on_event(void *self, struct task *task UNUSED, const struct event *event)
{
	struct listener *listener = self;

	for (u32 left = event_infos[event->type].stack_columns; left; left &= left - 1) {
		struct stack *stack = event_cells(event)[__builtin_ctz(left)].name;

		if (!stack)
			continue;

		struct recent *recent = &listener->recent[stack->name.hash % RECENT_SLOTS];

		if (recent->stack != stack) {
			settle(listener, recent);
			*recent = (struct recent){ name_hold(stack), 0 };
		}
		recent->count++;
	}
}

static void finish(void *self)
{
	struct listener *listener = self;

	for (size_t i = 0; i < RECENT_SLOTS; i++)
		settle(listener, &listener->recent[i]);
}

struct pass census_pass(struct census *census)
{
	static const struct replay_module module = { .state_bytes = sizeof(struct listener),
						     .on_any = on_event,
						     .finish = finish };

	return (struct pass){ .context = census, .listener = &module };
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
}
