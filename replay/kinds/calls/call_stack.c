// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Pairs entries with exits. Each event carries its depth and a serial, so that a missing one shows
 * at the next: a call without its exit or its entry is partial, and the calls around it are broken.
 */
#include "replay/kinds/calls/call_stack.h"

#include "base/units.h"
#include "replay/kinds/arguments/arguments.h"
#include "replay/kinds/calls/call_fields.h"

/* Whatever walks a tree recurses this deep. */
#define MAX_DEPTH 1000
/* Past this many steps in all, a long call's steps are merged as it goes. */
#define STEP_BUDGET 500000
#define MERGE_MIN_STEPS 1024

/* Merges the finished steps that lie between those of the open calls. */
static void steps_compact(struct call_stacks *stacks, struct call_stack *stack)
{
	struct steps old = stack->steps;
	size_t from = 0;

	stack->steps = (struct steps){ 0 };
	vec_each(&stack->open, open) {
		if (open->step == NO_STEP)
			continue;
		steps_add_merged(&stack->steps, old.items + from, old.items + open->step);
		from = open->step + 1;
		vec_push(&stack->steps, old.items[open->step]);
		name_hold(vec_last(&stack->steps).args);
		open->step = stack->steps.count - 1;
	}
	steps_add_merged(&stack->steps, old.items + from, old.items + old.count);
	stacks->step_count -= old.count - stack->steps.count;
	stack->merge_at = 2 * stack->steps.count;
	steps_release(&old);
}

static inline struct step *step_new(struct call_stacks *stacks, struct call_stack *stack)
{
	if (UNLIKELY(++stacks->step_count > STEP_BUDGET) &&
	    stack->steps.count > MAX(stack->merge_at, MERGE_MIN_STEPS))
		steps_compact(stacks, stack);
	vec_reserve(&stack->steps, stack->steps.count + 1);
	return &stack->steps.items[stack->steps.count++];
}

static void steps_forget(struct call_stacks *stacks, struct call_stack *stack)
{
	stacks->step_count -= stack->steps.count;
	stack->merge_at = 0;
	steps_clear(&stack->steps);
	if (stack->steps.capacity > MERGE_MIN_STEPS)
		vec_release(&stack->steps);
}

static void span_open(struct call_stacks *stacks, struct call_stack *stack, struct task *task,
		      const struct event_root_enter *event)
{
	struct replay *replay = stacks->probes.replay;
	struct open_call *open = &vec_last(&stack->open);
	struct call *call = &open->call;

	replay_begin_span(replay, &call->span, &call_class, task, &event->head, event->level);
	if (CALL_CONTEXT(event->level) != CONTEXT_TASK || stack->of_goroutine) {
		u64 around =
			stack->of_goroutine ? 0 : replay_interruption(replay, event->head.cpu).id;

		call->span.parent = open > stack->open.items ? open[-1].id : around;
		name_drop(TAKE(call->span.syscall));
		name_drop(TAKE(call->span.path));
	}
	open->stack = stack;
	call->nested = stack->selected++;
	call->recursive = false;
	for (const struct open_call *outer = stack->open.items; call->nested && outer < open;
	     outer++)
		call->recursive |= outer->call.function == call->function;
}

static inline bool is_preempted(const struct call_stack *stack)
{
	return stack->preemption.open_count && stack->preemption.open_count == stack->open.count;
}

static inline void call_open(struct call_stacks *stacks, struct call_stack *stack,
			     struct task *task, const struct event_root_enter *event, u64 path)
{
	const struct approach approach = probes_path(&stacks->probes, path);

	/* In the middle of a switch, the stack cannot be walked. */
	if (UNLIKELY(approach.in_scheduler) && !stack->preemption.open_count && stack->open.count)
		preemption_begin(stack, event->head.time_ns);
	else if (UNLIKELY(is_preempted(stack)) && !approach.in_scheduler && !approach.unknown)
		preemption_end(stack);

	const struct probe *probe = probes_get(&stacks->probes, event->function);
	struct function *function = probe->function;
	bool wanted = stacks->wanted && (function->selected || stacks->unfiltered);
	struct step *step =
		stacks->trees && (wanted || stack->selected) ? step_new(stacks, stack) : NULL;

	vec_reserve(&stack->open, stack->open.count + 1);

	/* This runs for every event, so the span is left alone unless it is wanted. */
	struct open_call *open = &stack->open.items[stack->open.count++];

