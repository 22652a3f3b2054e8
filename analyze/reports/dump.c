// SPDX-License-Identifier: GPL-2.0-or-later
/* Raw events, by the tables of format/event_types.h: a new event needs nothing here. */
#include <inttypes.h>

#include "analyze/query/command.h"
#include "analyze/render/escape.h"
#include "analyze/render/values.h"
#include "base/suggest.h"
#include "base/units.h"
#include "format/event_types.h"

struct dump_args {
	struct strings types; /* owned; none means all */
	bool nested;
};

struct dumper {
	struct analysis *analysis;
	const struct dump_args *args;
	struct document *doc;
	size_t left;
	bool *found; /* for each of the types that were named */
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
	return value_if(column->type != COLUMN_NONE,
			column->type == COLUMN_UINT && cell.number > INT64_MAX ? FORM_HEX
									       : FORM_INT,
			cell.number);
}

/* As it is stored: with offsets, and still mangled. */
static void stack_write(struct document *doc, const char *key, const struct stack *stack)
{
	document_open_object(doc, key);
	document_number(doc, "flags", stack->flags);
	document_open_array(doc, "frames");
	for (u32 i = 0; i < stack->count; i++) {
		const struct frame *frame = stack->frames[i];
		enum object_kind kind = frame->object->kind;

		document_open_object(doc, NULL);
		document_text(doc, "symbol", frame->symbol);
		document_number(doc, "offset", frame->offset);
		document_string(doc, "kind", kind < OBJECT_KIND_COUNT ? object_kinds[kind] : NULL);
		document_text(doc, "object", frame->object->path);
		document_text(doc, "build_id", frame->object->build_id);
		document_close_object(doc);
	}
	document_close_array(doc);
	document_close_object(doc);
}

/* Carried events can be older than the capture's start. */
static s64 relative_ns(const struct capture *capture, u64 time_ns)
{
	return (s64)(time_ns - capture->status.start_ns);
}

static void event_write(const struct capture *capture, const struct event *event, bool carried,
			bool nested, struct document *doc)
{
	const struct event_info *info = event_info(event);

	document_open_object(doc, NULL);
	document_string(doc, "event", info->name);
	document_value(doc, "time_ns",
		       value_of(FORM_INT, (u64)relative_ns(capture, event->time_ns)));
	document_value(doc, "cpu", value_if(event->cpu != CPU_NONE, FORM_INT, event->cpu));
	document_number(doc, "task", event->task);
	if (carried)
		document_bool(doc, "carried", true);
	if (nested) {
		document_open_object(doc, "fields");
		document_open_object(doc, info->name);
	}
	for (unsigned i = 0; i < info->column_count; i++) {
		struct value value = cell_value(&info->columns[i], event_cells(event)[i]);

		if (value.form == FORM_STACK)
			stack_write(doc, info->columns[i].name, value.stack);
		else if (info->columns[i].type != COLUMN_NONE)
			document_value(doc, info->columns[i].name, value);
	}
	if (nested) {
		document_close_object(doc);
		document_close_object(doc);
	}
	document_close_object(doc);
}

static void time_add(struct buffer *line, s64 time_ns)
{
	u64 size_ns = time_ns < 0 ? -(u64)time_ns : (u64)time_ns;

	buffer_printf(line, "%s%" PRIu64 ".%09" PRIu64, time_ns < 0 ? "-" : "", size_ns / NS_PER_S,
		      size_ns % NS_PER_S);
}

static void event_render(const struct capture *capture, const struct event *event, bool carried,
			 struct buffer *line)
{
	const struct event_info *info = event_info(event);

	time_add(line, relative_ns(capture, event->time_ns));
	if (event->cpu == CPU_NONE)
		buffer_add_string(line, " cpu=-");
	else
		buffer_printf(line, " cpu=%u", event->cpu);
	buffer_printf(line, " task=%u ", event->task);
	value_add_text(line, value_string(info->name));
	for (unsigned i = 0; i < info->column_count; i++) {
		struct value value = cell_value(&info->columns[i], event_cells(event)[i]);
		const char *quote = value_is_name(value) ? "\"" : "";

		if (!value.form)
			continue;
		buffer_add_byte(line, ' ');
		value_add_text(line, value_string(info->columns[i].name));
		buffer_printf(line, "=%s", quote);
		value_add_text(line, value);
		buffer_add_string(line, quote);
	}
	if (carried)
		buffer_add_string(line, " (carried)");
}

