// SPDX-License-Identifier: GPL-2.0-or-later
/* Interrupt handlers, while they take time from a measured call. */
#include "bpf/task.h"

#define HANDLER_NAME_BYTES 64
#define SOFTIRQ_NAME_BYTES 16

struct irqaction {
	const char *name;
} CORE;

static const char softirq_names[][SOFTIRQ_NAME_BYTES] = {
	"HI",	   "TIMER", "NET_TX",  "NET_RX", "BLOCK", "IRQ_POLL",
	"TASKLET", "SCHED", "HRTIMER", "RCU",	 "other",
};

static __always_inline bool interrupts_a_call(struct ring *ring, const struct task_state *state,
					      enum context context)
{
	return (state && call_stack_is_recorded(&state->calls, &ring->calls)) ||
	       (context == CONTEXT_IRQ &&
		call_stack_is_recorded(&ring->calls.stacks[CONTEXT_SOFTIRQ], &ring->calls));
}

static __always_inline int handler_enter(enum context context, const char *name)
{
	struct task_state *state = task_find(bpf_get_current_task());
	struct ring *ring = ring_here();
	struct record record;

	/* The handlers of a chained controller nest, and only the outermost is recorded. */
	if (!ring || ring->calls.interrupt_open[context] & 1) {
		if (ring)
			ring->calls.interrupt_open[context] += 2;
		return 0;
	}
	if (!interrupts_a_call(ring, state, context))
		return 0;
	struct event_interrupt_enter *event = RECORD_OPEN_IN(
		ring, &record, calls, interrupt_enter, state ? state->key : 0, HANDLER_NAME_BYTES);

	if (!event)
		return 0;
	ring->calls.interrupt_open[context] = 1;
	event->context = context;
	event->name = record_add_string(&record, name, HANDLER_NAME_BYTES);
	record_close(&record);
	return 0;
}

static __always_inline int handler_exit(enum context context, bool declined)
{
	struct ring *ring = ring_here();
	struct record record;

	if (!ring || !ring->calls.interrupt_open[context])
		return 0;
	if (ring->calls.interrupt_open[context] > 1) {
		ring->calls.interrupt_open[context] -= 2;
		return 0;
	}
	ring->calls.interrupt_open[context] = 0;
	struct task_state *state = task_find(bpf_get_current_task());
	struct event_interrupt_exit *event =
		RECORD_OPEN_IN(ring, &record, calls, interrupt_exit, state ? state->key : 0, 0);

	if (!event)
		return 0;
	event->context = context;
	event->declined = declined;
	record_close(&record);
	return 0;
}

SEC("tp_btf/irq_handler_exit")
int krec_interrupts_irq_exit(u64 *ctx)
{
	return handler_exit(CONTEXT_IRQ, !(int)ctx[2]);
}

SEC("tp_btf/irq_handler_entry")
int krec_interrupts_irq(u64 *ctx)
{
	return handler_enter(CONTEXT_IRQ, ((struct irqaction *)ctx[1])->name);
}

SEC("tp_btf/softirq_exit")
int krec_interrupts_softirq_exit(void)
{
	return handler_exit(CONTEXT_SOFTIRQ, false);
}

SEC("tp_btf/softirq_entry")
int krec_interrupts_softirq(u64 *ctx)
{
	u64 last = sizeof(softirq_names) / SOFTIRQ_NAME_BYTES - 1, vector = (u32)ctx[0];

	return handler_enter(CONTEXT_SOFTIRQ, softirq_names[vector < last ? vector : last]);
}

/* On x86, the interrupts that come from no device have tracepoints of their own. */
#define VECTOR(name) \
	SEC("?tp_btf/" #name "_exit") \
	int krec_interrupts_##name##_exit(void) \
	{ \
		return handler_exit(CONTEXT_IRQ, false); \
	} \
	SEC("?tp_btf/" #name "_entry") \
	int krec_interrupts_##name(void) \
	{ \
		static const char label[] = #name; \
		return handler_enter(CONTEXT_IRQ, label); \
	}

VECTOR(local_timer)
VECTOR(reschedule)
VECTOR(call_function)
VECTOR(call_function_single)
VECTOR(irq_work)