	open->call.span.who = NULL;
	open->call.function = function;
	open->call.depth = (u32)CALL_DEPTH(event->level);
	open->call.broken = open->in_doubt = false;
	open->call.children_ns = open->call.request = open->accounted_ns = open->longest_wait_ns =
		0;
	open->call.children_cost_ns = open->waits_ns = open->waits_cost_ns = open->probes_ns =
		open->extra_ns = 0;
	open->chance_ns = 0;
	open->via = approach.via;
	open->tail = approach.tail;
	open->unchecked = !path && open->call.depth;
	open->callers = NULL;
	open->arguments = NULL;
	open->start_ns = event->head.time_ns;
	open->backend = probe->backend;
	open->lookup_ns =
		((u64)probe->lookup_steps * stacks->probes.step_ps + PS_PER_NS / 2) / PS_PER_NS;
	open->step = step ? stack->steps.count - 1 : NO_STEP;
	open->id = stacks->ids
			   ? span_id(stacks->probes.replay, KIND_call, &event->head, event->level)
			   : 0;
	function->counts.entries += open->start_ns >= stacks->probes.replay->floor_ns;
	if (step) {
		step->key = (struct step_key){ STEP_CALL, function, function->name };
		step->args = NULL;
	}
	if (wanted)
		span_open(stacks, stack, task, event);
}

static void span_close(struct call_stacks *stacks, struct call_stack *stack, u64 end_ns,
		       bool partial)
{
	struct probes *probes = &stacks->probes;
	struct replay *replay = probes->replay;
	struct open_call *open = &vec_last(&stack->open);
	struct call *call = &open->call;

	/* While a probe is attached or detached, a call's time is that of patching the kernel. */
	call->span.partial = partial || !probes_live_since(probes, call->function, open->start_ns);
	call->span.shared_ns = call->recursive ? UINT64_MAX : 0;
	call->unsettled = !probes_settled_since(probes, open->start_ns);
	call->rough = probes->rough;
	replay->capture->has_rough_calls |= probes->rough;
	call->has_callers = open->callers || stack->open.items[0].callers;
	call->steps = NULL;
	call->live = NULL;
	call->calibrated = probes->costs[open->backend].known;
	replay->capture->has_uncalibrated_calls |= !call->calibrated && !call->span.partial;
	call->noise_ns = probes->costs[open->backend].noise_ns;
	/* Lost switches would pass a wait off as the function's own time. */
	call->broken |= open->start_ns < replay->lost_until_ns[SOURCE_sched];
	if (stacks->trees && !call->span.partial && !call->broken &&
	    open->start_ns >= MAX(replay->floor_ns, replay->lost_until_ns[SOURCE_calls])) {
		call->steps = &stack->steps.items[open->step];
		call->live = probes_live_set(probes, open->start_ns);
	}
	replay_end_span(replay, &call->span, end_ns);
	if (!--stack->selected)
		steps_forget(stacks, stack);
}

static inline void caller_charge(const struct call_stacks *stacks, struct open_call *open,
				 u64 end_ns, u64 probes_ns)
{
	struct open_call *caller = open - 1;

	caller->call.children_ns += replay_seen_ns(stacks->probes.replay, open->start_ns, end_ns);
	caller->call.children_cost_ns += open->call.cost_ns;
	caller->accounted_ns += end_ns - MIN(open->start_ns, end_ns);
	caller->waits_ns += open->waits_ns;
	caller->chance_ns += open->chance_ns;
	caller->waits_cost_ns += open->waits_cost_ns;
	caller->probes_ns += probes_ns;
	if (open->longest_wait_ns > caller->longest_wait_ns) {
		caller->longest_wait_ns = open->longest_wait_ns;
		caller->call.request = open->call.request;
	}
}

enum closing {
	CLOSING_WHOLE,
	CLOSING_PARTIAL,
	CLOSING_UNTIMED, /* partial as well, but nothing beneath its caller is missing */
};

/* Notes how far the correction of a call that has just ended can be trusted. */
static inline void correction_count(const struct call_stacks *stacks, const struct open_call *open,
				    u64 cpu_ns, u64 probes_ns)
{
	const struct call *call = &open->call;
	struct call_counts *counts =
		&stacks->probes.replay->tables->functions.all.items[call->function->index]->counts;

	if (call->span.partial || call->unsettled)
		return;
	counts->corrected++;
	counts->corrected_ns += call_corrected_ns(call);
	/* It cannot take less than its probes, unless they have become cheaper than in their trial.
	 */
	counts->overcorrected += probes_ns > cpu_ns + MAX(cpu_ns / 10, 2 * call->noise_ns);
	if (UNLIKELY(open->chance_ns) && cpu_ns)
		counts->surplus_ns +=
			(u64)((unsigned __int128)open->chance_ns * MIN(probes_ns, cpu_ns) / cpu_ns);
}

