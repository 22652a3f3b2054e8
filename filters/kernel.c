// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * For one kind, a test of `kind` or of a field that the kind lacks always goes the same way, and so
 * does a step whose successors are all one. Only what is left and still reachable has to be known,
 * which is why `kind == syscall && name == read` needs no names of samples.
 */
#include "filters/kernel.h"

#include "filters/pattern.h"
#include "filters/program.h"
#include "filters/words.h"

#define KERNEL_MAX_STEPS 16384
#define KERNEL_MAX_RUN 256
#define KERNEL_MAX_STATES 2048

/* What becomes of one of the filter's steps. */
struct fate {
	u32 same_as; /* itself, or the step to which it always leads */
	bool reached;
	u32 lowered, run; /* its new number, and the most steps from it to the end */
};

struct lowering {
	struct kernel_filter *out;
	const struct filter *filter;
	const struct kind_info *kind;
	const struct kernel_knowledge *knowledge;
	struct fate *fates;
	bool is_lenient; /* steps that the kernel cannot run are left out */
	struct error *err;
};

/* Of the built-in kinds, only calls can have a field that is declared. */
static bool kind_lacks_field(const struct kind_info *kind, u64 field)
{
	if (field < FIELD_COUNT)
		return !kind_has(kind, &builtin_fields[field]);
	return kind->schema ? !kind_has(kind, schema_field(kind->schema, field))
			    : kind != KIND_OF(call);
}

static bool kind_lacks(const struct kind_info *kind, const struct filter_step *step)
{
	return step_reads_field(step) &&
	       (kind_lacks_field(kind, step->field) ||
		(step->opcode == FILTER_SAME_TEXT && kind_lacks_field(kind, (u64)step->low)));
}

static enum field field_known_as(const struct lowering *lowering, enum field field)
{
	return field == FIELD_name && lowering->knowledge->name_is ? lowering->knowledge->name_is
								   : field;
}

static bool step_is_known(const struct lowering *lowering, const struct filter_step *step)
{
	const enum field field = field_known_as(lowering, step->field);

	if (step->slot + 1 >= FILTER_KERNEL_SLOTS || step->opcode == FILTER_SAME_TEXT ||
	    !lowering->knowledge->fields)
		return false;
	/* Arithmetic may use a number that an unknown step would have loaded. */
	if (lowering->is_lenient && step->opcode >= FILTER_WITHIN)
		return false;
	return !step_reads_field(step) || (field < 64 && lowering->knowledge->fields >> field & 1);
}

/* Where a span can go on to be accepted, whichever way a test that is not made would have gone. */
static u32 successor_hoped(u32 yes, u32 no, u32 absent)
{
	const u32 highest = MAX(MAX(yes, no), absent);

	return (yes && yes != highest) || (no && no != highest) || (absent && absent != highest)
		       ? FILTER_ACCEPT
		       : highest;
}

static u32 step_shorten(const struct lowering *lowering, u32 at)
{
	const struct filter_step *step = &lowering->filter->steps.items[at];
	const char *kind = lowering->kind->name;
	u32 yes = lowering->fates[step->yes].same_as, no = lowering->fates[step->no].same_as;
	u32 absent = lowering->fates[step->absent].same_as;

	if (kind_lacks(lowering->kind, step) || (yes == no && no == absent))
		return absent;
	if (step->opcode != FILTER_MATCHES || step->field != FIELD_kind)
		return lowering->is_lenient && !step_is_known(lowering, step)
			       ? successor_hoped(yes, no, absent)
			       : at;
	return pattern_matches(lowering->filter->origins.items[at]->pattern, kind, strlen(kind))
		       ? yes
		       : no;
}

static struct fate *fate_of(const struct lowering *lowering, u32 at)
{
	return &lowering->fates[lowering->fates[at].same_as];
}

static bool states_add(struct kernel_filter *out, struct pattern *pattern)
{
	size_t count;
	const struct pattern_state *table =
		pattern_table(pattern, KERNEL_MAX_STATES - out->states.count, &count);

	for (size_t i = 0; table && i < count; i++)
		vec_push(&out->states, table[i]);
	return table;
}

/* Makes `low` the number of the pattern of @origin, which all kinds share. */
static bool pattern_number(struct lowering *lowering, const struct node *origin,
			   struct filter_step *step)
{
	struct kernel_filter *out = lowering->out;
	struct filter_plan *plan = &out->plan;

	for (step->low = 0; step->low < plan->pattern_count; step->low++)
		if (out->patterns[step->low] == origin->pattern &&
		    plan->patterns[step->low].field == step->field)
			return true;
	if (plan->pattern_count == FILTER_MAX_PATTERNS)
		return fail_at(
			lowering->err, origin->range,
			"the kernel takes at most %d tests of text; gather them in sets: in (a, b)",
			FILTER_MAX_PATTERNS);
	out->patterns[plan->pattern_count] = origin->pattern;
	plan->patterns[plan->pattern_count++] =
		(struct filter_pattern){ step->field, (u16)out->states.count };
	return !(FILTER_SCANNED_FIELDS >> step->field & 1) || states_add(out, origin->pattern) ||
	       fail_at(lowering->err, origin->range,
		       "the patterns up to here are too intricate for the kernel; give this test to kanalyze --filter");
}

