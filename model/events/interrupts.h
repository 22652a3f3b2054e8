// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Interrupt handlers. The event's task is the interrupted one. They nest on a CPU: a hard
 * interrupt can arrive inside a softirq. The source `calls` records those inside measured calls,
 * and `kwork` all of them, with work items. The two events of a pair have the same `serial`.
 */
#pragma once

/*
 * `context` is CONTEXT_SOFTIRQ or CONTEXT_IRQ. `name` is the handler's: "virtio0", "TIMER".
 * `delay_ns` is the time since a softirq was first raised, or 0 if unknown.
 */
#define FIELDS_INTERRUPT_ENTER(FIELD) \
	FIELD(UINT, context, PUBLIC) \
	FIELD(TEXT, name, PUBLIC) FIELD(UINT, delay_ns, PUBLIC) FIELD_SERIAL(FIELD)

/* `declined` is set where a handler on a shared line found that the interrupt was not its own. */
#define FIELDS_INTERRUPT_EXIT(FIELD) \
	FIELD(UINT, context, PUBLIC) FIELD(UINT, declined, PUBLIC) FIELD_SERIAL(FIELD)

/* A worker starts an item, named after its function, `delay_ns` after it was queued. */
#define FIELDS_WORK_BEGIN(FIELD) \
	FIELD(TEXT, name, PUBLIC) FIELD(UINT, delay_ns, PUBLIC) FIELD_SERIAL(FIELD)

#define EVENTS_INTERRUPTS(EVENT) \
	EVENT(work_begin, FIELDS_WORK_BEGIN, SETS(work, PER_TASK)) \
	EVENT(work_end, FIELD_SERIAL, ENDS(work, PER_TASK)) \
	EVENT(interrupt_enter, FIELDS_INTERRUPT_ENTER, SETS(interrupt, PER_CPU | 1)) \
	EVENT(interrupt_exit, FIELDS_INTERRUPT_EXIT, ENDS(interrupt, PER_CPU | 1))
