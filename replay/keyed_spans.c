// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/keyed_spans.h"

#define OPEN_MAX (1U << 20)

void *keyed_span_begin(struct keyed_spans *spans, const struct span_class *class, size_t size_bytes,
		       struct task *task, const struct event *event, u64 key)
{
	if (map_get(&spans->open, key))
		return NULL;
	if (spans->open.count >= OPEN_MAX) {
		replay_tally(spans->stage.replay,
			     "Spans left out because there were too many at once", 1);
		return NULL;
	}

	struct keyed_span *span = xcalloc(1, size_bytes);

	span->key = key;
	replay_begin_span(spans->stage.replay, &span->span, class, task, event, key);
	map_add(&spans->open, key, span);
	return span;
}

void keyed_span_free(struct keyed_spans *spans, struct keyed_span *span)
{
	map_remove(&spans->open, span->key, span);
	span_release(&span->span);
	spans->stage.module->release_keyed(span);
	free(span);
}

void keyed_span_end(struct keyed_spans *spans, struct keyed_span *span, u64 end_ns)
{
	replay_end_span(spans->stage.replay, &span->span, end_ns);
	keyed_span_free(spans, span);
}

static int key_order(const void *a, const void *b)
{
	return COMPARE((*(struct keyed_span *const *)a)->key,
		       (*(struct keyed_span *const *)b)->key);
}

void keyed_spans_cut(void *self)
{
	struct keyed_spans *spans = self;
	AUTO_VEC VEC(struct keyed_span *) open = { 0 };

	map_each(&spans->open, slot)
		vec_push(&open, slot->value);
	vec_sort(&open, key_order);
	vec_each(&open, span) {
		(*span)->span.partial = true;
		keyed_span_end(spans, *span, spans->stage.replay->now_ns);
	}
	map_release(&spans->open);
}

void keyed_spans_peek(void *self)
{
	replay_peek_spans(stage_replay(self), &((struct keyed_spans *)self)->open);
}
