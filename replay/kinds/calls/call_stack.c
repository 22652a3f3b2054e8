// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Pairs entries with exits. Each event carries its depth and a serial, so that a missing one shows
 * at the next: a call without its exit or its entry is partial, and the calls around it are broken.
 */
#include "replay/kinds/calls/call_stack.h"

#include "replay/spans/frames.h"

/* Whatever walks a tree recurses this deep. */
#define MAX_DEPTH 1000
/* Past this many steps in all, a long call's steps are merged as it goes. */
#define STEP_BUDGET 500000
#define MERGE_MIN_STEPS 1024

static struct value get_name(const struct span *span)
{
	return value_text(call_of(span)->function->name);
}

static struct object *object_of(const struct span *span, const struct function *function)
{
	enum object_kind kind = function->flags & FUNCTION_USER ? OBJECT_USER
				: function->object		? OBJECT_MODULE
								: OBJECT_KERNEL;
	struct vocabulary *vocabulary = span->capture->vocabulary;

	return vocabulary_keep(vocabulary,
			       object_intern(&vocabulary->pool, kind, function->object, NULL));
}

static struct value get_object(const struct span *span)
{
	return value_text(object_name(object_of(span, call_of(span)->function)));
}

/* The measured calls from this one up to its root. */
static struct value get_stack(const struct span *span)
{
	const struct nest *nest = CONTAINER_OF(span, const struct open_call, call.span)->nest;
	struct vocabulary *vocabulary = span->capture->vocabulary;
	struct frame *frames[MAX_DEPTH + 1];
	u32 count = 0;

	for (size_t i = nest->open.count; i--;) {
		const struct function *function = nest->open.items[i].call.function;

		frames[count++] = vocabulary_keep(
			vocabulary, frame_intern(&vocabulary->pool, object_of(span, function), 0,
						 function->name));
	}
	return value_stack(
		vocabulary_keep(vocabulary, stack_intern(&vocabulary->pool, frames, count, 0)));
}

static struct value get_ret(const struct span *span)
{
	return call_of(span)->ret;
}

static struct value get_self(const struct span *span)
{
	const struct call *call = call_of(span);

	return value_if(!call->broken, FORM_TIME,
			span->duration_ns - MIN(call->children_ns, span->duration_ns));
}

static struct value get_depth(const struct span *span)
{
	return value_of(FORM_INT, call_of(span)->depth);
}

static struct value get_request(const struct span *span)
{
	return value_if(call_of(span)->request, FORM_INT, call_of(span)->request);
}

static const struct span_class call_class = {
	.kind = KIND_call,
	.traits = TRAIT_CUT_BY_LOSS,
	.get = { [FIELD_name] = get_name,
		 [FIELD_function] = get_name,
		 [FIELD_object] = get_object,
		 [FIELD_stack] = get_stack,
		 [FIELD_ret] = get_ret,
		 [FIELD_self] = get_self,
		 [FIELD_depth] = get_depth,
		 [FIELD_request] = get_request },
};

/* Merges the finished steps that lie between those of the open calls. */
static void steps_compact(struct nests *nests, struct nest *nest)
{
	struct steps old = nest->steps;
	size_t from = 0;

	nest->steps = (struct steps){ 0 };
	vec_each(&nest->open, open) {
		if (open->step == NO_STEP)
			continue;
		steps_add_merged(&nest->steps, old.items + from, old.items + open->step);
		from = open->step + 1;
		vec_push(&nest->steps, old.items[open->step]);
		open->step = nest->steps.count - 1;
	}
	steps_add_merged(&nest->steps, old.items + from, old.items + old.count);
	nests->step_count -= old.count - nest->steps.count;
	nest->merge_at = 2 * nest->steps.count;
	steps_release(&old);
}

static inline struct step *step_new(struct nests *nests, struct nest *nest)
{
	if (UNLIKELY(++nests->step_count > STEP_BUDGET) &&
	    nest->steps.count > MAX(nest->merge_at, MERGE_MIN_STEPS))
		steps_compact(nests, nest);
	vec_reserve(&nest->steps, nest->steps.count + 1);
	return &nest->steps.items[nest->steps.count++];
}

