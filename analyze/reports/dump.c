// SPDX-License-Identifier: GPL-2.0-or-later
/* Raw events, by the tables of format/event_types.h: a new event needs nothing here. */
#include <inttypes.h>

#include "analyze/render/escape.h"
#include "analyze/render/values.h"
#include "analyze/reports/command.h"
#include "base/suggest.h"
#include "base/units.h"
#include "replay/module.h"

struct dump_args {
	bool types[EVENT_TYPE_COUNT];
	bool any_type;
};

struct dumper {
	const struct dump_args *args;
	struct output *out;
	size_t left;
	struct buffer line;
};

static const char *const object_kinds[OBJECT_KIND_COUNT] = {
	[OBJECT_UNKNOWN] = "unknown", [OBJECT_KERNEL] = "kernel", [OBJECT_MODULE] = "module",
	[OBJECT_BPF] = "bpf",	      [OBJECT_USER] = "user",	  [OBJECT_VDSO] = "vdso",
	[OBJECT_JIT] = "jit",
};

static struct value cell_value(const struct column_info *column, union cell cell)
{
	if (column->type == COLUMN_TEXT)
		return value_text(cell.name);
	if (column->type == COLUMN_STACK)
		return value_stack(cell.name);
	return value_of(column->type == COLUMN_SINT ? FORM_INT : FORM_UNSIGNED, cell.number);
}

/* As it is stored: with offsets, and still mangled. */
static void stack_write(struct json *json, const char *key, const struct stack *stack)
{
	json_open_object(json, key);
	json_number(json, "flags", stack->flags);
	json_open_array(json, "frames");
	for (u32 i = 0; i < stack->count; i++) {
		const struct frame *frame = stack->frames[i];
		enum object_kind kind = frame->object->kind;

		json_open_object(json, NULL);
		json_text(json, "symbol", frame->symbol);
		json_number(json, "offset", frame->offset);
		json_string(json, "kind", kind < OBJECT_KIND_COUNT ? object_kinds[kind] : NULL);
		json_text(json, "object", frame->object->path);
		json_text(json, "build_id", frame->object->build_id);
		json_close_object(json);
	}
	json_close_array(json);
	json_close_object(json);
}

/* Carried events can be older than the capture's start. */
static s64 relative_ns(const struct replay *replay, u64 time_ns)
{
	return (s64)(time_ns - replay->capture->status.start_ns);
}

static void event_write(const struct replay *replay, const struct event *event, struct json *json)
{
	const struct event_info *info = &event_infos[event->type];

	json_open_object(json, NULL);
	json_string(json, "event", info->name);
	json_value(json, "time_ns", value_of(FORM_INT, (u64)relative_ns(replay, event->time_ns)));
	json_value(json, "cpu", value_if(event->cpu != CPU_NONE, FORM_INT, event->cpu));
	json_number(json, "task", event->task);
	if (replay->carried)
		json_bool(json, "carried", true);
	for (unsigned i = 0; i < info->column_count; i++) {
		struct value value = cell_value(&info->columns[i], event_cells(event)[i]);

		if (value.form == FORM_STACK)
			stack_write(json, info->columns[i].name, value.stack);
		else
			json_value(json, info->columns[i].name, value);
	}
	json_close_object(json);
}

static void time_add(struct buffer *line, s64 time_ns)
{
	u64 size_ns = time_ns < 0 ? -(u64)time_ns : (u64)time_ns;

	buffer_printf(line, "%s%" PRIu64 ".%09" PRIu64, time_ns < 0 ? "-" : "", size_ns / NS_PER_S,
		      size_ns % NS_PER_S);
}

static void event_render(const struct replay *replay, const struct event *event,
			 struct buffer *line)
{
	const struct event_info *info = &event_infos[event->type];

