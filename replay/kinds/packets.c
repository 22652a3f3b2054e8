// SPDX-License-Identifier: GPL-2.0-or-later
/* Retransmits, drops and overflows of accept queues. Each is one event, and has that event's
 * fields. */
#include "replay/module.h"

struct packet {
	struct span span;
	const struct event *event;
};

static const struct event *event_of(const struct span *span)
{
	return CONTAINER_OF(span, const struct packet, span)->event;
}

static struct value retransmit_get(const struct span *span, enum field field)
{
	static const char *const reasons[] = { "timeout", "fast", "probe", "syn", "synack" };
	const struct event_retransmit *resent = EVENT_AS(retransmit, event_of(span));

	switch (field) {
	case FIELD_reason:
		return span_word(span, resent->cause < ARRAY_SIZE(reasons) ? reasons[resent->cause]
									   : "other");
	case FIELD_role:
		return span_word(span, resent->role == ROLE_SERVER ? "server" : "client");
	case FIELD_peer:
		return value_text(resent->peer);
	case FIELD_bytes:
		return value_of(FORM_SIZE, resent->bytes);
	case FIELD_delay:
		return value_if(resent->delay_ns, FORM_TIME, resent->delay_ns);
	default:
		return NO_VALUE;
	}
}

static struct value drop_get(const struct span *span, enum field field)
{
	const struct event_packet_drop *drop = EVENT_AS(packet_drop, event_of(span));

	switch (field) {
	case FIELD_reason:
		return value_text(drop->reason);
	case FIELD_saddr:
		return value_text(drop->saddr);
	case FIELD_daddr:
		return value_text(drop->daddr);
	case FIELD_dport:
		return value_if(drop->dport, FORM_INT, drop->dport);
	case FIELD_bytes:
		return value_of(FORM_SIZE, drop->bytes);
	default:
		return NO_VALUE;
	}
}

static struct value drop_function(const struct span *span)
{
	return value_text(EVENT_AS(packet_drop, event_of(span))->place);
}

static struct value overflow_get(const struct span *span, enum field field)
{
	const struct event_accept_overflow *overflow = EVENT_AS(accept_overflow, event_of(span));

	return value_if(field == FIELD_refused || field == FIELD_backlog, FORM_INT,
			field == FIELD_refused ? overflow->refused : overflow->backlog);
}

/* What its owner is doing meanwhile has nothing to do with it. */
static void packet_deliver(void *self, const struct span_class *class, struct task *task,
			   const struct event *event, struct text *name, struct stack *stack)
{
	struct packet packet = { .event = event };

	replay_begin_span(stage_replay(self), &packet.span, class, task, event, 0);
	span_detach(&packet.span);
	packet.span.name = name_hold(name);
	packet.span.stack = name_hold(stack);
	replay_end_span(stage_replay(self), &packet.span, event->time_ns);
}

static void on_retransmit(void *self, struct task *task, const struct event *event)
{
	static const struct span_class class = { .kind = KIND_OF(retransmit),
						 .get_other = retransmit_get };

	packet_deliver(self, &class, task, event, EVENT_AS(retransmit, event)->service, NULL);
}

static void on_drop(void *self, struct task *task, const struct event *event)
{
	static const struct span_class class = { .kind = KIND_OF(drop),
						 .get = { [FIELD_function] = drop_function },
						 .get_other = drop_get };
	const struct event_packet_drop *drop = EVENT_AS(packet_drop, event);

	packet_deliver(self, &class, task, event, drop->reason, drop->stack);
}

static void on_overflow(void *self, struct task *task, const struct event *event)
{
	static const struct span_class class = { .kind = KIND_OF(overflow),
						 .get_other = overflow_get };

	packet_deliver(self, &class, task, event, EVENT_AS(accept_overflow, event)->service, NULL);
}

const struct replay_module packets_module = {
	.kinds = { MAKES(retransmit), MAKES(drop), MAKES(overflow) },
	.on = { [EVENT_retransmit] = on_retransmit,
		[EVENT_packet_drop] = on_drop,
		[EVENT_accept_overflow] = on_overflow },
};