static void steps_forget(struct nests *nests, struct nest *nest)
{
	nests->step_count -= nest->steps.count;
	nest->merge_at = 0;
	steps_clear(&nest->steps);
	if (nest->steps.capacity > MERGE_MIN_STEPS)
		vec_release(&nest->steps);
}

static void span_open(struct nests *nests, struct nest *nest, struct task *task,
		      const struct event_call_enter *event)
{
	struct replay *replay = nests->probes.replay;
	struct open_call *open = &vec_last(&nest->open);
	struct call *call = &open->call;

	replay_begin_span(replay, &call->span, &call_class, task, &event->head, event->level);
	if (CALL_CONTEXT(event->level) != CONTEXT_TASK || nest->of_goroutine) {
		u64 around =
			nest->of_goroutine ? 0 : replay_interruption(replay, event->head.cpu).id;

		call->span.parent = open > nest->open.items ? open[-1].id : around;
		name_drop(TAKE(call->span.syscall));
		name_drop(TAKE(call->span.path));
	}
	open->nest = nest;
	call->nested = nest->selected++;
	call->recursive = false;
	for (const struct open_call *outer = nest->open.items; call->nested && outer < open;
	     outer++)
		call->recursive |= outer->call.function == call->function;
}

static inline void call_open(struct nests *nests, struct nest *nest, struct task *task,
			     const struct event_call_enter *event)
{
	const struct probe *probe = probes_get(&nests->probes, event->function);
	struct function *function = probe->function;
	bool wanted = nests->wanted && (function->selected || nests->unfiltered);
	struct step *step =
		nests->trees && (wanted || nest->selected) ? step_new(nests, nest) : NULL;

	vec_reserve(&nest->open, nest->open.count + 1);

	/* This runs for every event, so the span is left alone unless it is wanted. */
	struct open_call *open = &nest->open.items[nest->open.count++];

	open->call.span.who = NULL;
	open->call.function = function;
	open->call.depth = (u32)CALL_DEPTH(event->level);
	open->call.broken = open->in_doubt = false;
	open->call.children_ns = open->call.request = open->accounted_ns = open->longest_wait_ns =
		0;
	open->start_ns = event->head.time_ns;
	open->backend = probe->backend;
	open->step = step ? nest->steps.count - 1 : NO_STEP;
	open->id = nests->ids ? span_id(nests->probes.replay, KIND_call, &event->head, event->level)
			      : 0;
	function->entries += open->start_ns >= nests->probes.replay->floor_ns;
	if (step)
		step->key = (struct step_key){ STEP_CALL, function, function->name };
	if (wanted)
		span_open(nests, nest, task, event);
}

static void span_close(struct nests *nests, struct nest *nest, u64 end_ns, bool partial)
{
	struct probes *probes = &nests->probes;
	struct replay *replay = probes->replay;
	struct open_call *open = &vec_last(&nest->open);
	struct call *call = &open->call;

	/* While a probe is attached or detached, a call's time is that of patching the kernel. */
	call->span.partial = partial || !probes_live_since(probes, call->function, open->start_ns);
	call->span.shared_ns = call->recursive ? UINT64_MAX : 0;
	call->steps = NULL;
	call->live = NULL;
	call->calibrated = probes->costs[open->backend].known;
	call->noise_ns = probes->costs[open->backend].noise_ns;
	/* Lost switches would pass a wait off as the function's own time. */
	call->broken |= open->start_ns < replay->lost_until_ns[SOURCE_sched];
	if (nests->trees && !call->span.partial && !call->broken &&
	    open->start_ns >= MAX(replay->floor_ns, replay->lost_until_ns[SOURCE_calls])) {
		call->steps = &nest->steps.items[open->step];
		call->live = probes_live_set(probes, open->start_ns);
	}
	replay_end_span(replay, &call->span, end_ns);
	if (!--nest->selected)
		steps_forget(nests, nest);
}

static inline void call_close(struct nests *nests, struct nest *nest, u64 end_ns, bool partial,
			      struct value ret)
{
	struct open_call *open = &vec_last(&nest->open);
	u64 total_ns = end_ns - MIN(open->start_ns, end_ns);