	time_add(line, relative_ns(replay, event->time_ns));
	if (event->cpu == CPU_NONE)
		buffer_add_string(line, " cpu=-");
	else
		buffer_printf(line, " cpu=%u", event->cpu);
	buffer_printf(line, " task=%u %s", event->task, info->name);
	for (unsigned i = 0; i < info->column_count; i++) {
		struct value value = cell_value(&info->columns[i], event_cells(event)[i]);
		const char *quote = value_is_name(value) ? "\"" : "";

		if (!value.form)
			continue;
		buffer_printf(line, " %s=%s", info->columns[i].name, quote);
		value_add_text(line, value);
		buffer_add_string(line, quote);
	}
	if (replay->carried)
		buffer_add_string(line, " (carried)");
}

static void on_event(void *self, struct task *task UNUSED, const struct event *event)
{
	struct replay *replay = stage_replay(self);
	struct dumper *dumper = replay->pass->context;

	if (!dumper->left || (dumper->args->any_type && !dumper->args->types[event->type]))
		return;
	if (event->time_ns < replay->capture->from_ns && replay->analysis->query->window.from.type)
		return;
	if (dumper->out->format == FORMAT_JSON) {
		event_write(replay, event, &dumper->out->json);
	} else {
		dumper->line.count = 0;
		event_render(replay, event, &dumper->line);
		fprintf(dumper->out->file, "%s\n", buffer_string(&dumper->line));
	}
	replay->analysis->stopped = !--dumper->left;
}

static void on_gap(void *self, u64 from_ns, u64 to_ns)
{
	struct replay *replay = stage_replay(self);
	struct dumper *dumper = replay->pass->context;

	if (dumper->out->format != FORMAT_TEXT || to_ns < replay->capture->from_ns)
		return;
	dumper->line.count = 0;
	time_add(&dumper->line, relative_ns(replay, from_ns));
	fprintf(dumper->out->file, "%s damage hides the next %s\n", buffer_string(&dumper->line),
		duration_format(to_ns - MIN(from_ns, to_ns)).text);
}

static bool on_pause(void *context)
{
	return output_flush(((struct dumper *)context)->out);
}

static bool dump_run(struct analysis *analysis, void *args, struct output *out, struct error *err)
{
	static const struct replay_module listener = { .on_any = on_event, .gap = on_gap };
	struct dumper dumper = { args, out, query_row_limit(analysis->query, SIZE_MAX) };
	struct pass pass = { .context = &dumper, .pause = on_pause, .listener = &listener };
	bool ok = analysis_run(analysis, &pass, err);

	vec_release(&dumper.line);
	return ok;
}

static bool type_choose(struct dump_args *args, const char *name, struct error *err)
{
	struct suggestions near = { .wanted = name };

	for (enum event_type type = EVENT_NONE + 1; type < EVENT_TYPE_COUNT; type++) {
		if (!strcmp(name, event_infos[type].name)) {
			args->types[type] = args->any_type = true;
			return true;
		}
		suggest_consider(&near, event_infos[type].name);
	}
	error_set(err, ERR_USAGE, "there is no event '%s'", name);
	suggest_append(&near, err);
	return false;
}

static bool option_events(const char *value, void *into, struct error *err)
{
	AUTO_LIST struct strings names = list_split(value);

	vec_each(&names, name)
		if (!type_choose(into, *name, err))
			return false;
	return names.count || fail(err, ERR_USAGE, "the list is empty");
}

static const struct option_spec options[] = {
	{ "events", 'e', "NAMES", "only these types of event, with commas", option_events, 0 },
	{ 0 },
};

static const struct command dump_command = {
	.name = "dump",
	.summary = "the raw events, one to a line",
	.details =
		"Times are from the capture's start. `task` is the capture's own key for a thread,\n"
		"which a `task` event describes. JSON has stacks as they are stored.",
	.examples =
		EXAMPLES("kanalyze dump boot.krec -n 100",
			 "kanalyze dump boot.krec -e switch_in,switch_out --time 1s,1.1s --json"),
	.shared = TAKES_TIME | TAKES_ROWS | TAKES_JSON,
	.options = options,
	.args_bytes = sizeof(struct dump_args),
	.run = dump_run,
};
COMMAND(dump_command);
