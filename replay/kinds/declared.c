// SPDX-License-Identifier: GPL-2.0-or-later
/* Kinds that a capture declares itself. Each event whose type has a kind's name is one span. */
#include "replay/modules.h"

#define REFUSED "Declarations of kinds or fields that could not be used"

struct bound_field {
	const struct field_info *field;
	int column;
};

/* Where the events of one type have each field. A column is -1 if they lack it. */
struct binding {
	struct span_class class; /* without a kind, for a type that is none */
	int elapsed, name, stack, path, partial;
	VEC(struct bound_field) fields;
};

struct declared_span {
	struct span span;
	const union cell *cells;
};

struct declared {
	struct stage stage;
	struct map bindings; /* by the address of the type's table */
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

static struct value get_other(const struct span *span, enum field field)
{
	const union cell *cells = CONTAINER_OF(span, const struct declared_span, span)->cells;

	vec_each(&CONTAINER_OF(span->class, const struct binding, class)->fields, bound)
		if (bound->field->id == field)
			return cell_value(bound->field->type, cells[bound->column]);
	return NO_VALUE;
}

static struct value get_name(const struct span *span)
{
	return span->name ? value_text(span->name) : span_field(span, FIELD_kind);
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
	kind_each_field(binding->class.kind, slot) {
		const struct field_info *field = *slot;
		int column = MAX(column_find(info, field->name, field->type),
				 column_find(info, field->key, field->type));

		if (column >= 0 && field->id >= COMMON_FIELD_COUNT)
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
	};
	if (binding->class.kind)
		fields_bind(binding, info);
	map_add(&declared->bindings, (uintptr_t)info, binding);
	return binding;
}

static void bindings_forget(void *self)
{
	struct declared *declared = self;

	map_each(&declared->bindings, slot)
		vec_release(&((struct binding *)slot->value)->fields);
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
	struct declared_span made = { .cells = event_cells(event) };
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
	if (span->start_ns < replay->capture->to_ns)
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

	if (!kind || !kind->schema || !stated->name || stated->type >= VALUE_TYPE_COUNT ||
	    !schema_declare_field(schema, kind, stated->name->bytes, (enum value_type)stated->type,
				  bytes_of(stated->summary)))
		replay_tally(replay, REFUSED, 1);
	bindings_forget(self);
}

const struct replay_module declared_module = {
	.always = true,
	.state_bytes = sizeof(struct declared),
	.on = { [EVENT_NONE] = on_occurrence,
		[EVENT_kind] = on_kind,
		[EVENT_kind_field] = on_kind_field },
	.finish = bindings_forget,
};