	partial |= open->in_doubt;
	if (open->step != NO_STEP) {
		const struct probe_cost *cost = &nests->probes.costs[open->backend];
		struct step *step = &nest->steps.items[open->step];

		*step = (struct step){ step->key,
				       (u32)(nest->steps.count - open->step),
				       1,
				       open->start_ns,
				       total_ns,
				       cost->inside_ns,
				       cost->outside_ns,
				       ret };
	}
	if (nest->open.count > 1) {
		struct open_call *caller = open - 1;

		caller->call.children_ns += total_ns;
		caller->accounted_ns += total_ns;
		caller->call.broken |= open->call.broken || partial;
		if (open->longest_wait_ns > caller->longest_wait_ns) {
			caller->longest_wait_ns = open->longest_wait_ns;
			caller->call.request = open->call.request;
		}
	}
	if (span_is_open(&open->call.span)) {
		open->call.ret = ret;
		span_close(nests, nest, end_ns, partial);
	}
	nest->open.count--;
}

/* Ends the calls at @depth and deeper. They are known to have lasted until the last event. */
static void missed_unwind(struct nests *nests, struct nest *nest, u64 depth)
{
	struct replay *replay = nests->probes.replay;

	while (nest->open.count && vec_last(&nest->open).call.depth >= depth) {
		const struct open_call *open = &vec_last(&nest->open);

		if (open->start_ns >= MAX(replay->floor_ns, replay->lost_until_ns[SOURCE_calls])) {
			replay->analysis->functions.all.items[open->call.function->index]
				->missed_exits++;
			analysis_tally(replay->analysis,
				       "Calls whose exit was missed, as when return probes run out",
				       1);
		}
		call_close(nests, nest, nest->last_ns, true, NO_VALUE);
	}
}

/* Makes room for a call at @depth. Returns false if that is too deep to follow. */
static bool depth_reach(struct nests *nests, struct nest *nest, u64 depth)
{
	missed_unwind(nests, nest, depth);
	if (nest->open.count &&
	    (vec_last(&nest->open).call.depth + 1 != depth || depth > MAX_DEPTH))
		vec_last(&nest->open).call.broken = true;
	return depth <= MAX_DEPTH;
}

/*
 * Before an event that finds @depth calls open. In the events that its @serial shows to be missing,
 * the tree can have shrunk only so far and still have come to that depth.
 */
static inline void serial_check(const struct nests *nests, struct nest *nest, u64 depth, u64 serial)
{
	u64 last = TAKE_LEAVING(nest->last_serial, serial);

	if (LIKELY(serial_follows(last, serial, 1)) || !nest->open.count ||
	    nest->last_ns < nests->probes.replay->floor_ns)
		return;

	u64 missing = (serial - last - 1) % SERIAL_MODULUS;
	u64 both = vec_last(&nest->open).call.depth + 1 + depth;

	vec_each(&nest->open, open) {
		open->call.broken = true;
		open->in_doubt |= open->call.depth >= (both - MIN(both, missing)) / 2;
	}
}

void nest_enter(struct nests *nests, struct nest *nest, struct task *task,
		const struct event_call_enter *event)
{
	u64 depth = CALL_DEPTH(event->level);
	u64 expected = nest->open.count ? vec_last(&nest->open).call.depth + 1 : 0;

	serial_check(nests, nest, depth, event->serial);
	if (LIKELY(depth == expected && depth <= MAX_DEPTH) || depth_reach(nests, nest, depth))
		call_open(nests, nest, task, event);
	nest->last_ns = event->head.time_ns;
}

static bool exit_matches(const struct nest *nest, u64 depth, const struct function *function)
{
	return nest->open.count && vec_last(&nest->open).call.depth == depth &&
	       vec_last(&nest->open).call.function == function;
}

/* An exit without its entry: the call began before the analyzed time, or the entry was lost. */
static void orphan_exit(struct nests *nests, struct nest *nest, struct task *task,
			struct event_call_enter entry, struct value ret)
{
	u64 floor_ns = nests->probes.replay->floor_ns, end_ns = entry.head.time_ns;

