// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/folding.h"

#include "analyze/aggregate/call_tree.h"
#include "analyze/aggregate/correction.h"
#include "analyze/aggregate/summary.h"
#include "analyze/render/values.h"
#include "replay/spans/frames.h"

/* The state of a group. */
struct sum {
	u64 weight; /* for calls, of those that have no tree */
	struct call_tree *calls;
	bool has_callers;
};

bool folding_init(struct folding *folding, struct analysis *analysis, struct kinds kinds,
		  const struct field_list *labels, const char *weight, struct error *err)
{
	*folding = (struct folding){ &analysis->tables->vocabulary,
				     kinds,
				     WEIGHT_COUNT,
				     { .state_bytes = sizeof(struct sum) } };
	if (kinds_any(kinds, PROPERTY_NESTS) && kinds_several(kinds))
		return fail(err, ERR_USAGE,
			    "a call includes the other spans inside it; fold -k call by itself");
	for (unsigned i = 0; i < labels->count; i++)
		if (labels->items[i] != FIELD_OF(stack))
			field_list_add(&folding->groups.by, labels->items[i]);
	field_list_add(&folding->groups.by, FIELD_OF(stack));
	if (kinds_are(kinds, PROPERTY_NESTS) || kinds_are(kinds, PROPERTY_STACKLESS))
		field_list_add(&folding->groups.by, FIELD_OF(name));
	/* A wait for a CPU has the stack of the wait before it, so only a mark tells them apart. */
	folding->marks_waits = kinds_several(kinds) && !field_list_has(labels, FIELD_OF(kind));
	if (folding->marks_waits)
		field_list_add(&folding->groups.by, FIELD_OF(kind));
	if (weight ? !strcmp(weight, "count")
		   : kinds_are(kinds, PROPERTY_SAMPLE) ||
			     (kinds_are_marks(kinds) &&
			      !(kinds_only(kinds) && kinds_only(kinds)->weight)))
		return true;
	return summary_value_parse(weight, kinds, &folding->weight, err);
}

void folding_name_locks(struct folding *folding)
{
	folding->args.locks = kinds_any(folding->kinds, PROPERTY_BLOCKED) &&
			      !field_list_has(&folding->groups.by, FIELD_OF(lock));
	if (folding->args.locks)
		field_list_add(&folding->groups.by, FIELD_OF(lock));
}

static void sum_release(void *state)
{
	AUTO_FREE struct call_tree *calls = ((struct sum *)state)->calls;

	if (calls)
		call_tree_release(calls);
}

void folding_release(struct folding *folding)
{
	groups_release(&folding->groups, sum_release);
}

struct field_set folding_fields(const struct folding *folding)
{
	return field_set_with(field_list_set(&folding->groups.by), folding->weight);
}

static u64 weight_of(const struct folding *folding, const struct span *span)
{
	if (folding->weight == FIELD_OF(duration) || folding->weight == FIELD_OF(self))
		return span_counted_ns(span);
	if (field_is_corrected(folding->weight))
		return MIN(call_corrected_ns(call_of(span)), span_counted_ns(span));
	if (folding->weight == WEIGHT_COUNT)
		return 1;
	const struct value value = span_field(span, folding->weight->id);

	return value_is_amount(value) ? value.bits : 0;
}

const struct group *folding_add(struct folding *folding, const struct span *span)
{
	bool is_call = span_is(span, PROPERTY_NESTS);

	if (is_call && call_of(span)->nested)
		return NULL;

	const struct group *group = groups_find(&folding->groups, span);
	struct sum *sum = group->state;

	sum->has_callers |= is_call && call_of(span)->has_callers;
	if (is_call && !sum->calls)
		sum->calls = xcalloc(1, sizeof(*sum->calls));
	if (!is_call || !call_tree_add(sum->calls, call_of(span)))
		sum->weight += weight_of(folding, span);
	return group;
}

static void sums_merge(void *context UNUSED, void *into, const void *from)
{
	struct sum *sum = into;
	const struct sum *other = from;

	sum->weight += other->weight;
	sum->has_callers |= other->has_callers;
	if (other->calls && !sum->calls)
		sum->calls = xcalloc(1, sizeof(*sum->calls));
	if (other->calls)
		call_tree_merge(sum->calls, other->calls);
}

