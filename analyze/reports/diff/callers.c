// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A change in one function shows in all of its callers, and in its callees. The function that gets
 * the row is the outermost in which the change is as sharp, for its size, as anywhere beneath it.
 * Time that only moved to another caller does not count as change.
 */
#include "analyze/reports/diff/callers.h"

#include <math.h>

#include "replay/spans/frames.h"

#define SHARPER 1.5
/* A callee with this much of a function's change is on its path; a leaf with as much is its row. */
#define NEARLY_ALL 0.85
#define PATH_FRAMES_MAX 6
/* What time that only moved counts for in the ranking; and a path, beside a leaf of its size. */
#define MOVED_WEIGHT 0.1
#define PATH_WEIGHT 1.2
#define ECHO_WEIGHT 0.5

struct caller {
	const struct text *name;
	size_t order;
	u32 depth; /* the least from the outermost frame */
	u64 spans;
	VEC(struct trace *) traces;
	struct subject *subject; /* if it has enough spans; then it is judged */
	bool is_listed; /* so its subject has passed to the changes */
	struct change change;
	double difference, own_difference; /* with its callees, and as a leaf */
	double net; /* the part of its difference that did not only move */
	double sharpness; /* that much, as a part of the larger side */
	double beneath; /* its difference beneath the function that is being looked at */
};

struct trace {
	const struct stack_load *load;
	VEC(struct caller *) callers; /* each once, the outermost first */
	double difference;
	double covered[UNCLEAR]; /* the sharpness of a listed function in it, for each direction */
};

struct call_graph {
	VEC(struct trace) traces;
	VEC(struct caller *) callers;
	struct map by_name;
};

static void call_graph_release(struct call_graph *graph)
{
	vec_each(&graph->traces, trace)
		vec_release(&trace->callers);
	vec_each(&graph->callers, caller) {
		vec_release(&(*caller)->traces);
		if (!(*caller)->is_listed)
			subject_free((*caller)->subject);
	}
	vec_release(&graph->traces);
	vec_release(&graph->callers);
	map_release_values(&graph->by_name);
}

static void frame_add(struct call_graph *graph, struct trace *trace, const struct text *name)
{
	struct caller *caller = map_get(&graph->by_name, (uintptr_t)name);

	if (!caller) {
		caller = xmemdup(&(struct caller){ name, graph->callers.count, UINT32_MAX },
				 sizeof(*caller));
		map_add(&graph->by_name, (uintptr_t)name, caller);
		vec_push(&graph->callers, caller);
	}
	if (caller->traces.count && vec_last(&caller->traces) == trace)
		return;
	caller->depth = MIN(caller->depth, (u32)trace->callers.count);
	caller->spans += trace->load->all[BEFORE].count + trace->load->all[AFTER].count;
	caller->difference += trace->difference;
	vec_push(&caller->traces, trace);
	vec_push(&trace->callers, caller);
}

/* Frames without names differ from build to build. A wait's row already names the kernel's part. */
static void call_graph_fill(struct call_graph *graph, const struct judging *judging,
			    const struct subject *whole)
{
	const double before = judging_scale(judging, whole->kind, BEFORE),
		     after = judging_scale(judging, whole->kind, AFTER);
	const bool of_samples = whole->kind->properties & PROPERTY_SAMPLE;

	if (!whole->profile)
		return;
	vec_each(&whole->profile->stacks, load)
		vec_push(&graph->traces,
			 (struct trace){ *load,
					 .difference =
						 after * (double)(*load)->all[AFTER].amount -
						 before * (double)(*load)->all[BEFORE].amount });
	vec_each(&graph->traces, trace) {
		const struct stack *stack = trace->load->stack;

		for (u32 i = stack->count; i--;) {
			struct frame *frame = stack->frames[i];

			if (!frame_has_name(frame) ||
			    (!of_samples && object_in_kernel(frame->object)))
				continue;
			frame_add(graph, trace, frame_name(frame));
			if (!i && vec_last(&trace->callers)->name == frame_name(frame))
				vec_last(&trace->callers)->own_difference += trace->difference;
		}
	}
}

static void caller_judge(struct caller *caller, const struct judging *judging,
			 const struct kind_info *kind)
{
	caller->subject = xmemdup(&(struct subject){ .kind = kind }, sizeof(struct subject));
	vec_each(&caller->traces, trace)
		for (enum side side = 0; side < SIDE_COUNT; side++) {
			struct measures *measures = &caller->subject->sides[side];

			total_merge(&measures->all, &(*trace)->load->all[side]);
			batch_means_merge(&measures->load[BASIS_MEASURED],
					  &(*trace)->load->load[side], 0);
		}
	caller->change = subject_judge(judging, caller->subject);
}

static bool is_clear(const struct caller *caller)
{
	return caller->subject && caller->change.direction != UNCLEAR;
}

struct callees {
	struct caller **items;
	size_t count;
};

static struct callees callees_in(const struct trace *trace, const struct caller *caller)
{
	size_t at = 0;

	while (trace->callers.items[at++] != caller)
		continue;
	return (struct callees){ trace->callers.items + at, trace->callers.count - at };
}

static void beneath_sum(const struct caller *caller)
{
	vec_each(&caller->traces, trace)
		vec_each(&(*trace)->callers, other)
			(*other)->beneath = 0;
	vec_each(&caller->traces, trace) {
		const struct callees callees = callees_in(*trace, caller);

		vec_each(&callees, callee)
			(*callee)->beneath += (*trace)->difference;
	}
}