	if (!depth_reach(nests, nest, CALL_DEPTH(entry.level)))
		return;
	if (nest->open.count && vec_last(&nest->open).start_ns < floor_ns &&
	    nest->last_ns < floor_ns)
		entry.head.time_ns = floor_ns;
	call_open(nests, nest, task, &entry);
	call_close(nests, nest, end_ns, true, ret);
}

/* Returns whether the innermost open call is now the one that @event ends. */
static inline bool exit_find(struct nests *nests, struct nest *nest,
			     const struct event_call_enter *event, const struct function *function)
{
	u64 depth = CALL_DEPTH(event->level);

	serial_check(nests, nest, depth + 1, event->serial);
	if (LIKELY(exit_matches(nest, depth, function)))
		return true;
	missed_unwind(nests, nest, depth + 1);
	return exit_matches(nest, depth, function);
}

u64 nest_exit(struct nests *nests, struct nest *nest, struct task *task,
	      const struct event_call_exit *event)
{
	const struct event_call_enter *common = EVENT_AS(call_enter, &event->head);
	const struct probe *probe = probes_get(&nests->probes, event->function);
	struct value ret = return_value(probe->return_type, event->ret);
	u64 now_ns = event->head.time_ns, outermost_ns = 0;

	if (LIKELY(exit_find(nests, nest, common, probe->function))) {
		outermost_ns =
			CALL_DEPTH(event->level) ? 0 : now_ns - vec_last(&nest->open).start_ns;
		call_close(nests, nest, now_ns, false, ret);
	} else {
		orphan_exit(nests, nest, task, *common, ret);
	}
	nest->last_ns = now_ns;
	return outermost_ns;
}

void nest_leave(struct nests *nests, struct nest *nest, struct task *task,
		const struct event_call_left *event)
{
	const struct event_call_enter *common = EVENT_AS(call_enter, &event->head);
	const struct function *function = probes_get(&nests->probes, event->function)->function;
	struct replay *replay = nests->probes.replay;
	u64 end_ns = event->ending == ENDING_UNSEEN ? nest->last_ns : event->head.time_ns;
	bool counts = function->selected && end_ns >= replay->floor_ns;

	if (event->ending == ENDING_JUMP)
		analysis_tally(
			replay->analysis,
			"Calls that ended in a tail call of unprobed code, whose time and result they lack",
			counts);
	else if (event->ending == ENDING_UNSEEN)
		analysis_tally(
			replay->analysis,
			"Calls that were left without returning, as by an exception, which are partial",
			counts);
	if (exit_find(nests, nest, common, function))
		call_close(nests, nest, end_ns, event->ending != ENDING_JUMP, NO_VALUE);
	else
		orphan_exit(nests, nest, task, *common, NO_VALUE);
	nest->last_ns = end_ns;
}

void nest_charge(struct nests *nests, struct nest *nest, struct step stall, u64 request)
{
	if (!nest->open.count)
		return;

	struct open_call *open = &vec_last(&nest->open);
	u64 end_ns = stall.start_ns + stall.total_ns;
	u64 elapsed_ns = end_ns - MIN(open->start_ns, end_ns);
	/* Whatever the events say, the parts of a call never exceed the whole. */
	u64 duration_ns = MIN(stall.total_ns, elapsed_ns - MIN(open->accounted_ns, elapsed_ns));

	open->accounted_ns += duration_ns;
	if (request && duration_ns > open->longest_wait_ns) {
		open->longest_wait_ns = duration_ns;
		open->call.request = request;
	}
	if (open->step == NO_STEP || !duration_ns)
		return;
	stall.start_ns = end_ns - duration_ns;
	stall.total_ns = duration_ns;
	stall.inside_ns = MIN(stall.inside_ns, duration_ns);
	step_key_hold(&stall.key);
	*step_new(nests, nest) = stall;
}

void nest_cut(struct nests *nests, struct nest *nest)
{
	while (nest->open.count)
		call_close(nests, nest, nests->probes.replay->now_ns, true, NO_VALUE);
	vec_release(&nest->open);
	steps_release(&nest->steps);
}