void folding_merge(struct folding *into, const struct folding *from)
{
	groups_merge(&into->groups, &from->groups, sums_merge, NULL);
}

static void on_span(void *context, const struct span *span)
{
	folding_add(context, span);
}

static void *part_make(const void *context)
{
	const struct folding *whole = context;

	return xmemdup(
		&(struct folding){ NULL, whole->kinds, whole->weight, groups_like(&whole->groups) },
		sizeof(*whole));
}

static void part_merge(void *whole, void *context, struct adoption *adoption)
{
	struct folding *part = context;

	groups_move(&part->groups, adoption);
	vec_each(&part->groups.all, group) {
		struct call_tree *calls = ((struct sum *)(*group)->state)->calls;

		if (calls)
			call_tree_move(calls, adoption);
	}
	folding_merge(whole, part);
}

static void part_free(void *part)
{
	folding_release(part);
	free(part);
}

bool folding_collect(struct folding *folding, struct analysis *analysis, struct error *err)
{
	static const struct parts parts = { part_make, part_merge, part_free };
	struct pass pass = { folding->kinds,  folding_fields(folding),
			     folding,	      on_span,
			     .parts = &parts, .trees = kinds_are(folding->kinds, PROPERTY_NESTS) };

	return analysis_run(analysis, &pass, err);
}

bool folding_run(struct folding *folding, struct analysis *analysis, const struct fold_args *args,
		 struct error *err)
{
	const struct query *query = analysis->query;
	const struct field_list by_comm = FIELD_LIST(FIELD_OF(comm));

	if (args->kernel && args->user)
		return fail(err, ERR_USAGE,
			    "choose one of --kernel and --user; neither gives both");
	if (args->waker && !(kinds_any(query->kinds, PROPERTY_BLOCKED)))
		return fail(err, ERR_USAGE, "--waker is about waits; add -k offcpu");
	if (!folding_init(folding, analysis, query->kinds, query->by.count ? &query->by : &by_comm,
			  args->value, err))
		return false;
	folding->args = *args;
	if (args->locks)
		folding_name_locks(folding);
	if (args->waker) {
		field_list_add(&folding->groups.by, FIELD_OF(waker));
		field_list_add(&folding->groups.by, FIELD_OF(waker_stack));
	}
	if (!folding_collect(folding, analysis, err))
		return false;
	if (!folding->groups.all.count)
		analysis_note(analysis, "There are no %s spans to fold.",
			      kinds_format(query->kinds).text);
	else if (field_is_corrected(folding->weight))
		correction_note(analysis, "--value duration");
	else if (folding->weight && kinds_are(query->kinds, PROPERTY_NESTS))
		analysis_note(analysis,
			      "Times include the probes' cost; --value corrected takes it out.");
	if (kinds_any(query->kinds, PROPERTY_SAMPLE) && kinds_any(query->kinds, PROPERTY_RUNNING))
		analysis_note(analysis,
			      "cpu and oncpu are the same time, which here counts twice.");
	return true;
}

static void remark_push(const struct folding *folding, struct fold_line *line, const char *remark)
{
	vec_push(&line->frames,
		 (struct fold_frame){ vocabulary_word(folding->vocabulary, remark), ORIGIN_LABEL });
}

static enum fold_origin origin_of(const struct frame *frame)
{
	if (frame_is_mark(frame))
		return ORIGIN_LABEL;
	if (object_in_kernel(frame->object))
		return ORIGIN_KERNEL;
	if (frame_was_inlined(frame))
		return ORIGIN_INLINED;
	return frame->object->kind == OBJECT_JIT ? ORIGIN_JIT : ORIGIN_USER;
}

static bool frame_is_shown(const struct fold_args *args, struct frame *frame)
{
	if (frame_is_mark(frame) && !text_equals(frame_name(frame), FRAME_TRUNCATED))
		return true;
	return object_in_kernel(frame->object) ? !args->user : !args->kernel;
}

