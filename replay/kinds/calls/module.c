// SPDX-License-Identifier: GPL-2.0-or-later
/* The replay module for calls: it finds each event's stack, and charges calls with their waits. */
#include "replay/kinds/calls/call_stack.h"
#include "replay/modules.h"

struct cpu_stacks {
	struct call_stack by_context[CONTEXT_COUNT]; /* that of CONTEXT_TASK is the idle task's */
	u64 irq_ended_ns;
};

struct goroutine {
	u64 key;
	struct call_stack stack;
};

struct calls {
	struct stage stage;
	struct call_stacks stacks;
	VEC(struct cpu_stacks *) cpus;
	struct map goroutines; /* of those with open calls, by key */
};

static struct call_stack *cpu_stack(struct calls *calls, u16 cpu, u64 context)
{
	vec_extend(&calls->cpus, cpu + 1U);
	if (!calls->cpus.items[cpu])
		calls->cpus.items[cpu] = xcalloc(1, sizeof(struct cpu_stacks));
	return &calls->cpus.items[cpu]->by_context[context];
}

static bool is_thread(const struct task *task, u64 context)
{
	return context == CONTEXT_TASK && task->key && !(task->who->flags & TASK_IDLE);
}

static struct call_stack *call_stack_of(struct calls *calls, struct task *task, u16 cpu,
					u64 context)
{
	return LIKELY(is_thread(task, context)) ? task_state(calls, task)
						: cpu_stack(calls, cpu, context);
}

static void enclosure_publish(struct task *task, const struct call_stack *stack)
{
	const struct open_call *inner = stack->open.count ? &vec_last(&stack->open) : NULL;

	task->call =
		inner ? (struct enclosure){ inner->id, inner->start_ns } : (struct enclosure){ 0 };
}

static void on_enter(void *self, struct task *task, const struct event *event)
{
	struct calls *calls = self;
	const struct event_root_enter *entry = EVENT_AS(root_enter, event);
	struct call_stack *stack =
		call_stack_of(calls, task, event->cpu, CALL_CONTEXT(entry->level));

	if (UNLIKELY(calls->stage.replay->carried) && stack->last_ns > event->time_ns)
		return;
	/* Whatever was open before a root is no part of it. */
	if (calls->stacks.ids && !entry->level)
		task->call = (struct enclosure){ 0 };
	call_stack_enter(&calls->stacks, stack, task, entry,
			 event->type == EVENT_call_enter ? EVENT_AS(call_enter, event)->path
							 : PATH_UNCHECKED);
	if (calls->stacks.ids && is_thread(task, CALL_CONTEXT(entry->level)))
		enclosure_publish(task, stack);
}

/* An interrupt delays the thread's call, and a hard one delays a softirq's as well. */
static void interrupt_charge(struct calls *calls, struct task *task, u16 cpu, bool hard,
			     struct text *name, u64 duration_ns)
{
	u64 start_ns = calls->stage.replay->now_ns - duration_ns;
	struct step stall = { .key = { STEP_INTERRUPT, NULL, name },
			      .size = 1,
			      .count = 1,
			      .start_ns = start_ns,
			      .total_ns = duration_ns };

	for (u64 context = CONTEXT_TASK + 1; context < CONTEXT_COUNT; context++)
		if (hard == (context != CONTEXT_SOFTIRQ))
			stall.inside_ns += TAKE_LEAVING(cpu_stack(calls, cpu, context)->owed_ns, 0);
	struct call_stack *stack = call_stack_of(calls, task, cpu, CONTEXT_TASK);
	u64 *irq_ended_ns = &calls->cpus.items[cpu]->irq_ended_ns;

	/* A softirq runs either as an interrupt ends, or because the thread has raised it. */
	stall.by_chance = hard || (stack->last_ns < *irq_ended_ns && *irq_ended_ns <= start_ns);
	if (hard)
		*irq_ended_ns = start_ns + duration_ns;
	call_stack_charge(&calls->stacks, stack, stall, 0);
	if (hard)
		call_stack_charge(&calls->stacks, cpu_stack(calls, cpu, CONTEXT_SOFTIRQ), stall, 0);
}

static void on_exit_event(void *self, struct task *task, const struct event *event)
{
	struct calls *calls = self;
	const struct event_call_exit *exit = EVENT_AS(call_exit, event);
	u64 context = CALL_CONTEXT(exit->level);
	struct call_stack *stack = call_stack_of(calls, task, event->cpu, context);
	u64 outermost_ns = call_stack_exit(&calls->stacks, stack, task, exit);

	if (calls->stacks.ids && is_thread(task, context))
		enclosure_publish(task, stack);
	/* A root can run in an interrupt that has no events of its own. */
	if (UNLIKELY(context != CONTEXT_TASK) && outermost_ns &&
	    !replay_interruption(calls->stage.replay, event->cpu).id)
		interrupt_charge(calls, task, event->cpu, context != CONTEXT_SOFTIRQ,
				 probes_get(&calls->stacks.probes, exit->function)->function->name,
				 outermost_ns);
}

