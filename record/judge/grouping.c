// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/judge/grouping.h"

#include "format/state_events.h"
#include "model/sources.h"
#include "record/ring/ring_batch.h"

/* A thread is in at most one span of each of these. */
enum lane {
	LANE_CALL,
	LANE_STATE,
	LANE_SYSCALL,
	LANE_FILE,
	LANE_WORK,
	LANE_COUNT,
	LANE_KEYED = LANE_COUNT, /* any other pair: by the key of its state */
};

enum step {
	STEP_NONE, /* it describes something, and is always kept */
	STEP_OPEN,
	STEP_MEMBER,
	STEP_CLOSE,
	STEP_WHOLE,
};

struct rule {
	enum step step;
	enum source_id source;
	enum lane lane;
};

/* A call or a --span: what begins in its thread meanwhile is kept with it. */
struct enclosure_group {
	const struct event_info *info; /* NULL for a call */
	struct group *group;
};

struct thread_groups {
	struct group *lanes[LANE_COUNT];
	VEC(struct enclosure_group) enclosures;
};

static const enum source_id lane_sources[LANE_COUNT] = { SOURCE_calls, SOURCE_sched,
							 SOURCE_syscalls, SOURCE_files,
							 SOURCE_kwork };

#define RULE(event, step, source, lane) \
	[EVENT_##event] = { STEP_##step, SOURCE_##source, LANE_##lane }
static const struct rule rules[EVENT_TYPE_COUNT] = {
	RULE(NONE, WHOLE, events, KEYED),
	RULE(sample, WHOLE, cpu, KEYED),
	RULE(lock_wait, WHOLE, locks, KEYED),
	RULE(swapin, WHOLE, swap, KEYED),
	RULE(io_empty_flush, WHOLE, block, KEYED),
	RULE(io_issue, OPEN, block, KEYED),
	RULE(io_serves, MEMBER, block, KEYED),
	RULE(io_done, CLOSE, block, KEYED),
	RULE(tcp_connect, OPEN, tcp, KEYED),
	RULE(tcp_outcome, CLOSE, tcp, KEYED),
	RULE(request, OPEN, net, KEYED),
	RULE(reply, CLOSE, net, KEYED),
	RULE(connection_open, OPEN, net, KEYED),
	RULE(connection_totals, MEMBER, net, KEYED),
	RULE(connection_close, CLOSE, net, KEYED),
	RULE(retransmit, WHOLE, net, KEYED),
	RULE(packet_drop, WHOLE, net, KEYED),
	RULE(accept_overflow, WHOLE, net, KEYED),
	RULE(file_submit, OPEN, files, KEYED),
	RULE(file_complete, CLOSE, files, KEYED),
	RULE(fault, WHOLE, memory, KEYED),
	RULE(reclaim_begin, OPEN, memory, KEYED),
	RULE(reclaim_end, CLOSE, memory, KEYED),
	RULE(oom_kill, WHOLE, memory, KEYED),
	RULE(exec, OPEN, tasks, KEYED),
	RULE(process_exit, CLOSE, tasks, KEYED),
	RULE(interrupt_enter, OPEN, kwork, KEYED),
	RULE(interrupt_exit, CLOSE, kwork, KEYED),
	RULE(work_begin, OPEN, kwork, WORK),
	RULE(work_end, CLOSE, kwork, WORK),
	RULE(file_begin, OPEN, files, FILE),
	RULE(file_end, CLOSE, files, FILE),
	RULE(syscall_enter, OPEN, syscalls, SYSCALL),
	RULE(syscall_enter_args, OPEN, syscalls, SYSCALL),
	RULE(syscall_enter_full, OPEN, syscalls, SYSCALL),
	RULE(syscall_strings, MEMBER, syscalls, SYSCALL),
	RULE(syscall_exit, CLOSE, syscalls, SYSCALL),
	RULE(thread_found, OPEN, sched, STATE),
	RULE(switch_in, OPEN, sched, STATE),
	RULE(switch_out, OPEN, sched, STATE),
	RULE(wakeup, OPEN, sched, STATE),
	RULE(throttled, MEMBER, sched, STATE),
	RULE(root_enter, OPEN, calls, CALL),
	RULE(root_args, MEMBER, calls, CALL),
	RULE(root_exit, CLOSE, calls, CALL),
	RULE(root_left, CLOSE, calls, CALL),
	/* These may belong to a CPU's or a goroutine's tree instead; see tree_locate(). */
	RULE(call_enter, MEMBER, calls, CALL),
	RULE(call_exit, MEMBER, calls, CALL),
	RULE(call_left, MEMBER, calls, CALL),
	RULE(call_args, MEMBER, calls, CALL),
	RULE(root_stack, MEMBER, calls, CALL),
	RULE(probe_cost, MEMBER, calls, CALL),
	RULE(goroutine_enter, MEMBER, calls, CALL),
	RULE(goroutine_exit, MEMBER, calls, CALL),
};

static struct thread_groups *thread_of(struct grouping *grouping, u32 task)
{
	struct thread_groups *thread = map_get(&grouping->threads, task);

	if (!thread)
		map_add(&grouping->threads, task, thread = xcalloc(1, sizeof(*thread)));
	return thread;
}

static struct group *enclosing(const struct thread_groups *thread)
{
	return thread->enclosures.count ? vec_last(&thread->enclosures).group : NULL;
}

static struct group *enclosure_take(struct thread_groups *thread, const struct event_info *info,
				    u64 start_ns)
{
	for (size_t i = thread->enclosures.count; i--;) {
		struct enclosure_group *at = &thread->enclosures.items[i];
		struct group *group = at->group;

		if (at->info != info || (info && group->opened_ns != start_ns))
			continue;
		memmove(at, at + 1, (--thread->enclosures.count - i) * sizeof(*at));
		return group;
	}
	return NULL;
}

static bool has_matched(struct outcome outcome, enum source_id source)
{
	return outcome.matched >> source & 1;
}

static struct group *group_start(struct grouping *grouping, const struct thread_groups *thread,
				 const struct event *event, enum source_id source)
{
	return group_open(event, enclosing(thread), grouping->tested >> source & 1);
}

static void lane_close(struct grouping *grouping, struct thread_groups *thread, enum lane lane,
		       bool matched)
{
	if (!thread->lanes[lane])
		return;
	if (lane == LANE_CALL)
		enclosure_take(thread, NULL, 0);
	group_close(&grouping->held, TAKE(thread->lanes[lane]), matched);
}

/* A wake-up that ends no wait only tells that the next one will be none. */
static void state_follow(struct grouping *grouping, struct thread_groups *thread,
			 const struct event *event, struct outcome outcome)
{
	struct group *last = thread->lanes[LANE_STATE];
	const u64 state = event->type == EVENT_switch_out     ? EVENT_AS(switch_out, event)->state
			  : event->type == EVENT_thread_found ? EVENT_AS(thread_found, event)->state
							      : THREAD_RUNNING;

	if (last && (event->type == EVENT_thread_found ||
		     (event->type == EVENT_wakeup && !last->is_blocked)))
		return event->type == EVENT_wakeup
			       ? held_add(&grouping->held, last, event, HELD_PLAIN)
			       : (void)0;
	if (last) {
		struct event *first =
			last->is_blocked && outcome.ended_runq ? group_first_event(last) : NULL;

		/* That wake-up may not be kept. */
		if (first && first->type == EVENT_switch_out)
			((struct event_switch_out *)first)->state = THREAD_RUNNABLE;
		held_add(&grouping->held, last, event, HELD_ENDING);
		lane_close(grouping, thread, LANE_STATE, has_matched(outcome, SOURCE_sched));
	}
	if (state >= THREAD_UNSEEN)
		return;
	thread->lanes[LANE_STATE] = group_start(grouping, thread, event, SOURCE_sched);
	thread->lanes[LANE_STATE]->is_blocked = state > THREAD_RUNNABLE;
	held_add(&grouping->held, thread->lanes[LANE_STATE], event, HELD_TWIN);
}

static void lane_follow(struct grouping *grouping, struct thread_groups *thread, struct rule rule,
			const struct event *event, struct outcome outcome)
{
	struct group **group = &thread->lanes[rule.lane];

	if (rule.step == STEP_OPEN) {
		lane_close(grouping, thread, rule.lane, false);
		*group = group_start(grouping, thread, event, rule.source);
		if (rule.lane == LANE_CALL)
			vec_push(&thread->enclosures, (struct enclosure_group){ NULL, *group });
	}
	if (!*group)
		return;
	held_add(&grouping->held, *group, event, HELD_PLAIN);
	if (rule.step == STEP_CLOSE)
		lane_close(grouping, thread, rule.lane, has_matched(outcome, rule.source));
	else if (rule.step == STEP_MEMBER && has_matched(outcome, rule.source))
		group_match(&grouping->held, *group);
}

static void keyed_follow(struct grouping *grouping, const struct thread_groups *thread,
			 struct rule rule, u64 key, const struct event *event,
			 struct outcome outcome)
{
	struct group *group = map_get(&grouping->others, key);

	if (rule.step == STEP_OPEN) {
		/* An exec ends the program before it, so it belongs to both. */
		const bool ends_match =
			event->type == EVENT_exec && has_matched(outcome, rule.source);

		if (group)
			group_close(&grouping->held, map_remove(&grouping->others, key, group),
				    ends_match);
		map_add(&grouping->others, key,
			group = group_start(grouping, thread, event, rule.source));
		if (ends_match)
			group_match(&grouping->held, group);
	}
	if (!group)
		return;
	held_add(&grouping->held, group, event, HELD_PLAIN);
	if (rule.step == STEP_CLOSE)
		group_close(&grouping->held, map_remove(&grouping->others, key, group),
			    has_matched(outcome, rule.source));
	else if (rule.step == STEP_MEMBER && has_matched(outcome, rule.source))
		group_match(&grouping->held, group);
}

/* For an event of a tree that is not a thread's: its key, and the step there. Otherwise 0. */
static u64 tree_locate(const struct thread_groups *thread, const struct event *event,
		       enum step *step)
{
	const enum event_type type = event_base(event);
	const bool enters = type == EVENT_call_enter || type == EVENT_goroutine_enter;
	u64 level = 0, goroutine = 0;

	if (type == EVENT_probe_cost || type == EVENT_root_stack) {
		level = CALL_LEVEL(1, EVENT_AS(probe_cost, event)->context);
		goroutine = type == EVENT_root_stack ? EVENT_AS(root_stack, event)->goroutine : 0;
	} else if (type == EVENT_call_args) {
		level = EVENT_AS(call_args, event)->level | CALL_LEVEL(1, 0);
		goroutine = EVENT_AS(call_args, event)->goroutine;
	} else if (type == EVENT_goroutine_enter || type == EVENT_goroutine_exit) {
		level = enters ? EVENT_AS(goroutine_enter, event)->level
			       : EVENT_AS(goroutine_exit, event)->level;
		goroutine = EVENT_AS(goroutine_enter, event)->goroutine;
	} else {
		level = EVENT_AS(call_enter, event)->level;
	}
	if (!goroutine && CALL_CONTEXT(level) == CONTEXT_TASK && thread->lanes[LANE_CALL])
		return 0;
	*step = CALL_DEPTH(level) ? STEP_MEMBER : enters ? STEP_OPEN : STEP_CLOSE;
	return goroutine ? hash_mix(EVENT_goroutine_enter, goroutine)
			 : hash_mix(EVENT_call_enter,
				    CALL_LEVEL((u64)event->cpu, CALL_CONTEXT(level)));
}

static void whole_add(struct grouping *grouping, struct thread_groups *thread,
		      enum source_id source, const struct event *event, struct outcome outcome)
{
	const union cell *elapsed =
		source == SOURCE_events && thread->enclosures.count ? event_elapsed(event) : NULL;
	struct group *group = elapsed ? enclosure_take(thread, event_info(event),
						       event->time_ns - elapsed->number)
				      : NULL;

	if (!group && !enclosing(thread) && !has_matched(outcome, source))
		return;
	group = group ?: group_start(grouping, thread, event, source);
	held_add(&grouping->held, group, event, HELD_PLAIN);
	group_close(&grouping->held, group, has_matched(outcome, source));
}

static void thread_free(struct grouping *grouping, struct thread_groups *thread)
{
	vec_each(&thread->enclosures, enclosure)
		group_close(&grouping->held, enclosure->group, false);
	vec_release(&thread->enclosures);
	free(thread);
}

static void thread_end(struct grouping *grouping, u32 task, struct outcome outcome)
{
	struct thread_groups *thread = map_remove(&grouping->threads, task, NULL);

	if (!thread)
		return;
	for (enum lane lane = 0; lane < LANE_COUNT; lane++)
		lane_close(grouping, thread, lane, has_matched(outcome, lane_sources[lane]));
	thread_free(grouping, thread);
}

/* A member of a pair has no state of its own, so it goes by that of the event that ends the pair.
 */
static u64 pair_key(const struct event *event)
{
	if (event->type == EVENT_io_serves)
		return state_event_key(
			NOTE(io_done, .request = EVENT_AS(io_serves, event)->request));
	if (event->type == EVENT_connection_totals)
		return state_event_key(
			NOTE(connection_close,
			     .connection = EVENT_AS(connection_totals, event)->connection));
	return state_event_key(event);
}

void grouping_add(struct grouping *grouping, const struct event *event, struct outcome outcome)
{
	struct rule rule = rules[event_base(event)];

	if (event->type == EVENT_task_end)
		thread_end(grouping, event->task, outcome);
	if (!rule.step || grouping->passing >> rule.source & 1)
		return held_add(&grouping->held, NULL, event, HELD_PLAIN);
	/* The end of a request, a connection or a program may come in a task that is gone, or in
	 * none. */
	struct thread_groups none = { 0 };
	struct thread_groups *thread = rule.lane == LANE_KEYED
					       ? map_get(&grouping->threads, event->task) ?: &none
					       : thread_of(grouping, event->task);
	const u64 tree = rule.lane == LANE_CALL && rule.step == STEP_MEMBER &&
					 event_base(event) != EVENT_root_args
				 ? tree_locate(thread, event, &rule.step)
				 : 0;

	/* Where an interrupt has no tree, what probes cost there goes with the interrupted call. */
	if (tree && event->type == EVENT_probe_cost && !map_get(&grouping->others, tree))
		rule.step = STEP_WHOLE;
	if (rule.step == STEP_WHOLE)
		whole_add(grouping, thread, rule.source, event, outcome);
	else if (tree || rule.lane == LANE_KEYED)
		keyed_follow(grouping, thread, rule, tree ?: pair_key(event), event, outcome);
	else if (rule.lane == LANE_STATE && rule.step == STEP_OPEN)
		state_follow(grouping, thread, event, outcome);
	else
		lane_follow(grouping, thread, rule, event, outcome);
}

void grouping_enclose(struct grouping *grouping, const struct event *moment,
		      const struct event_info *info)
{
	struct thread_groups *thread = thread_of(grouping, moment->task);
	struct group *around = enclosing(thread), *state = thread->lanes[LANE_STATE];
	/* One that has waited too long may be a BEGIN whose END will never come. */
	struct group *group =
		group_open(moment, around && !around->is_forced ? around : NULL, true);

	vec_push(&thread->enclosures, (struct enclosure_group){ info, group });
	held_add(&grouping->held, group, MAKE_EVENT(task_end, moment->time_ns, moment->cpu, 0),
		 HELD_PLACE);
	if (!state || state->verdict != VERDICT_DROP)
		return;
	/* The switch that began the thread's running is gone. */
	lane_close(grouping, thread, LANE_STATE, false);
	state_follow(grouping, thread,
		     MAKE_EVENT(thread_found, moment->time_ns, moment->cpu, moment->task,
				.state = THREAD_RUNNING, .thread_cpu = moment->cpu),
		     (struct outcome){ 0 });
}

static bool is_among(const struct map *matched, const struct group *group, u64 start_ns)
{
	return group &&
	       map_get(matched, open_span_key(group->task, MAX(group->opened_ns, start_ns)));
}

void grouping_finish(struct grouping *grouping, const struct map *matched, u64 start_ns)
{
	map_each(&grouping->threads, slot) {
		struct thread_groups *thread = slot->value;

		for (enum lane lane = 0; lane < LANE_COUNT; lane++)
			lane_close(grouping, thread, lane,
				   is_among(matched, thread->lanes[lane], start_ns));
		thread_free(grouping, thread);
	}
	map_each(&grouping->others, slot)
		group_close(&grouping->held, slot->value, is_among(matched, slot->value, start_ns));
	map_release(&grouping->threads);
	map_release(&grouping->others);
	held_advance(&grouping->held, UINT64_MAX);
}
