// SPDX-License-Identifier: GPL-2.0-or-later
/* Kinds that a capture declares itself. Each event whose type has a kind's name is one span. */
#include "replay/kinds/arguments/arguments.h"
#include "replay/kinds/arguments/printer.h"
#include "replay/modules.h"

#define REFUSED "Declarations of kinds or fields that could not be used"

#define UNPRINTED \
	"Lines that list their fields, since only the kernel can follow its format for them"

struct bound_field {
	const struct field_info *field;
	int column;
};

/* Where the events of one type have each field. A column is -1 if they lack it. */
struct binding {
	struct span_class class; /* without a kind, for a type that is none */
	int elapsed, name, stack, path, partial, unended;
	struct argument_columns arguments;
	struct print_format format;
	VEC(struct bound_field) fields;
};

struct declared_span {
	struct span span;
	const struct event *event;
	struct declared *declared;
};

struct declared {
	struct stage stage;
	struct map bindings; /* by the address of the type's table */
	struct map formats; /* copies of the `kind_format` events, by the address of the kind */
	struct printer printer;
};

static struct value cell_value(enum value_type type, union cell cell)
{
	static const enum form forms[] = { [VALUE_INT] = FORM_INT,
					   [VALUE_TIME] = FORM_TIME,
					   [VALUE_SIZE] = FORM_SIZE,
					   [VALUE_ERRNO] = FORM_ERRNO };

	if (type >= VALUE_TEXT)
		return type == VALUE_TEXT ? value_text(cell.name) : value_stack(cell.name);
	if (type == VALUE_BOOL)
		return value_of(FORM_BOOL, cell.number != 0);
	return value_if(type == VALUE_INT || cell.number <= INT64_MAX, forms[type], cell.number);
}

static struct value line_print(const struct declared_span *made, struct binding *binding)
{
	AUTO_BUFFER struct buffer line = { 0 };
	struct declared *declared = made->declared;

	if (made->span.capture->redacted)
		return NO_VALUE;
	if (!binding->format.text ||
	    !printer_print(&declared->printer, &binding->format, made->event, &line)) {
		replay_tally(declared->stage.replay, UNPRINTED, binding->format.text != NULL);
		arguments_add(&line, made->span.capture, made->event, &binding->arguments);
	}
	return span_text(&made->span, buffer_string(&line), line.count);
}

static struct value get_other(const struct span *span, enum field field)
{
	const struct declared_span *made = CONTAINER_OF(span, const struct declared_span, span);
	struct binding *binding = CONTAINER_OF(span->class, struct binding, class);

	vec_each(&binding->fields, bound) {
		if (bound->field->id != field)
			continue;
		if (bound->column >= binding->arguments.first &&
		    bound->column < binding->arguments.end && bound->field->type == VALUE_INT)
			return argument_value(span->capture, made->event, &binding->arguments,
					      bound->column);
		return cell_value(bound->field->type, event_cells(made->event)[bound->column]);
	}
	return field == FIELD_args && kind_has(span->class->kind, FIELD_OF(args))
		       ? line_print(made, binding)
		       : NO_VALUE;
}

static struct value get_name(const struct span *span)
{
	if (span->name)
		return value_text(span->name);
	return span->class->kind->weight ? span_function(span) : span_field(span, FIELD_kind);
}

static int column_find(const struct event_info *info, const char *name, enum value_type type)
{
	if (type >= VALUE_TEXT)
		return event_column_find(info, name,
					 type == VALUE_TEXT ? COLUMN_TEXT : COLUMN_STACK);
	return MAX(event_column_find(info, name, COLUMN_UINT),
		   event_column_find(info, name, COLUMN_SINT));
}

static void fields_bind(struct binding *binding, const struct event_info *info)
{
	kind_each_field(NULL, binding->class.kind, slot) {
		const struct field_info *field = *slot;
		int column = MAX(column_find(info, field->name, field->type),
				 column_find(info, field->key, field->type));

		if (column >= 0 && !field_is_common(field))
			vec_push(&binding->fields, (struct bound_field){ field, column });
	}
}

static const struct binding *binding_of(struct declared *declared, const struct event_info *info)
{
	struct binding *binding = map_get(&declared->bindings, (uintptr_t)info);

	if (LIKELY(binding))
		return binding;

	const struct kinds *kinds = &declared->stage.replay->capture->declared;
	const struct kind_info *kind = schema_find_kind(kinds->schema, info->name);

	binding = xmalloc(sizeof(*binding));
	*binding = (struct binding){
		.class = { .kind = kind && kinds_have(kinds, kind) ? kind : NULL,
			   .get = { [FIELD_name] = get_name },
			   .get_other = get_other },
		.elapsed = event_column_find(info, "elapsed_ns", COLUMN_UINT),
		.name = column_find(info, "name", VALUE_TEXT),
		.stack = column_find(info, "stack", VALUE_STACK),
		.path = column_find(info, "path", VALUE_TEXT),
		.partial = column_find(info, "partial", VALUE_BOOL),
		.unended = column_find(info, "unended", VALUE_BOOL),
		.arguments = argument_columns_find(info),
	};
	if (binding->class.kind)
		fields_bind(binding, info);

	const struct event_kind_format *stated = map_get(&declared->formats, (uintptr_t)kind);

	if (stated)
		print_format_init(&binding->format, stated->format,
				  stated->columns ? stated->columns->bytes : "", info);
	map_add(&declared->bindings, (uintptr_t)info, binding);
	return binding;
}

