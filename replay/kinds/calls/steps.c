// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/kinds/calls/call.h"

#include "replay/kinds/sched/sched.h"

void step_key_hold(const struct step_key *key)
{
	if (key->function)
		return;
	name_hold(key->name);
	name_hold(key->place);
}

void step_key_drop(const struct step_key *key)
{
	if (key->function)
		return;
	name_drop(key->name);
	name_drop(key->place);
}

const char *step_type_name(enum step_type type)
{
	static const char *const names[] = { "call", "interrupt", "runq", "blocked" };

	return names[type];
}

static struct step_key stall_key(const struct span *span)
{
	struct text *name = span_field(span, FIELD_name).text;

	if (span->class->kind == KIND_OF(runq))
		return (struct step_key){ STEP_RUNQ };
	if (span->class->kind == KIND_OF(offcpu))
		return (struct step_key){ STEP_BLOCKED, NULL, span_field(span, FIELD_waker).text,
					  name };
	return (struct step_key){ STEP_INTERRUPT, NULL, name };
}

struct step stall_step(const struct span *span)
{
	return (struct step){ .key = stall_key(span),
			      .size = 1,
			      .count = 1,
			      .start_ns = span->start_ns,
			      .total_ns = span_counted_ns(span),
			      .corrected_ns = span_counted_ns(span),
			      .inside_ns = runq_recorder_ns(span) };
}

char *step_key_describe(const struct step_key *key)
{
	const char *name = key->name ? key->name->bytes : "";

	switch (key->type) {
	case STEP_INTERRUPT:
		return xasprintf("[interrupt%s%s]", *name ? " " : "", name);
	case STEP_RUNQ:
		return xstrdup("[run queue]");
	case STEP_BLOCKED:
		return xasprintf("[blocked%s%s%s%s]", key->place ? " in " : "",
				 key->place ? key->place->bytes : "", *name ? ", woken by " : "",
				 name);
	default:
		return xstrdup(name);
	}
}

void steps_copy(struct steps *steps, const struct step *root)
{
	for (u32 i = 0; i < root->size; i++) {
		step_key_hold(&root[i].key);
		name_hold(root[i].args);
		vec_push(steps, root[i]);
	}
}

struct siblings {
	VEC_MEMBERS(const struct step *);
};

static void siblings_merge(struct steps *steps, struct siblings *siblings);

/* Merges the sibling at @first with the later ones that equal it, and crosses those off. */
static void equals_merge(struct steps *steps, struct siblings *siblings, size_t first)
{
	AUTO_VEC struct siblings children = { 0 };
	const struct step *model = siblings->items[first];
	struct step sum = { .key = model->key,
			    .unchecked = model->unchecked,
			    .via = model->via,
			    .start_ns = model->start_ns };
	size_t at = steps->count;

	for (size_t i = first; i < siblings->count; i++) {
		const struct step *step = siblings->items[i];

		if (!step || !step_key_equals(&step->key, &sum.key) || step->via != sum.via ||
		    !step->count != !model->count)
			continue;
		sum.ret = sum.count ? NO_VALUE : step->ret;
		sum.count += step->count;
		sum.total_ns += step->total_ns;
		sum.corrected_ns += step->corrected_ns;
		sum.inside_ns += step->inside_ns;
		sum.outside_ns += step->outside_ns;
		step_each_child(step, child)
			vec_push(&children, child);
		siblings->items[i] = NULL;
	}
	step_key_hold(&sum.key);
	vec_push(steps, sum);
	siblings_merge(steps, &children);
	steps->items[at].size = (u32)(steps->count - at);
}

static void siblings_merge(struct steps *steps, struct siblings *siblings)
{
	for (size_t i = 0; i < siblings->count; i++)
		if (siblings->items[i])
			equals_merge(steps, siblings, i);
}

void steps_add_merged(struct steps *steps, const struct step *first, const struct step *end)
{
	AUTO_VEC struct siblings siblings = { 0 };

	for (; first < end; first += first->size)
		vec_push(&siblings, first);
	siblings_merge(steps, &siblings);
}

void steps_clear(struct steps *steps)
{
	for (size_t i = 0; i < steps->count; i++) {
		step_key_drop(&steps->items[i].key);
		name_drop(steps->items[i].args);
	}
	steps->count = 0;
}

void steps_release(struct steps *steps)
{
	steps_clear(steps);
	vec_release(steps);
}

u64 step_self_ns(const struct step *step)
{
	u64 self_ns = step->total_ns;

	step_each_child(step, child)
		if (child->key.type == STEP_CALL)
			self_ns -= MIN(child->total_ns, self_ns);
	return self_ns;
}