/* The probes' cost is taken from time on the CPU alone. */
static inline void call_close(struct call_stacks *stacks, struct call_stack *stack, u64 end_ns,
			      enum closing closing, struct value ret)
{
	if (UNLIKELY(is_preempted(stack)))
		preemption_end(stack);

	struct open_call *open = &vec_last(&stack->open);
	const struct probe_cost *cost = &stacks->probes.costs[open->backend];
	u64 total_ns = end_ns - MIN(open->start_ns, end_ns);
	u64 inside_ns = cost->inside_ns + open->extra_ns, probes_ns = open->probes_ns + inside_ns;
	u64 outside_ns = cost->outside_ns + open->lookup_ns - (open->tail ? cost->tail_ns : 0);
	u64 cpu_ns = total_ns - MIN(open->waits_ns, total_ns);

	closing = open->in_doubt ? CLOSING_PARTIAL : closing;
	open->call.cost_ns = MIN(open->waits_cost_ns + MIN(probes_ns, cpu_ns), total_ns);
	if (open->step != NO_STEP) {
		struct step *step = &stack->steps.items[open->step];

		*step = (struct step){ step->key,
				       (u32)(stack->steps.count - open->step),
				       open->unchecked,
				       false,
				       open->via,
				       closing != CLOSING_UNTIMED,
				       open->start_ns,
				       total_ns,
				       total_ns - open->call.cost_ns,
				       inside_ns,
				       outside_ns,
				       ret,
				       step->args };
	}
	if (stack->open.count > 1) {
		caller_charge(stacks, open, end_ns, probes_ns + outside_ns);
		open[-1].call.broken |= open->call.broken || closing == CLOSING_PARTIAL;
	} else {
		stack->owed_ns += probes_ns + outside_ns;
	}
	if (span_is_open(&open->call.span)) {
		open->call.ret = ret;
		span_close(stacks, stack, end_ns, closing != CLOSING_WHOLE);
		correction_count(stacks, open, cpu_ns, probes_ns);
	}
	name_drop(open->callers);
	if (UNLIKELY(open->arguments))
		event_free(open->arguments);
	stack->open.count--;
}

/* Ends the calls at @depth and deeper. They are known to have lasted until the last event. */
static void missed_unwind(struct call_stacks *stacks, struct call_stack *stack, u64 depth)
{
	struct replay *replay = stacks->probes.replay;

	while (stack->open.count && vec_last(&stack->open).call.depth >= depth) {
		const struct open_call *open = &vec_last(&stack->open);

		if (open->start_ns >= MAX(replay->floor_ns, replay->lost_until_ns[SOURCE_calls])) {
			replay->tables->functions.all.items[open->call.function->index]
				->counts.missed_exits++;
			replay_tally(replay,
				     "Calls whose exit was missed, as when return probes run out",
				     1);
		}
		call_close(stacks, stack, stack->last_ns, CLOSING_PARTIAL, NO_VALUE);
	}
}

/* Makes room for a call at @depth. Returns false if that is too deep to follow. */
static bool depth_reach(struct call_stacks *stacks, struct call_stack *stack, u64 depth)
{
	missed_unwind(stacks, stack, depth);
	if (stack->open.count &&
	    (vec_last(&stack->open).call.depth + 1 != depth || depth > MAX_DEPTH))
		vec_last(&stack->open).call.broken = true;
	return depth <= MAX_DEPTH;
}

/*
 * Before an event that finds @depth calls open. In the events that its @serial shows to be missing,
 * the tree can have shrunk only so far and still have come to that depth.
 */
static inline void serial_check(const struct call_stacks *stacks, struct call_stack *stack,
				u64 depth, u64 serial)
{
	u64 last = TAKE_LEAVING(stack->last_serial, serial);

	if (LIKELY(serial_follows(last, serial, 1)) || !stack->open.count ||
	    stack->last_ns < stacks->probes.replay->floor_ns)
		return;

	u64 missing = (serial - last - 1) % SERIAL_MODULUS;
	u64 both = vec_last(&stack->open).call.depth + 1 + depth;

	vec_each(&stack->open, open) {
		open->call.broken = true;
		open->in_doubt |= open->call.depth >= (both - MIN(both, missing)) / 2;
	}
}

