// SPDX-License-Identifier: GPL-2.0-or-later
/* Requests on sockets, until their replies begin. A server's starts when the request arrived. */
#include "replay/modules.h"

struct exchange {
	struct span span;
	u64 key, role, request_bytes;
	struct text *peer;
	bool ended;
};

struct exchanges {
	struct stage stage;
	struct map open;
};

static const struct exchange *exchange_of(const struct span *span)
{
	return CONTAINER_OF(span, const struct exchange, span);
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

static void exchange_end(struct exchanges *exchanges, struct exchange *exchange, u64 end_ns)
{
	map_remove(&exchanges->open, exchange->key, exchange);
	replay_end_span(exchanges->stage.replay, &exchange->span, end_ns);
	name_drop(exchange->peer);
	free(exchange);
}

static void on_request(void *self, struct task *task, const struct event *event)
{
	struct exchanges *exchanges = self;
	const struct event_request *request = EVENT_AS(request, event);

	if (map_get(&exchanges->open, request->exchange))
		return;

	struct exchange *exchange = xmalloc(sizeof(*exchange));

	*exchange = (struct exchange){ .key = request->exchange,
				       .role = request->role,
				       .peer = name_hold(request->peer) };
	replay_begin_span(stage_replay(self), &exchange->span, &response_class, task, event,
			  request->exchange);
	exchange->span.start_ns -= MIN(request->elapsed_ns, event->time_ns);
	exchange->span.name = name_hold(request->service);
	/* It outlasts the system call that began it. */
	exchange->span.parent = 0;
	name_assign(&exchange->span.syscall, NULL);
	name_assign(&exchange->span.path, NULL);
	map_add(&exchanges->open, exchange->key, exchange);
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
	struct exchanges *exchanges = self;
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
	exchange->span.partial |= (reply->flags & (REPLY_MISSING | REPLY_OVERLAPS)) != 0;
	exchange_end(exchanges, exchange, event->time_ns);
}

static int exchange_order(const void *a, const void *b)
{
	return COMPARE((*(struct exchange *const *)a)->key, (*(struct exchange *const *)b)->key);
}

static void exchanges_cut(void *self)
{
	struct exchanges *exchanges = self;
	AUTO_VEC VEC(struct exchange *) open = { 0 };

	map_each(&exchanges->open, slot)
		vec_push(&open, slot->value);
	vec_sort(&open, exchange_order);
	vec_each(&open, exchange) {
		(*exchange)->span.partial = true;
		exchange_end(exchanges, *exchange, exchanges->stage.replay->now_ns);
	}
	map_release(&exchanges->open);
}

const struct replay_module responses_module = {
	.kinds = { MAKES(response) },
	.state_bytes = sizeof(struct exchanges),
	.on = { [EVENT_request] = on_request, [EVENT_reply] = on_reply },
	.cut = exchanges_cut,
};
