// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/folding.h"

#include "analyze/render/values.h"
#include "analyze/reports/summary.h"
#include "analyze/spans/frames.h"

bool folding_init(struct folding *folding, struct analysis *analysis, u32 kinds,
		  const struct field_list *labels, const char *weight, struct error *err)
{
	*folding = (struct folding){
		&analysis->vocabulary, kinds, WEIGHT_COUNT, { .state_bytes = sizeof(u64) }
	};
	for (unsigned i = 0; i < labels->count; i++)
		if (labels->items[i] != FIELD_stack)
			field_list_add(&folding->groups.by, labels->items[i]);
	field_list_add(&folding->groups.by, FIELD_stack);
	if (weight ? !strcmp(weight, "count") : kinds == KIND_BIT(cpu))
		return true;
	return summary_value_parse(weight, kinds, &folding->weight, err);
}

void folding_release(struct folding *folding)
{
	groups_release(&folding->groups, NULL);
}

u64 folding_fields(const struct folding *folding)
{
	return field_list_set(&folding->groups.by) |
	       (folding->weight == WEIGHT_COUNT ? 0 : 1ULL << folding->weight);
}

static u64 weight_of(const struct folding *folding, const struct span *span)
{
	if (folding->weight == FIELD_duration)
		return span_counted_ns(span);
	return folding->weight == WEIGHT_COUNT ? 1 : span_field(span, folding->weight).bits;
}

void folding_add(struct folding *folding, const struct span *span)
{
	*(u64 *)groups_find(&folding->groups, span)->state += weight_of(folding, span);
}

static void on_span(void *context, const struct span *span)
{
	folding_add(context, span);
}

bool folding_collect(struct folding *folding, struct analysis *analysis, struct error *err)
{
	struct pass pass = { folding->kinds, folding_fields(folding), folding, on_span };

	return analysis_run(analysis, &pass, err);
}

static void stack_push(struct fold_line *line, const struct stack *stack)
{
	for (u32 i = stack->count; i--;) {
		struct frame *frame = stack->frames[i];

		vec_push(&line->frames,
			 (struct fold_frame){ frame_name(frame), object_in_kernel(frame->object)
									 ? ORIGIN_KERNEL
									 : ORIGIN_USER });
	}
}

static void label_push(const struct folding *folding, struct fold_line *line, enum field field,
		       struct value value)
{
	struct vocabulary *vocabulary = folding->vocabulary;
	AUTO_BUFFER struct buffer label = { 0 };

	if (value.form == FORM_STACK && value.stack->count)
		return stack_push(line, value.stack);
	if (value.form == FORM_TEXT && value.text->length) {
		buffer_add(&label, value.text->bytes, value.text->length);
	} else if (value_is_integer(value)) {
		buffer_printf(&label, "%s=", field_info(field)->name);
		value_add_text(&label, value);
	} else {
		buffer_printf(&label, "[no %s]", field_info(field)->name);
	}

	struct text *name = text_intern(&vocabulary->pool, label.items, label.count);

	vec_push(&line->frames,
		 (struct fold_frame){ vocabulary_keep(vocabulary, name), ORIGIN_LABEL });
}

void folding_visit(const struct folding *folding,
		   void (*visit)(void *context, const struct fold_line *line), void *context)
{
	const struct field_list *by = &folding->groups.by;
	struct fold_line line = { 0 };

	vec_each(&folding->groups.all, group) {
		line.frames.count = 0;
		line.weight = *(const u64 *)(*group)->state;
		for (unsigned i = 0; i < by->count; i++)
			label_push(folding, &line, by->items[i], (*group)->keys[i]);
		if (line.weight)
			visit(context, &line);
		vocabulary_sweep(folding->vocabulary);
	}
	vec_release(&line.frames);
}

const char *folding_unit(const struct folding *folding)
{
	if (folding->weight == WEIGHT_COUNT)
		return folding->kinds == KIND_BIT(cpu) ? "samples" : "spans";
	return field_info(folding->weight)->type == VALUE_TIME ? "ns" : "bytes";
}