void call_stack_enter(struct call_stacks *stacks, struct call_stack *stack, struct task *task,
		      const struct event_root_enter *event, u64 path)
{
	u64 depth = CALL_DEPTH(event->level);
	u64 expected = stack->open.count ? vec_last(&stack->open).call.depth + 1 : 0;

	serial_check(stacks, stack, depth, event->serial);
	if (LIKELY(depth == expected && depth <= MAX_DEPTH) || depth_reach(stacks, stack, depth))
		call_open(stacks, stack, task, event, path);
	stack->last_ns = event->head.time_ns;
}

static bool exit_matches(const struct call_stack *stack, u64 depth, const struct function *function)
{
	return stack->open.count && vec_last(&stack->open).call.depth == depth &&
	       vec_last(&stack->open).call.function == function;
}

/* An exit without its entry: the call began before the window, or the entry was lost. */
static void orphan_exit(struct call_stacks *stacks, struct call_stack *stack, struct task *task,
			struct event_root_enter entry, struct value ret)
{
	u64 floor_ns = stacks->probes.replay->floor_ns, end_ns = entry.head.time_ns;

	if (!depth_reach(stacks, stack, CALL_DEPTH(entry.level)))
		return;
	if (stack->open.count && vec_last(&stack->open).start_ns < floor_ns &&
	    stack->last_ns < floor_ns)
		entry.head.time_ns = MIN(floor_ns, end_ns);
	call_open(stacks, stack, task, &entry, PATH_UNCHECKED);
	call_close(stacks, stack, end_ns, CLOSING_PARTIAL, ret);
}

/* Returns whether the innermost open call is now the one that @event ends. */
static inline bool exit_find(struct call_stacks *stacks, struct call_stack *stack,
			     const struct event_root_enter *event, const struct function *function)
{
	u64 depth = CALL_DEPTH(event->level);

	serial_check(stacks, stack, depth + 1, event->serial);
	if (LIKELY(exit_matches(stack, depth, function)))
		return true;
	missed_unwind(stacks, stack, depth + 1);
	return exit_matches(stack, depth, function);
}

u64 call_stack_exit(struct call_stacks *stacks, struct call_stack *stack, struct task *task,
		    const struct event_call_exit *event)
{
	const struct event_root_enter *common = EVENT_AS(root_enter, &event->head);
	const struct probe *probe = probes_get(&stacks->probes, event->function);
	struct value ret = return_value(probe->return_type, event->ret);
	u64 now_ns = event->head.time_ns, outermost_ns = 0;

	if (LIKELY(exit_find(stacks, stack, common, probe->function))) {
		outermost_ns =
			CALL_DEPTH(event->level) ? 0 : now_ns - vec_last(&stack->open).start_ns;
		call_close(stacks, stack, now_ns, CLOSING_WHOLE, ret);
	} else {
		orphan_exit(stacks, stack, task, *common, ret);
	}
	stack->last_ns = now_ns;
	return outermost_ns;
}

/* They lasted at least until the last event or wait inside them. */
static void unprobed_unwind(struct call_stacks *stacks, struct call_stack *stack,
			    const struct event_call_left *event)
{
	u64 end_ns = MAX(stack->last_ns, stack->charged_ns);

	if (stack->open.count)
		serial_check(stacks, stack, vec_last(&stack->open).call.depth + 1, event->serial);
	while (stack->open.count && vec_last(&stack->open).call.depth >= CALL_DEPTH(event->level))
		call_close(stacks, stack, end_ns, CLOSING_UNTIMED, NO_VALUE);
	stack->last_ns = event->head.time_ns;
}

void call_stack_leave(struct call_stacks *stacks, struct call_stack *stack, struct task *task,
		      const struct event_call_left *event)
{
	const struct event_root_enter *common = EVENT_AS(root_enter, &event->head);
	const struct function *function = probes_get(&stacks->probes, event->function)->function;
	struct replay *replay = stacks->probes.replay;
	u64 end_ns = event->ending == ENDING_UNSEEN ? stack->last_ns : event->head.time_ns;
	bool counts = function->selected && end_ns >= replay->floor_ns;

	if (event->ending == ENDING_UNPROBED)
		return unprobed_unwind(stacks, stack, event);
	if (event->ending == ENDING_JUMP)
		replay_tally(
			replay,
			"Calls that ended in a tail call of unprobed code, whose time and result they lack",
			counts);
	else if (event->ending == ENDING_UNSEEN)
		replay_tally(
			replay,
			"Calls that were left without returning, as by an exception, which are partial",
			counts);
	if (exit_find(stacks, stack, common, function))
		call_close(stacks, stack, end_ns,
			   event->ending == ENDING_JUMP ? CLOSING_WHOLE : CLOSING_PARTIAL,
			   NO_VALUE);
	else
		orphan_exit(stacks, stack, task, *common, NO_VALUE);
	stack->last_ns = end_ns;
}