static void on_left(void *self, struct task *task, const struct event *event)
{
	struct calls *calls = self;
	struct call_stack *stack = call_stack_of(calls, task, event->cpu, CONTEXT_TASK);

	call_stack_leave(&calls->stacks, stack, task, EVENT_AS(call_left, event));
	if (calls->stacks.ids && is_thread(task, CONTEXT_TASK))
		enclosure_publish(task, stack);
}

static struct goroutine *goroutine_get(struct calls *calls, u64 key)
{
	struct goroutine *goroutine = map_get(&calls->goroutines, key);

	if (goroutine)
		return goroutine;
	calls->stage.replay->capture->has_goroutines = true;
	calls->stage.replay->capture->needs_past = true;
	goroutine = xmemdup(&(struct goroutine){ .key = key, .stack.of_goroutine = true },
			    sizeof(*goroutine));
	map_add(&calls->goroutines, key, goroutine);
	return goroutine;
}

static void goroutine_end(struct calls *calls, struct goroutine *goroutine)
{
	map_remove(&calls->goroutines, goroutine->key, goroutine);
	call_stack_cut(&calls->stacks, &goroutine->stack);
	free(goroutine);
}

static void on_goroutine_enter(void *self, struct task *task, const struct event *event)
{
	struct calls *calls = self;
	const struct event_goroutine_enter *entry = EVENT_AS(goroutine_enter, event);
	struct call_stack *stack = &goroutine_get(calls, entry->goroutine)->stack;

	if (!calls->stage.replay->carried || stack->last_ns <= event->time_ns)
		call_stack_enter(&calls->stacks, stack, task,
				 &(struct event_root_enter){ *event, entry->function, entry->level,
							     entry->serial },
				 PATH_UNCHECKED);
}

static void on_goroutine_exit(void *self, struct task *task, const struct event *event)
{
	struct calls *calls = self;
	const struct event_goroutine_exit *exit = EVENT_AS(goroutine_exit, event);
	struct goroutine *goroutine = goroutine_get(calls, exit->goroutine);

	if (exit->ending == ENDING_RETURN)
		call_stack_exit(&calls->stacks, &goroutine->stack, task,
				&(struct event_call_exit){ *event, exit->function, exit->level,
							   exit->serial, exit->ret });
	else
		call_stack_leave(&calls->stacks, &goroutine->stack, task,
				 &(struct event_call_left){ *event, exit->function, exit->level,
							    exit->serial, exit->ending });
	if (!goroutine->stack.open.count)
		goroutine_end(calls, goroutine);
}

static void on_span(void *self, const struct span *span)
{
	struct calls *calls = self;
	struct task *task = replay_find_task(calls->stage.replay, span->task);

	if (!task)
		return;
	if (span_is(span, PROPERTY_INTERRUPT))
		return interrupt_charge(calls, task, span->cpu, span->class->kind == KIND_OF(irq),
					span_field(span, FIELD_name).text, span_counted_ns(span));

	struct call_stack *stack = task_state(self, task);

	if (stack->open.count)
		call_stack_charge(&calls->stacks, stack, stall_step(span),
				  span_field(span, FIELD_request).bits);
}

static void on_function(void *self, struct task *task UNUSED, const struct event *event)
{
	probes_define(&((struct calls *)self)->stacks.probes, EVENT_AS(function, event));
}

static void on_calibration(void *self, struct task *task UNUSED, const struct event *event)
{
	probes_calibrate(&((struct calls *)self)->stacks.probes, EVENT_AS(calibration, event));
}

static void on_path(void *self, struct task *task UNUSED, const struct event *event)
{
	probes_define_path(&((struct calls *)self)->stacks.probes, EVENT_AS(call_path, event));
}

static void on_probing(void *self, struct task *task UNUSED, const struct event *event)
{
	probes_follow_stage(&((struct calls *)self)->stacks.probes, EVENT_AS(probing, event));
}

/* No exit comes for the calls that a burst left open. A segment may carry only the next burst. */
static void on_burst(void *self, struct task *none UNUSED, const struct event *event UNUSED)
{
	struct calls *calls = self;
	AUTO_VEC struct task_list tasks = replay_list_tasks(calls->stage.replay);

	vec_each(&tasks, task) {
		struct call_stack *stack = task_state(self, *task);

		call_stack_abandon(&calls->stacks, stack);
		if (calls->stacks.ids)
			enclosure_publish(*task, stack);
	}
	vec_each(&calls->cpus, cpu)
		for (size_t context = 0; *cpu && context < CONTEXT_COUNT; context++)
			call_stack_abandon(&calls->stacks, &(*cpu)->by_context[context]);
}

