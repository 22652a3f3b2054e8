// SPDX-License-Identifier: GPL-2.0-or-later
/* Interrupt handlers, which nest on a CPU. Time in a nested one is counted once, as its own. */
#include "replay/modules.h"

struct handlers {
	struct span softirq, irq;
	u64 softirq_delay_ns, changed_ns;
	u64 serials[2]; /* by whether it is the softirq */
};

struct interrupts {
	struct stage stage;
	VEC(struct handlers) cpus;
};

static struct value get_delay(const struct span *span)
{
	u64 delay_ns = CONTAINER_OF(span, const struct handlers, softirq)->softirq_delay_ns;

	return value_if(delay_ns, FORM_TIME, delay_ns);
}

static const struct span_class softirq_class = {
	.kind = KIND_OF(softirq),
	.get = { [FIELD_delay] = get_delay, [FIELD_counted] = span_counted },
};
static const struct span_class irq_class = { .kind = KIND_OF(irq) };

static struct handlers *handlers_of(struct interrupts *interrupts, u16 cpu)
{
	vec_extend(&interrupts->cpus, cpu + 1U);
	return &interrupts->cpus.items[cpu];
}

static void interruption_publish(struct replay *replay, const struct handlers *handlers, u16 cpu)
{
	const struct span *inner =
		span_is_open(&handlers->irq) ? &handlers->irq : &handlers->softirq;

	vec_extend(&replay->interruptions, cpu + 1U);
	replay->interruptions.items[cpu] =
		(struct interruption){ span_is_open(inner) ? inner->id : 0, inner->name };
}

/* On PREEMPT_RT a softirq can be preempted, and the CPU then runs another task. */
static bool softirq_is_running(const struct handlers *handlers, const struct task *task)
{
	return span_is_open(&handlers->softirq) && handlers->softirq.task == task->key;
}

/* As the hard interrupt ends. */
static void nested_time_note(const struct replay *replay, struct handlers *handlers)
{
	if (span_is_open(&handlers->irq) && span_is_open(&handlers->softirq) &&
	    handlers->softirq.task == handlers->irq.task)
		handlers->softirq.shared_ns +=
			replay_seen_ns(replay, handlers->irq.start_ns, replay->now_ns);
}

static void on_enter(void *self, struct task *task, const struct event *event)
{
	struct replay *replay = stage_replay(self);
	const struct event_interrupt_enter *enter = EVENT_AS(interrupt_enter, event);
	struct handlers *handlers = handlers_of(self, event->cpu);
	bool soft = enter->context == CONTEXT_SOFTIRQ;
	struct span *span = soft ? &handlers->softirq : &handlers->irq;

	/* After a gap, events of this CPU may have come since. */
	if (replay->carried && event->time_ns < handlers->changed_ns)
		return;
	handlers->changed_ns = event->time_ns;
	replay_abandon_span(replay, &handlers->irq);
	replay_abandon_span(replay, span);
	replay_begin_span(replay, span, soft ? &softirq_class : &irq_class, task, event, 0);
	span->name = name_hold(enter->name);
	handlers->serials[soft] = enter->serial;
	if (soft)
		handlers->softirq_delay_ns = enter->delay_ns;
	if (!soft && softirq_is_running(handlers, task))
		span->parent = handlers->softirq.id;
	interruption_publish(replay, handlers, event->cpu);
}

static void on_exit_event(void *self, struct task *task, const struct event *event)
{
	struct replay *replay = stage_replay(self);
	const struct event_interrupt_exit *exit = EVENT_AS(interrupt_exit, event);
	struct handlers *handlers = handlers_of(self, event->cpu);
	bool soft = exit->context == CONTEXT_SOFTIRQ;
	struct span *span = soft ? &handlers->softirq : &handlers->irq;

	handlers->changed_ns = event->time_ns;
	if (soft)
		replay_abandon_span(replay, &handlers->irq);
	if (span->task != task->key || !serial_follows(handlers->serials[soft], exit->serial, 0))
		replay_abandon_span(replay, span);
	if (exit->declined) {
		span_release(span);
	} else if (span_is_open(span)) {
		if (!soft)
			nested_time_note(replay, handlers);
		replay_end_span(replay, span, event->time_ns);
	}
	interruption_publish(replay, handlers, event->cpu);
}

static void interrupts_cut(void *self)
{
	struct interrupts *interrupts = self;
	struct replay *replay = stage_replay(self);

	vec_each(&interrupts->cpus, handlers) {
		nested_time_note(replay, handlers);
		replay_cut_span(replay, &handlers->irq);
		replay_cut_span(replay, &handlers->softirq);
	}
	vec_release(&interrupts->cpus);
	replay->interruptions.count = 0;
}

const struct replay_module interrupts_module = {
	.kinds = { MAKES(irq), MAKES(softirq) },
	.resumes = true,
	.fields = FIELD_SET(HAS(waker)),
	.state_bytes = sizeof(struct interrupts),
	.on = { [EVENT_interrupt_enter] = on_enter, [EVENT_interrupt_exit] = on_exit_event },
	.cut_first = interrupts_cut,
};