static bool type_is_chosen(struct dumper *dumper, const char *name)
{
	const struct strings *types = &dumper->args->types;
	bool chosen = !types->count;

	for (size_t i = 0; i < types->count; i++)
		if (!strcmp(name, types->items[i]))
			chosen = dumper->found[i] = true;
	return chosen;
}

static void on_event(void *context, const struct capture *capture, const struct event *event,
		     bool carried)
{
	struct dumper *dumper = context;

	if (!dumper->left || !type_is_chosen(dumper, event_info(event)->name) ||
	    (dumper->analysis->query->window.from.type && event->time_ns < capture->from_ns) ||
	    event->time_ns >= capture->to_ns)
		return;
	dumper->line.count = 0;
	/* It runs for every event, so it makes only what will be used. */
	if (document_is_for(dumper->doc, FOR_PEOPLE))
		event_render(capture, event, carried, &dumper->line);
	else
		event_write(capture, event, carried, dumper->args->nested, dumper->doc);
	document_escaped_line(dumper->doc, STYLE_PLAIN, &dumper->line);
	dumper->analysis->result.stopped = !--dumper->left;
}

static void on_missing(void *context, const struct missing *missing)
{
	struct dumper *dumper = context;

	if ((missing->cause != MISSING_DAMAGE && missing->cause != LOSS_DAMAGE) ||
	    missing->time_ns + missing->duration_ns < missing->capture->from_ns)
		return;
	dumper->line.count = 0;
	time_add(&dumper->line, relative_ns(missing->capture, missing->time_ns));
	document_line(dumper->doc, STYLE_PLAIN, "%s damage hides the next %s",
		      buffer_string(&dumper->line), duration_format(missing->duration_ns).text);
}

static bool on_pause(void *context)
{
	return output_flush(((struct dumper *)context)->doc->out);
}

/* A type that is not built in is known only once the capture has shown it, or declared its kind. */
static bool type_check(const struct dumper *dumper, size_t index, struct error *err)
{
	const struct schema *schema = &dumper->analysis->tables->vocabulary.schema;
	const char *name = dumper->args->types.items[index];
	const struct kind_info *kind = schema_find_kind(schema, name);
	struct suggestions near = { .wanted = name };

	if (dumper->found[index] || (kind && kind->schema))
		return true;
	for (enum event_type type = EVENT_NONE + 1; type < EVENT_TYPE_COUNT; type++) {
		if (!strcmp(name, event_infos[type].name))
			return true;
		suggest_consider(&near, event_infos[type].name);
	}
	for (size_t id = KIND_COUNT; id < schema_kind_count(schema); id++)
		suggest_consider(&near, schema_kind(schema, id)->name);
	error_set(err, ERR_USAGE, "-e: there is no event '%s'", name);
	suggest_append(&near, err);
	return false;
}

static bool dump_run(struct analysis *analysis, void *context, struct document *doc,
		     struct error *err)
{
	const struct dump_args *args = context;
	AUTO_FREE bool *found = xcalloc(args->types.count + 1, sizeof(bool));
	struct dumper dumper = { analysis, args, doc, query_row_limit(analysis->query, SIZE_MAX),
				 found };
	const struct pass pass = {
		.context = &dumper, .pause = on_pause, .missing = on_missing, .event = on_event
	};

	document_begin_lines(doc);

	bool ok = analysis_run(analysis, &pass, err);

	document_end_lines(doc);
	vec_release(&dumper.line);
	for (size_t i = 0; i < args->types.count; i++)
		ok = type_check(&dumper, i, ok ? err : &(struct error){ 0 }) && ok;
	return ok;
}

static bool option_events(const char *value, void *into, struct error *err)
{
	AUTO_VEC struct strings names = list_split(value);

	vec_each(&names, name)
		vec_push((struct strings *)into, *name);
	return names.count || fail(err, ERR_USAGE, "the list is empty");
}

static void args_release(void *args)
{
	list_release(&((struct dump_args *)args)->types);
}

static const struct option_spec options[] = {
	{ "events", 'e', "NAMES", "only these types of event, with commas",
	  INTO_AS(option_events, struct dump_args, types) },
	{ "nested", 0, NULL,
	  "in JSON, put the fields under fields.EVENT, so that each key has one type",
	  INTO(struct dump_args, nested) },
	{ 0 },
};

const struct command dump_command = {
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
	.args_release = args_release,
	.run = dump_run,
};