static void on_cost(void *self, struct task *task, const struct event *event)
{
	const struct event_probe_cost *cost = EVENT_AS(probe_cost, event);

	call_stack_add_cost(call_stack_of(self, task, event->cpu, cost->context % CONTEXT_COUNT),
			    cost->cost_ns, NULL);
}

/* NULL for a goroutine that has no open call. */
static struct call_stack *stack_entered(struct calls *calls, struct task *task, u16 cpu,
					u64 context, u64 goroutine_key)
{
	struct goroutine *goroutine = map_get(&calls->goroutines, goroutine_key);

	if (goroutine)
		return &goroutine->stack;
	return goroutine_key ? NULL : call_stack_of(calls, task, cpu, context % CONTEXT_COUNT);
}

static void on_root_stack(void *self, struct task *task, const struct event *event)
{
	const struct event_root_stack *taken = EVENT_AS(root_stack, event);
	struct call_stack *stack =
		stack_entered(self, task, event->cpu, taken->context, taken->goroutine);

	if (stack)
		call_stack_add_cost(stack, taken->cost_ns, taken->stack);
}

static void on_arguments(void *self, struct task *task, const struct event *event)
{
	const struct event_call_args *stated = EVENT_AS(call_args, event);
	struct call_stack *stack = stack_entered(self, task, event->cpu,
						 CALL_CONTEXT(stated->level), stated->goroutine);

	if (stack)
		call_stack_add_arguments(&((struct calls *)self)->stacks, stack, event);
}

static void calls_start(void *self)
{
	struct call_stacks *stacks = &((struct calls *)self)->stacks;
	struct replay *replay = stage_replay(self);

	functions_recount(&replay->tables->functions);
	stacks->probes.replay = replay;
	stacks->wanted = replay_makes(replay, KIND_OF(call));
	stacks->unfiltered = replay->request->every_call;
	stacks->trees = replay->request->trees;
	stacks->ids = replay->fields.has[FIELD_parent];
}

static void calls_cut_task(void *self, struct task *task)
{
	call_stack_cut(&((struct calls *)self)->stacks, task_state(self, task));
	task->call = (struct enclosure){ 0 };
}

static int goroutine_order(const void *a, const void *b)
{
	return COMPARE((*(struct goroutine *const *)a)->key, (*(struct goroutine *const *)b)->key);
}

static void goroutines_cut(struct calls *calls)
{
	AUTO_VEC VEC(struct goroutine *) open = { 0 };

	map_each(&calls->goroutines, slot)
		vec_push(&open, slot->value);
	vec_sort(&open, goroutine_order);
	vec_each(&open, goroutine)
		goroutine_end(calls, *goroutine);
	map_release(&calls->goroutines);
}

static void calls_cut(void *self)
{
	struct calls *calls = self;

	goroutines_cut(calls);
	vec_each(&calls->cpus, cpu) {
		for (size_t context = 0; *cpu && context < CONTEXT_COUNT; context++)
			call_stack_cut(&calls->stacks, &(*cpu)->by_context[context]);
		free(*cpu);
	}
	vec_release(&calls->cpus);
}

static void calls_finish(void *self)
{
	probes_finish(&((struct calls *)self)->stacks.probes);
}

const struct replay_module calls_module = {
	.kinds = { MAKES(call) },
	.resumes = true,
	.fields = FIELD_SET(HAS(parent)),
	.observes = STALL_PROPERTIES,
	.observes_fields = FIELD_SET(HAS(name), HAS(waker)),
	.state_bytes = sizeof(struct calls),
	.task_bytes = sizeof(struct call_stack),
	.on = { [EVENT_function] = on_function,
		[EVENT_calibration] = on_calibration,
		[EVENT_call_path] = on_path,
		[EVENT_probing] = on_probing,
		[EVENT_burst] = on_burst,
		[EVENT_probe_cost] = on_cost,
		[EVENT_root_stack] = on_root_stack,
		[EVENT_root_args] = on_arguments,
		[EVENT_call_args] = on_arguments,
		[EVENT_root_enter] = on_enter,
		[EVENT_call_enter] = on_enter,
		[EVENT_root_exit] = on_exit_event,
		[EVENT_call_exit] = on_exit_event,
		[EVENT_root_left] = on_left,
		[EVENT_call_left] = on_left,
		[EVENT_goroutine_enter] = on_goroutine_enter,
		[EVENT_goroutine_exit] = on_goroutine_exit },
	.start = calls_start,
	.observe = on_span,
	.cut_task = calls_cut_task,
	.cut = calls_cut,
	.finish = calls_finish,
};
