// SPDX-License-Identifier: GPL-2.0-or-later
/* The lives of TCP connections. One that has not closed has the last totals that were recorded. */
#include "replay/keyed_spans.h"

struct connection {
	struct keyed_span keyed;
	u64 role;
	struct text *peer;
	struct event_connection_totals totals; /* its type is 0 until there are some */
};

static const struct connection *connection_of(const struct span *span)
{
	return CONTAINER_OF(span, const struct connection, keyed.span);
}

static struct value get_field(const struct span *span, enum field field)
{
	const struct connection *connection = connection_of(span);
	const struct event_connection_totals *totals = &connection->totals;
	const bool has_totals = totals->head.type;

	switch (field) {
	case FIELD_role:
		return span_word(span, connection->role == ROLE_SERVER ? "server" : "client");
	case FIELD_peer:
		return value_text(connection->peer);
	case FIELD_sent:
		return value_if(has_totals, FORM_SIZE, totals->sent_bytes);
	case FIELD_received:
		return value_if(has_totals, FORM_SIZE, totals->received_bytes);
	case FIELD_resent:
		return value_if(has_totals, FORM_SIZE, totals->resent_bytes);
	case FIELD_retransmits:
		return value_if(has_totals, FORM_INT, totals->retransmits);
	case FIELD_rtt:
		return value_if(totals->rtt_ns, FORM_TIME, totals->rtt_ns);
	case FIELD_errno:
		return value_if(totals->head.type == EVENT_connection_close, FORM_ERRNO,
				totals->error);
	default:
		return NO_VALUE;
	}
}

static const struct span_class connection_class = { .kind = KIND_OF(connection),
						    .get_other = get_field };

static void connection_release(struct keyed_span *span)
{
	name_drop(connection_of(&span->span)->peer);
}

static void on_open(void *self, struct task *task, const struct event *event)
{
	const struct event_connection_open *open = EVENT_AS(connection_open, event);
	struct connection *connection = keyed_span_begin(
		self, &connection_class, sizeof(*connection), task, event, open->connection);

	if (!connection)
		return;

	struct span *span = &connection->keyed.span;

	connection->role = open->role;
	connection->peer = name_hold(open->peer);
	span->start_ns -= MIN(open->elapsed_ns, event->time_ns);
	span->partial = open->under_way;
	span->name = name_hold(open->service);
	span_detach(span);
}

/* Both events have the same fields. */
static void on_totals(void *self, struct task *task UNUSED, const struct event *event)
{
	const struct event_connection_totals *totals = EVENT_AS(connection_totals, event);
	struct connection *connection =
		map_get(&((struct keyed_spans *)self)->open, totals->connection);

	if (!connection)
		return;
	connection->totals = *totals;
	if (event->type == EVENT_connection_close)
		keyed_span_end(self, &connection->keyed, event->time_ns);
}

const struct replay_module connections_module = {
	.kinds = { MAKES(connection) },
	.state_bytes = sizeof(struct keyed_spans),
	.on = { [EVENT_connection_open] = on_open,
		[EVENT_connection_totals] = on_totals,
		[EVENT_connection_close] = on_totals },
	.cut = keyed_spans_cut,
	.peek = keyed_spans_peek,
	.release_keyed = connection_release,
};
