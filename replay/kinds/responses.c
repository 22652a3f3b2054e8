// SPDX-License-Identifier: GPL-2.0-or-later
/* Requests on sockets, until their replies begin. A server's starts when the request arrived. */
#include "replay/keyed_spans.h"

struct exchange {
	struct keyed_span keyed;
	u64 role, request_bytes;
	struct text *peer;
	bool ended;
};

static const struct exchange *exchange_of(const struct span *span)
{
	return CONTAINER_OF(span, const struct exchange, keyed.span);
}

static struct value get_role(const struct span *span)
{
	return span_word(span, exchange_of(span)->role == ROLE_SERVER ? "server" : "client");
}

static struct value get_peer(const struct span *span)
{
	return value_text(exchange_of(span)->peer);
}

static struct value get_bytes(const struct span *span)
{
	return value_if(exchange_of(span)->ended, FORM_SIZE, exchange_of(span)->request_bytes);
}

static const struct span_class response_class = {
	.kind = KIND_OF(response),
	.get = { [FIELD_role] = get_role, [FIELD_peer] = get_peer, [FIELD_bytes] = get_bytes },
};

static void exchange_release(struct keyed_span *span)
{
	name_drop(exchange_of(&span->span)->peer);
}

static void on_request(void *self, struct task *task, const struct event *event)
{
	const struct event_request *request = EVENT_AS(request, event);
	struct exchange *exchange = keyed_span_begin(self, &response_class, sizeof(*exchange), task,
						     event, request->exchange);

	if (!exchange)
		return;
	exchange->role = request->role;
	exchange->peer = name_hold(request->peer);
	exchange->keyed.span.start_ns -= MIN(request->elapsed_ns, event->time_ns);
	exchange->keyed.span.name = name_hold(request->service);
	span_detach(&exchange->keyed.span);
}

static const char *doubt_of(u64 flags)
{
	if (flags & REPLY_MISSING)
		return "Requests whose connection ended without a reply, which are partial";
	if (flags & REPLY_OVERLAPS)
		return "Requests that could not be paired with a reply because more had already come, as in a pipeline, which are partial";
	if (flags & REPLY_TO_PARTS)
		return "Requests that were sent in parts, each of which may be a pipelined request of its own";
	return NULL;
}

static void on_reply(void *self, struct task *task UNUSED, const struct event *event)
{
	struct keyed_spans *exchanges = self;
	struct replay *replay = stage_replay(self);
	const struct event_reply *reply = EVENT_AS(reply, event);
	struct exchange *exchange = map_get(&exchanges->open, reply->exchange);

	if (!exchange)
		return;
	if (doubt_of(reply->flags) && event->time_ns > replay->floor_ns &&
	    replay_delivers(replay, KIND_OF(response)))
		replay_tally(replay, doubt_of(reply->flags), 1);
	exchange->ended = true;
	exchange->request_bytes = reply->request_bytes;
	exchange->keyed.span.partial |= (reply->flags & (REPLY_MISSING | REPLY_OVERLAPS)) != 0;
	keyed_span_end(exchanges, &exchange->keyed, event->time_ns);
}

const struct replay_module responses_module = {
	.kinds = { MAKES(response) },
	.state_bytes = sizeof(struct keyed_spans),
	.on = { [EVENT_request] = on_request, [EVENT_reply] = on_reply },
	.cut = keyed_spans_cut,
	.peek = keyed_spans_peek,
	.release_keyed = exchange_release,
};