/* The part of the difference of @caller that is in stacks with a callee for which @test holds. */
static double share_through(const struct caller *caller,
			    bool (*test)(const struct caller *caller, const struct caller *callee))
{
	double sum = 0;

	vec_each(&caller->traces, trace) {
		const struct callees callees = callees_in(*trace, caller);
		bool found = false;

		vec_each(&callees, callee)
			found |= test(caller, *callee);
		sum += found ? (*trace)->difference : 0;
	}
	return sum / caller->difference;
}

/* It changed beneath @caller as that did, and far less so over all. Small helpers prove nothing. */
static bool has_moved(const struct caller *caller, const struct caller *callee)
{
	return callee->beneath / caller->difference > MOVED_WEIGHT / 2 &&
	       callee->difference / callee->beneath < 0.5;
}

/* A callee that has nearly all of the change need be only a little sharper, whatever moved. */
static bool is_sharper(const struct caller *caller, const struct caller *callee)
{
	if (!is_clear(callee) || callee->change.direction != caller->change.direction)
		return false;
	return callee->sharpness > SHARPER * caller->sharpness ||
	       (callee->beneath / caller->difference >= NEARLY_ALL &&
		NEARLY_ALL * callee->sharpness / callee->net > caller->sharpness / caller->net);
}

static void sharpness_find(struct caller *caller)
{
	const double *values_ns = caller->change.judged.values_ns;

	beneath_sum(caller);
	caller->net = fmin(fmax(1 - share_through(caller, has_moved), MOVED_WEIGHT), 1);
	caller->sharpness =
		caller->net * fabs(caller->difference) / fmax(values_ns[BEFORE], values_ns[AFTER]);
}

/* Whether most of its change is beneath functions that have rows, and are about as sharp. */
static bool is_covered(const struct caller *caller)
{
	double sum = 0;

	vec_each(&caller->traces, trace)
		if (SHARPER * (*trace)->covered[caller->change.direction] >= caller->sharpness)
			sum += (*trace)->difference;
	return sum / caller->difference > 0.5;
}

static const struct trace *chief_trace(const struct caller *caller)
{
	const struct trace *chief = caller->traces.items[0];

	vec_each(&caller->traces, trace)
		if ((*trace)->difference / caller->difference >
		    chief->difference / caller->difference)
			chief = *trace;
	return chief;
}

/* The row is about @caller and the callees through which nearly all of its change goes. */
static void row_add(struct changes *changes, struct caller *caller)
{
	const struct callees callees = callees_in(chief_trace(caller), caller);
	VEC(const struct caller *) path = { 0 };
	struct buffer text = { 0 };

	vec_push(&path, caller);
	vec_each(&callees, callee)
		if ((*callee)->beneath / caller->difference >= NEARLY_ALL &&
		    SHARPER * (*callee)->sharpness >= caller->sharpness)
			vec_push(&path, *callee);

	const bool is_leafs = vec_last(&path)->own_difference / caller->difference >= NEARLY_ALL;
	/* Of a long path, a program's first frames say least, and otherwise its last ones. */
	const size_t kept = MIN(path.count, PATH_FRAMES_MAX),
		     first = caller->depth ? 0 : path.count - kept;

	if (!is_leafs || path.count > 1) {
		for (size_t i = first; i < first + kept; i++)
			buffer_printf(&text, "%s%s", i > first ? ";" : "",
				      path.items[i]->name->bytes);
		caller->subject->call_path = buffer_string(&text);
		caller->change.weight *=
			caller->net *
			(is_leafs || !caller->depth ||
					 !(caller->subject->kind->properties & PROPERTY_SAMPLE)
				 ? ECHO_WEIGHT
				 : PATH_WEIGHT);
		vec_push(changes, caller->change);
		vec_push(&changes->functions, caller->subject);
		caller->is_listed = true;
	}
	vec_release(&path);
}

static int outer_first(const void *left, const void *right)
{
	const struct caller *a = *(struct caller *const *)left, *b = *(struct caller *const *)right;

	return COMPARE(b->spans, a->spans) ?: COMPARE(a->depth, b->depth) ?: COMPARE(a->order, b->order);
}

void callers_compare(struct changes *changes, struct judging judging, const struct subject *whole)
{
	AUTO(call_graph_release) struct call_graph graph = { 0 };

	call_graph_fill(&graph, &judging, whole);
	vec_sort(&graph.callers, outer_first);
	vec_each(&graph.callers, caller)
		judging.comparisons += (*caller)->spans >= TESTED_FROM_SAMPLES;
	vec_each(&graph.callers, caller)
		if ((*caller)->spans >= TESTED_FROM_SAMPLES)
			caller_judge(*caller, &judging, whole->kind);
	vec_each(&graph.callers, caller)
		if (is_clear(*caller))
			sharpness_find(*caller);
	vec_each(&graph.callers, slot) {
		struct caller *caller = *slot;

		if (!is_clear(caller) || is_covered(caller))
			continue;
		beneath_sum(caller);
		if (share_through(caller, is_sharper) > 0.5)
			continue;
		row_add(changes, caller);
		vec_each(&caller->traces, trace)
			(*trace)->covered[caller->change.direction] = fmax(
				(*trace)->covered[caller->change.direction], caller->sharpness);
	}
}
