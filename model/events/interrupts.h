// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Interrupt handlers. The event's task is the interrupted one. They nest on a CPU: a hard
 * interrupt can arrive inside a softirq. The source `calls` records those inside measured calls.
 */
#pragma once

/* `context` is CONTEXT_SOFTIRQ or CONTEXT_IRQ. `name` is the handler's: "virtio0", "TIMER". */
#define FIELDS_INTERRUPT_ENTER(FIELD) FIELD(UINT, context, PUBLIC) FIELD(TEXT, name, PUBLIC)

/* `declined` is set where a handler on a shared line found that the interrupt was not its own. */
#define FIELDS_INTERRUPT_EXIT(FIELD) FIELD(UINT, context, PUBLIC) FIELD(UINT, declined, PUBLIC)

#define EVENTS_INTERRUPTS(EVENT) \
	EVENT(interrupt_enter, FIELDS_INTERRUPT_ENTER, PASSING) \
	EVENT(interrupt_exit, FIELDS_INTERRUPT_EXIT, PASSING)