static void bindings_forget(void *self)
{
	struct declared *declared = self;

	map_each(&declared->bindings, slot) {
		vec_release(&((struct binding *)slot->value)->fields);
		print_format_release(&((struct binding *)slot->value)->format);
	}
	map_release_values(&declared->bindings);
}

static union cell cell_at(const struct event *event, int column)
{
	return column < 0 ? (union cell){ 0 } : event_cells(event)[column];
}

static void on_occurrence(void *self, struct task *task, const struct event *event)
{
	struct replay *replay = stage_replay(self);
	const struct binding *binding = binding_of(self, event_info(event));
	const struct kind_info *kind = binding->class.kind;
	struct declared_span made = { .event = event, .declared = self };
	struct span *span = &made.span;

	if (!kind || replay->carried)
		return;
	if (!replay_delivers(replay, kind))
		return replay_tally(replay, "Spans left out because their kind was declared late",
				    replay->request->kinds.all);
	replay_begin_span(replay, span, &binding->class, task, event, 0);
	span->name = name_hold(cell_at(event, binding->name).name);
	span->stack = name_hold(cell_at(event, binding->stack).name);
	span->partial = cell_at(event, binding->partial).number;
	if (cell_at(event, binding->path).name)
		name_assign(&span->path, cell_at(event, binding->path).name);
	if (!(kind->properties & PROPERTY_INSTANT))
		span->start_ns -= MIN(cell_at(event, binding->elapsed).number, event->time_ns);
	if (span->start_ns < replay->capture->to_ns && cell_at(event, binding->unended).number)
		replay_abandon_span(replay, span);
	else if (span->start_ns < replay->capture->to_ns)
		replay_end_span(replay, span, event->time_ns);
	span_release(span);
}

static const char *bytes_of(const struct text *text)
{
	return text ? text->bytes : NULL;
}

static void on_kind(void *self, struct task *task UNUSED, const struct event *event)
{
	struct replay *replay = stage_replay(self);
	const struct event_kind *stated = EVENT_AS(kind, event);
	const struct kind_info *kind = schema_declare_kind(
		&replay->tables->vocabulary.schema,
		&(struct kind_declaration){ .name = bytes_of(stated->name) ?: "",
					    .source = bytes_of(stated->source),
					    .summary = bytes_of(stated->summary),
					    .columns = bytes_of(stated->columns),
					    .weight = bytes_of(stated->weight),
					    .properties = (u32)stated->properties });

	if (!kind)
		return replay_tally(replay, REFUSED, 1);
	kinds_add(&replay->capture->declared, kind);
	replay_set_recorded(replay, kind, true);
	bindings_forget(self);
}

static void on_kind_field(void *self, struct task *task UNUSED, const struct event *event)
{
	struct replay *replay = stage_replay(self);
	struct schema *schema = &replay->tables->vocabulary.schema;
	const struct event_kind_field *stated = EVENT_AS(kind_field, event);
	const struct kind_info *kind = schema_find_kind(schema, bytes_of(stated->kind) ?: "");

	if (!kind || !stated->name || stated->type >= VALUE_TYPE_COUNT ||
	    !schema_declare_field(schema, kind, stated->name->bytes, (enum value_type)stated->type,
				  bytes_of(stated->summary)))
		replay_tally(replay, REFUSED, 1);
	bindings_forget(self);
}

static void on_kind_format(void *self, struct task *task UNUSED, const struct event *event)
{
	struct declared *declared = self;
	const struct event_kind_format *stated = EVENT_AS(kind_format, event);
	const struct kind_info *kind = schema_find_kind(
		&stage_replay(self)->tables->vocabulary.schema, bytes_of(stated->kind) ?: "");

	if (!kind || !stated->format || map_get(&declared->formats, (uintptr_t)kind))
		return;
	declared->printer.serve = stage_replay(self)->tables->print_server;
	map_add(&declared->formats, (uintptr_t)kind, event_copy(event));
	bindings_forget(self);
}

static void declared_finish(void *self)
{
	struct declared *declared = self;

	bindings_forget(self);
	map_each(&declared->formats, slot)
		event_free(slot->value);
	map_release(&declared->formats);
	printer_release(&declared->printer);
}

const struct replay_module declared_module = {
	.always = true,
	.resumes = true,
	.state_bytes = sizeof(struct declared),
	.on = { [EVENT_NONE] = on_occurrence,
		[EVENT_kind] = on_kind,
		[EVENT_kind_field] = on_kind_field,
		[EVENT_kind_format] = on_kind_format },
	.finish = declared_finish,
};
