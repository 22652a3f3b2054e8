// SPDX-License-Identifier: GPL-2.0-or-later
/* Interrupt handlers, for the source `kwork`, and while they take time from a measured call. */
#include "bpf/lib/call_stack.h"
#include "bpf/lib/kwork.h"

#define HANDLER_NAME_BYTES 64
#define SOFTIRQ_NAME_BYTES 16
#define HANDLER_SOURCE (SOURCE_ON(kwork) ? SOURCE_kwork : SOURCE_calls)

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

/* Whether `kwork` wants it. If so, the capture now has the interrupted task. */
static __always_inline bool handler_admit(struct task_state *state, enum context context)
{
	if (!SOURCE_ON(kwork) ||
	    !task_keeps(state, context == CONTEXT_IRQ ? KIND_irq : KIND_softirq))
		return false;
	task_key(state);
	return true;
}

/* A CPU's idle task may not have been met yet. Unlike task_of(), this costs little to verify. */
static __always_inline struct task_state *task_interrupted(void)
{
	u64 address = bpf_get_current_task();
	struct task_state *state = task_find(address);

	if (state || !SOURCE_ON(kwork) || BPF_CORE_READ((struct task_struct *)address, pid))
		return state;
	task_meet(address);
	return task_find(address);
}

static __always_inline struct open_handler *handler_of(struct ring *ring, struct task_state *state,
						       enum context context)
{
	if (context != CONTEXT_SOFTIRQ || !SOFTIRQS_ARE_PREEMPTIBLE || !state)
		return &ring->cpu.handlers[context];
	/* Or clang adds the offset before the test for NULL, which the verifier refuses. */
	OPAQUE(state);
	return &state->softirq;
}

static __always_inline int handler_enter(enum context context, const char *name, u64 raised_ns)
{
	struct task_state *state = task_interrupted();
	struct ring *ring = ring_here();
	struct record record;

	if (!ring)
		return 0;
	struct open_handler *open = handler_of(ring, state, context);

	/* The handlers of a chained controller nest, and only the outermost is recorded. */
	if (open->recorded && context == CONTEXT_IRQ) {
		open->nested++;
		return 0;
	}
	if (open->recorded)
		count_unmatched(HANDLER_SOURCE, 1);
	open->recorded = false;
	if (!interrupts_a_call(ring, state, context))
		ring->calls.interrupts_owe_ns[context == CONTEXT_IRQ] = 0;
	if (!handler_admit(state, context) && !interrupts_a_call(ring, state, context))
		return 0;
	struct event_interrupt_enter *event =
		record_reserve(&record, ring, HANDLER_SOURCE, EVENT_interrupt_enter,
			       state ? state->key : 0, sizeof(*event), HANDLER_NAME_BYTES);

	if (!event)
		return 0;
	open->recorded = true;
	event->serial = SERIAL_OF(++open->count);
	event->context = context;
	event->delay_ns = delay_until(&event->head, raised_ns);
	event->name = record_add_string(&record, name, HANDLER_NAME_BYTES);
	record_close(&record);
	return 0;
}

/* Probes fire in a handler too, where they are ignored. */
static __always_inline void owed_cost_record(struct ring *ring, const struct task_state *state,
					     enum context context)
{
	u32 *owed_ns = &ring->calls.interrupts_owe_ns[context == CONTEXT_IRQ];

	if (*owed_ns && interrupts_a_call(ring, state, context))
		probe_cost_record(ring, state, context,
				  *owed_ns + ring->calls.costs[BACKEND_MULTI].event_ns);
	*owed_ns = 0;
}

static __always_inline int handler_exit(enum context context, bool declined)
{
	struct ring *ring = ring_here();
	struct record record;

	if (!ring)
		return 0;
	if (!SOFTIRQS_ARE_PREEMPTIBLE && !ring->cpu.handlers[context].recorded) {
		ring->calls.interrupts_owe_ns[context == CONTEXT_IRQ] = 0;
		return 0;
	}
	struct task_state *state = task_find(bpf_get_current_task());
	struct open_handler *open = handler_of(ring, state, context);

	if (!open->recorded)
		return 0;
	if (open->nested) {
		open->nested--;
		return 0;
	}
	open->recorded = false;
	if (SOURCE_ON(calls))
		owed_cost_record(ring, state, context);
	struct event_interrupt_exit *event =
		record_reserve(&record, ring, HANDLER_SOURCE, EVENT_interrupt_exit,
			       state ? state->key : 0, sizeof(*event), 0);

	if (!event)
		return 0;
	event->context = context;
	event->declined = declined;
	event->serial = SERIAL_OF(open->count);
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
	return handler_enter(CONTEXT_IRQ, ((struct irqaction *)ctx[1])->name, 0);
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

	return handler_enter(CONTEXT_SOFTIRQ, softirq_names[vector < last ? vector : last],
			     softirq_take_raise(vector));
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
		return handler_enter(CONTEXT_IRQ, label, 0); \
	}

VECTOR(local_timer)
VECTOR(reschedule)
VECTOR(call_function)
VECTOR(call_function_single)
VECTOR(irq_work)