/* A span keeps its weight even if none of its frames is shown. */
static void stack_push(const struct folding *folding, struct fold_line *line,
		       const struct stack *stack, u32 leaf)
{
	size_t before = line->frames.count;

	for (u32 i = stack->count; i-- > leaf;) {
		struct frame *frame = stack->frames[i];

		if (frame_is_shown(&folding->args, frame))
			vec_push(&line->frames,
				 (struct fold_frame){ frame_name(frame), origin_of(frame) });
	}
	if (line->frames.count == before && !leaf)
		remark_push(folding, line, folding->args.user ? "[kernel]" : "[user]");
}

static void label_push(const struct folding *folding, struct fold_line *line,
		       const struct field_info *field, struct value value)
{
	struct vocabulary *vocabulary = folding->vocabulary;
	AUTO_BUFFER struct buffer label = { 0 };

	if (value.form == FORM_STACK && value.stack->count)
		return stack_push(folding, line, value.stack, 0);
	if (value.form == FORM_TEXT && value.text->length) {
		buffer_add(&label, value.text->bytes, value.text->length);
	} else if (value_is_integer(value)) {
		buffer_printf(&label, "%s=", field->name);
		value_add_text(&label, value);
	} else {
		buffer_printf(&label, "[no %s]", field->name);
	}

	struct text *name = text_intern(&vocabulary->pool, label.items, label.count);

	vec_push(&line->frames,
		 (struct fold_frame){ vocabulary_keep(vocabulary, name), ORIGIN_LABEL });
}

static void reverse_from(struct fold_line *line, size_t first)
{
	for (size_t last = line->frames.count; first + 1 < last; first++, last--) {
		struct fold_frame frame = line->frames.items[first];

		line->frames.items[first] = line->frames.items[last - 1];
		line->frames.items[last - 1] = frame;
	}
}

/* The waker hangs from the top, leaf first, so that the two stacks meet where the wake-up was. */
static void waker_push(const struct folding *folding, struct fold_line *line,
		       const struct group *group)
{
	struct value waker = group_key(&folding->groups, group, FIELD_OF(waker));
	struct value stack = group_key(&folding->groups, group, FIELD_OF(waker_stack));

	if (!waker.form)
		return;
	remark_push(folding, line, "--");

	size_t first = line->frames.count;

	label_push(folding, line, FIELD_OF(waker), waker);
	if (stack.form)
		label_push(folding, line, FIELD_OF(waker_stack), stack);
	reverse_from(line, first);
	for (size_t i = first; i < line->frames.count; i++)
		line->frames.items[i].origin = ORIGIN_WAKER;
}

static void wait_mark_push(const struct folding *folding, struct fold_line *line,
			   const struct text *kind)
{
	struct vocabulary *vocabulary = folding->vocabulary;
	AUTO_FREE char *mark = xasprintf("[%s]", kind->bytes);

	if (schema_find_kind(&vocabulary->schema, kind->bytes)->properties & WAIT_PROPERTIES)
		vec_push(&line->frames,
			 (struct fold_frame){
				 vocabulary_keep(vocabulary, text_from(&vocabulary->pool, mark)),
				 ORIGIN_LABEL });
}

static void lock_push(const struct folding *folding, struct fold_line *line,
		      const struct text *lock)
{
	struct vocabulary *vocabulary = folding->vocabulary;
	AUTO_FREE char *mark = xasprintf("[lock %s]", lock->bytes);

	vec_push(&line->frames,
		 (struct fold_frame){
			 vocabulary_keep(vocabulary, text_from(&vocabulary->pool, mark)),
			 ORIGIN_LABEL });
}