void call_stack_charge(struct call_stacks *stacks, struct call_stack *stack, struct step stall,
		       u64 request)
{
	if (!stack->open.count)
		return;

	struct open_call *open = &vec_last(&stack->open);
	u64 end_ns = stall.start_ns + stall.total_ns;
	u64 elapsed_ns = end_ns - MIN(open->start_ns, end_ns);
	/* The kernel reports a switch, and then makes a few more calls before the thread stops. */
	u64 stalled_ns = stall.key.type == STEP_INTERRUPT
				 ? stall.total_ns
				 : MIN(stall.total_ns, end_ns - MIN(stack->last_ns, end_ns));
	/* Whatever the events say, the parts of a call never exceed the whole. */
	u64 duration_ns = MIN(stalled_ns, elapsed_ns - MIN(open->accounted_ns, elapsed_ns));

	if (is_preempted(stack))
		preemption_note_wait(&stack->preemption, &stall);
	stall.inside_ns = MIN(stall.inside_ns, duration_ns);
	stack->charged_ns = MAX(stack->charged_ns, end_ns);
	open->accounted_ns += duration_ns;
	open->waits_ns += duration_ns;
	open->chance_ns += stall.by_chance ? duration_ns - stall.inside_ns : 0;
	open->waits_cost_ns += stall.inside_ns;
	if (request && duration_ns > open->longest_wait_ns) {
		open->longest_wait_ns = duration_ns;
		open->call.request = request;
	}
	if (open->step == NO_STEP || !duration_ns)
		return;
	stall.start_ns = end_ns - duration_ns;
	stall.total_ns = duration_ns;
	stall.corrected_ns = duration_ns - stall.inside_ns;
	step_key_hold(&stall.key);
	*step_new(stacks, stack) = stall;
}

void call_stack_add_cost(struct call_stack *stack, u64 cost_ns, struct stack *callers)
{
	/* No probe takes longer, and a larger figure would only overflow the sums. */
	cost_ns = MIN(cost_ns, NS_PER_S);
	if (!stack->open.count) {
		stack->owed_ns += cost_ns;
		return;
	}
	vec_last(&stack->open).extra_ns += cost_ns;
	if (callers)
		name_assign(&vec_last(&stack->open).callers, callers);
}

void call_stack_add_arguments(struct call_stacks *stacks, struct call_stack *stack,
			      const struct event *event)
{
	const struct event_call_args *stated = EVENT_AS(call_args, event);
	struct open_call *open = stack->open.count ? &vec_last(&stack->open) : NULL;
	const struct capture *capture = stacks->probes.replay->capture;
	AUTO_BUFFER struct buffer line = { 0 };

	if (!open || open->arguments || stack->last_serial != stated->serial ||
	    open->call.function != probes_get(&stacks->probes, stated->function)->function)
		return;
	open->arguments = event_copy(event);
	call_stack_add_cost(stack, stated->cost_ns, NULL);
	if (open->step == NO_STEP)
		return;
	const struct argument_columns columns = argument_columns_find(event_info(event));

	if (arguments_add(&line, capture, event, &columns))
		stack->steps.items[open->step].args =
			text_intern(&capture->vocabulary->pool, buffer_string(&line), line.count);
}

/* A segment carries only a root's entry, and nothing of what came beneath it. */
static void past_note(const struct replay *replay, const struct call_stack *stack)
{
	if (stack->open.count && (stack->open.items[0].start_ns <= replay->resumed_ns ||
				  stack->open.items[0].call.depth))
		replay->capture->needs_past = true;
}

void call_stack_abandon(struct call_stacks *stacks, struct call_stack *stack)
{
	const struct open_call *root = stack->open.items;

	if (!stack->open.count ||
	    probes_live_since(&stacks->probes, root->call.function, root->start_ns))
		return;
	if (!stacks->probes.replay->carried)
		past_note(stacks->probes.replay, stack);
	while (stack->open.count)
		call_close(stacks, stack, stack->last_ns, CLOSING_UNTIMED, NO_VALUE);
}

void call_stack_cut(struct call_stacks *stacks, struct call_stack *stack)
{
	const struct replay *replay = stacks->probes.replay;

	past_note(replay, stack);
	while (stack->open.count)
		call_close(stacks, stack, replay->now_ns, CLOSING_PARTIAL, NO_VALUE);
	vec_release(&stack->open);
	steps_release(&stack->steps);
}
