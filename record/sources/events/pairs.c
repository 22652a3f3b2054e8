// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/events/pairs.h"

#include "model/schema.h"

/* A BEGIN whose END never comes, as after an error, stays until this many lie above it. */
#define OPEN_MAX 64
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
#define NAME_MAX_BYTES 64

struct open_begins {
	VEC_MEMBERS(struct event *);
};

struct pairing *pairing_parse(const char *text, struct error *err)
{
	const size_t length = strspn(text, NAME_LETTERS);
	AUTO_LIST struct strings ends =
		text[length] == '=' ? list_split(text + length + 1) : (struct strings){ 0 };
	AUTO_FREE char *name = xstrndup(text, length);

	if (!length || length > NAME_MAX_BYTES || ends.count != 2 || !strchr(ends.items[0], ':') ||
	    !strchr(ends.items[1], ':')) {
		error_set(
			err, ERR_USAGE,
			"'%s' is not NAME=BEGIN,END, with two tracepoints or USDT probes; write it like fsync=ext4:ext4_sync_file_enter,ext4:ext4_sync_file_exit",
			text);
		return NULL;
	}
	if (schema_find_kind(NULL, name) || !strcmp(name, "all")) {
		error_set(err, ERR_USAGE, "'%s' is the name of a built-in kind; choose another",
			  name);
		return NULL;
	}
	struct pairing *pairing = xcalloc(1, sizeof(*pairing));

	pairing->name = TAKE(name);
	pairing->begin = xstrdup(ends.items[0]);
	pairing->end = xstrdup(ends.items[1]);
	return pairing;
}

void pairing_free(struct pairing *pairing)
{
	map_each(&pairing->threads, slot) {
		struct open_begins *open = slot->value;

		vec_each(open, event)
			event_free(*event);
		vec_release(open);
	}
	map_release_values(&pairing->threads);
	layout_release(&pairing->layout);
	free(pairing->name);
	free(pairing->begin);
	free(pairing->end);
	free(pairing);
}

void pairing_start(struct pairing *pairing, bool has_stack, struct recording *recording)
{
	const struct named_event *first = pairing->first;
	AUTO_FREE char *summary = xasprintf("from %s until the event that ends it", first->name);
	struct layout *layout = &pairing->layout;

	layout_init(layout, EVENT_NONE, pairing->name, &first->arguments);
	pairing->elapsed = layout_add(layout, "elapsed_ns", COLUMN_UINT);
	pairing->partial = layout_add(layout, "partial", COLUMN_UINT);
	pairing->unended = layout_add(layout, "unended", COLUMN_UINT);
	pairing->stack = has_stack ? (int)layout_add(layout, "stack", COLUMN_STACK) : -1;
	layout_finish(layout);
	named_event_declare(first, pairing->name, summary,
			    PROPERTY_THREAD_BOUND | (has_stack ? 0 : PROPERTY_STACKLESS),
			    recording);
}

/* The idle tasks of all CPUs have no key. */
static u64 thread_key(const struct event *event)
{
	return event->task ?: (1ULL << 32 | event->cpu);
}

static void span_write(const struct pairing *pairing, struct pipeline *pipeline, struct event *span,
		       const struct event *moment, bool unended)
{
	event_cells(span)[pairing->elapsed].number = moment->time_ns - span->time_ns;
	event_cells(span)[pairing->unended].number = unended;
	span->time_ns = moment->time_ns;
	pipeline_emit(pipeline, span);
	event_free(span);
}

void pairing_begin(struct pairing *pairing, struct converter *converter, struct pipeline *pipeline,
		   const struct event_hit *hit)
{
	struct open_begins *open = map_get(&pairing->threads, thread_key(&hit->head));
	struct any_event span;

	if (pairing->is_over)
		return;
	if (!open)
		map_add(&pairing->threads, thread_key(&hit->head),
			open = xcalloc(1, sizeof(*open)));
	if (open->count == OPEN_MAX) {
		span_write(pairing, pipeline, open->items[0], &hit->head, true);
		memmove((void *)open->items, (void *)(open->items + 1),
			--open->count * sizeof(struct event *));
	}
	layout_fill(&pairing->layout, converter, pipeline, &hit->head, hit->absent, &span);
	span.cells[pairing->partial].number = hit->head.time_ns < pairing->lost_until_ns;
	if (pairing->stack >= 0)
		span.cells[pairing->stack].name = name_hold(hit->stack);
	pipeline_enclose(pipeline, &hit->head, &pairing->layout.info);
	vec_push(open, xmemdup(&span, event_size(&span.head)));
}

void pairing_end(struct pairing *pairing, struct pipeline *pipeline, const struct event *hit)
{
	struct open_begins *open = map_get(&pairing->threads, thread_key(hit));

	if (open && open->count)
		span_write(pairing, pipeline, open->items[--open->count], hit, false);
	else if (!pairing->is_over)
		pairing->stray_ends++;
}

void pairing_doubt(struct pairing *pairing, u64 until_ns)
{
	pairing->lost_until_ns = MAX(pairing->lost_until_ns, until_ns);
	map_each(&pairing->threads, slot)
		vec_each((struct open_begins *)slot->value, span)
			event_cells(*span)[pairing->partial].number = true;
}

static void thread_abandon(const struct pairing *pairing, struct pipeline *pipeline,
			   struct open_begins *open, const struct event *moment)
{
	while (open->count)
		span_write(pairing, pipeline, open->items[--open->count], moment, true);
	vec_release(open);
	free(open);
}

void pairing_abandon(struct pairing *pairing, struct pipeline *pipeline, const struct event *moment)
{
	if (moment->task) {
		struct open_begins *open = map_remove(&pairing->threads, moment->task, NULL);

		if (open)
			thread_abandon(pairing, pipeline, open, moment);
		return;
	}
	map_each(&pairing->threads, slot)
		thread_abandon(pairing, pipeline, slot->value, moment);
	map_release(&pairing->threads);
	pairing->is_over = true;
}