static bool step_lower(struct lowering *lowering, u32 at)
{
	struct kernel_filter *out = lowering->out;
	const struct node *origin = lowering->filter->origins.items[at];
	struct filter_step step = lowering->filter->steps.items[at];
	u32 *successors[] = { &step.yes, &step.no, &step.absent };
	struct fate *fate = &lowering->fates[at];

	for (size_t i = 0; i < ARRAY_SIZE(successors); i++) {
		const struct fate *next = fate_of(lowering, *successors[i]);

		fate->run = MAX(fate->run, next->run + 1);
		*successors[i] = next->lowered;
	}
	if (fate->run > KERNEL_MAX_RUN || out->steps.count == KERNEL_MAX_STEPS)
		return fail_at(
			lowering->err, origin->range,
			"the filter is too long for the kernel; a set or a range is shorter than a chain of ||");
	step.field = field_known_as(lowering, step.field);
	if (step.opcode == FILTER_MATCHES && !pattern_number(lowering, origin, &step))
		return false;
	fate->lowered = (u32)out->steps.count;
	out->plan.longest_run = MAX(out->plan.longest_run, fate->run);
	vec_push(&out->steps, step);
	return true;
}

/* Finds the steps that are left and can be reached. False if the kernel cannot run one of them. */
static bool fates_find(struct lowering *lowering)
{
	const struct filter *filter = lowering->filter;
	struct fate *fates = lowering->fates;

	fates[FILTER_ACCEPT] = (struct fate){ .same_as = FILTER_ACCEPT, .lowered = FILTER_ACCEPT };
	for (u32 at = FILTER_FIRST_STEP; at < filter->steps.count; at++)
		fates[at] = (struct fate){ .same_as = step_shorten(lowering, at) };
	fate_of(lowering, filter->code.entry)->reached = true;
	for (u32 at = filter->code.entry; at >= FILTER_FIRST_STEP; at--) {
		const struct filter_step *step = &filter->steps.items[at];

		if (!fates[at].reached)
			continue;
		if (!step_is_known(lowering, step))
			return false;
		fate_of(lowering, step->yes)->reached = fate_of(lowering, step->no)->reached = true;
		fate_of(lowering, step->absent)->reached = true;
	}
	return true;
}

static bool kind_lower(struct lowering *lowering)
{
	const struct filter *filter = lowering->filter;
	AUTO_FREE struct fate *fates = xcalloc(filter->steps.count, sizeof(*fates));

	lowering->fates = fates;
	if (!fates_find(lowering)) {
		lowering->is_lenient = lowering->out->lets_more[lowering->kind->id] = true;
		fates_find(lowering);
	}
	for (u32 at = FILTER_FIRST_STEP; at <= filter->code.entry; at++)
		if (fates[at].reached && !step_lower(lowering, at))
			return false;
	lowering->out->plan.entries[lowering->kind->id] =
		fate_of(lowering, filter->code.entry)->lowered;
	return true;
}

bool kernel_filter_init(struct kernel_filter *out, const struct filter *filter, struct kinds kinds,
			const struct kernel_knowledge *knowledge, struct error *err)
{
	out->plan.on = true;
	vec_extend(&out->steps, FILTER_FIRST_STEP);
	for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
		struct lowering lowering = { out, filter, &builtin_kinds[kind], &knowledge[kind],
					     .err = err };

		out->plan.entries[kind] = FILTER_ACCEPT;
		if (kinds_have(&kinds, lowering.kind) && !kind_lower(&lowering))
			return false;
	}
	for (size_t i = 0; i < FILTER_MAX_CHOICES; i++) {
		out->plan.op_matches[i] =
			kernel_filter_matches(out, FIELD_op, field_choice(NULL, FIELD_op, i));
		out->plan.state_matches[i] =
			kernel_filter_matches(out, FIELD_state, field_choice(NULL, FIELD_state, i));
	}
	return true;
}

bool filter_can_match(const struct filter *filter, struct kinds kinds)
{
	AUTO_FREE struct fate *fates = xcalloc(filter->steps.count, sizeof(*fates));

	kinds_each(&kinds, kind) {
		struct lowering lowering = { NULL,  filter,
					     kind,  &(struct kernel_knowledge){ 0 },
					     fates, .is_lenient = true };

		fates_find(&lowering);
		if (fates[filter->code.entry].same_as != FILTER_REJECT)
			return true;
	}
	return false;
}

void kernel_filter_release(struct kernel_filter *kernel)
{
	vec_release(&kernel->steps);
	vec_release(&kernel->states);
}

u64 kernel_filter_matches(const struct kernel_filter *kernel, enum field field, const char *text)
{
	u64 matches = 0;

	for (u32 i = 0; text && i < kernel->plan.pattern_count; i++)
		if (kernel->plan.patterns[i].field == field)
			matches |= (u64)pattern_matches(kernel->patterns[i], text, strlen(text))
				   << i;
	return matches;
}