static void line_fill(const struct folding *folding, struct fold_line *line,
		      const struct group *group)
{
	const struct field_list *by = &folding->groups.by;
	const struct text *kind = group_key(&folding->groups, group, FIELD_OF(kind)).text;
	const struct text *lock = group_key(&folding->groups, group, FIELD_OF(lock)).text;
	bool named = false;

	line->frames.count = 0;
	line->weight = ((const struct sum *)group->state)->weight;
	for (unsigned i = 0; by->items[i] != FIELD_OF(stack); i++) {
		label_push(folding, line, by->items[i], group->keys[i]);
		named |= by->items[i] == FIELD_OF(name);
	}
	if (kinds_are(folding->kinds, PROPERTY_STACKLESS) && !named)
		label_push(folding, line, FIELD_OF(name),
			   group_key(&folding->groups, group, FIELD_OF(name)));
	if (!kinds_are(folding->kinds, PROPERTY_STACKLESS) &&
	    !kinds_are(folding->kinds, PROPERTY_NESTS))
		label_push(folding, line, FIELD_OF(stack),
			   group_key(&folding->groups, group, FIELD_OF(stack)));
	if (((const struct sum *)group->state)->has_callers)
		stack_push(folding, line, group_key(&folding->groups, group, FIELD_OF(stack)).stack,
			   1);
	if (folding->args.locks && lock)
		lock_push(folding, line, lock);
	if (folding->marks_waits)
		wait_mark_push(folding, line, kind);
	if (folding->args.waker)
		waker_push(folding, line, group);
}

struct visit {
	const struct folding *folding;
	void (*visit)(void *context, const struct fold_line *line);
	void *context;
	struct fold_line line;
};

static void line_deliver(struct visit *visit)
{
	bool reverse = visit->folding->args.reverse;

	if (!visit->line.weight)
		return;
	if (reverse)
		reverse_from(&visit->line, 0);
	visit->visit(visit->context, &visit->line);
	if (reverse)
		reverse_from(&visit->line, 0);
}

static void function_push(struct visit *visit, const struct function *function)
{
	const struct fold_args *args = &visit->folding->args;
	bool user = function->flags & FUNCTION_USER;

	if (user ? !args->kernel : !args->user)
		vec_push(&visit->line.frames,
			 (struct fold_frame){ function->name, user ? ORIGIN_USER : ORIGIN_KERNEL });
}

/* A function's self time includes its waits and interrupts, as it does in `stacktimes`. */
// NOLINTNEXTLINE(misc-no-recursion): replay bounds the depth of calls
static void node_visit(struct visit *visit, const struct call_node *node)
{
	size_t depth = visit->line.frames.count;

	function_push(visit, node->key.function);
	visit->line.weight = visit->folding->weight == WEIGHT_COUNT	  ? node->calls
			     : field_is_corrected(visit->folding->weight) ? node->corrected_self_ns
									  : node->self_ns;
	line_deliver(visit);
	vec_each(&node->children, child)
		if ((*child)->key.type == STEP_CALL)
			node_visit(visit, *child);
	visit->line.frames.count = depth;
}

/* Calls that were cut, or lost events, keep their time under a mark. */
static void calls_visit(struct visit *visit, const struct sum *sum)
{
	call_tree_finish(sum->calls);
	node_visit(visit, &sum->calls->root);
	function_push(visit, sum->calls->root.key.function);
	remark_push(visit->folding, &visit->line, "[partial]");
	visit->line.weight = sum->weight;
}

void folding_visit(const struct folding *folding,
		   void (*visit)(void *context, const struct fold_line *line), void *context)
{
	struct visit state = { folding, visit, context };

	vec_each(&folding->groups.all, group) {
		const struct sum *sum = (*group)->state;

		line_fill(folding, &state.line, *group);
		state.line.group = *group;
		if (sum->calls)
			calls_visit(&state, sum);
		line_deliver(&state);
		vocabulary_sweep(folding->vocabulary);
	}
	vec_release(&state.line.frames);
}

const char *folding_unit(const struct folding *folding)
{
	const struct kind_info *only = kinds_only(folding->kinds);

	if (folding->weight == WEIGHT_COUNT)
		return only && only->unit ? only->unit : "spans";
	if (folding->weight->type == VALUE_INT)
		return only && only->weight && !strcmp(only->weight, folding->weight->name)
			       ? only->name
			       : folding->weight->name;
	return folding->weight->type == VALUE_TIME ? "ns" : "bytes";
}
