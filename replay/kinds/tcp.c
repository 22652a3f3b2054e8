// SPDX-License-Identifier: GPL-2.0-or-later
/* TCP connects, from the first SYN to the outcome. */
#include <inttypes.h>

#include "replay/modules.h"

struct attempt {
	struct span span;
	u64 connection, port, error;
	struct text *from, *to;
	bool ended;
};

struct attempts {
	struct stage stage;
	struct map open; /* by connection */
};

static const struct attempt *attempt_of(const struct span *span)
{
	return CONTAINER_OF(span, const struct attempt, span);
}

static struct value get_name(const struct span *span)
{
	const struct attempt *attempt = attempt_of(span);
	const char *host = attempt->to ? attempt->to->bytes : "";
	AUTO_FREE char *name =
		xasprintf(strchr(host, ':') ? "[%s]:%" PRIu64 : "%s:%" PRIu64, host, attempt->port);

	return span_text(span, name, strlen(name));
}

static struct value get_saddr(const struct span *span)
{
	return value_text(attempt_of(span)->from);
}

static struct value get_daddr(const struct span *span)
{
	return value_text(attempt_of(span)->to);
}

static struct value get_dport(const struct span *span)
{
	return value_of(FORM_INT, attempt_of(span)->port);
}

static struct value get_errno(const struct span *span)
{
	return value_if(attempt_of(span)->ended, FORM_ERRNO, attempt_of(span)->error);
}

static const struct span_class tcp_class = {
	.kind = KIND_OF(tcp),
	.get = { [FIELD_name] = get_name,
		 [FIELD_saddr] = get_saddr,
		 [FIELD_daddr] = get_daddr,
		 [FIELD_dport] = get_dport,
		 [FIELD_errno] = get_errno },
};

static void attempt_end(struct attempts *attempts, struct attempt *attempt, u64 end_ns)
{
	map_remove(&attempts->open, attempt->connection, attempt);
	replay_end_span(attempts->stage.replay, &attempt->span, end_ns);
	name_drop(attempt->from);
	name_drop(attempt->to);
	free(attempt);
}

static void on_connect(void *self, struct task *task, const struct event *event)
{
	struct attempts *attempts = self;
	const struct event_tcp_connect *start = EVENT_AS(tcp_connect, event);

	if (map_get(&attempts->open, start->connection))
		return;
	struct attempt *attempt = xmalloc(sizeof(*attempt));

	*attempt = (struct attempt){ .connection = start->connection,
				     .port = start->dport,
				     .from = name_hold(start->saddr),
				     .to = name_hold(start->daddr) };
	replay_begin_span(stage_replay(self), &attempt->span, &tcp_class, task, event, 0);
	attempt->span.stack = name_hold(start->stack);
	map_add(&attempts->open, start->connection, attempt);
}

static void on_outcome(void *self, struct task *task UNUSED, const struct event *event)
{
	struct attempts *attempts = self;
	const struct event_tcp_outcome *outcome = EVENT_AS(tcp_outcome, event);
	struct attempt *attempt = map_get(&attempts->open, outcome->connection);

	if (!attempt)
		return;
	attempt->ended = true;
	attempt->error = outcome->error;
	attempt_end(attempts, attempt, event->time_ns);
}

static int attempt_order(const void *a, const void *b)
{
	return COMPARE((*(struct attempt *const *)a)->connection,
		       (*(struct attempt *const *)b)->connection);
}

static void attempts_cut(void *self)
{
	struct attempts *attempts = self;
	AUTO_VEC VEC(struct attempt *) open = { 0 };

	map_each(&attempts->open, slot)
		vec_push(&open, slot->value);
	vec_sort(&open, attempt_order);
	vec_each(&open, attempt) {
		(*attempt)->span.partial = true;
		attempt_end(attempts, *attempt, attempts->stage.replay->now_ns);
	}
	map_release(&attempts->open);
}

const struct replay_module tcp_module = {
	.kinds = { MAKES(tcp) },
	.state_bytes = sizeof(struct attempts),
	.on = { [EVENT_tcp_connect] = on_connect, [EVENT_tcp_outcome] = on_outcome },
	.cut = attempts_cut,
};
