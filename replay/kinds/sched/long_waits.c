// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A thread that waits for most of a capture is parked, and its wait is idle. That is a fact of the
 * whole capture, so a window or an excerpt is told of such waits beforehand. In a pipe the length
 * is not known, and a wait is held back for as long as it might turn out to be one of them.
 */
#include "replay/kinds/sched/thread.h"

#define SPANNING_TENTHS 9

static bool spans(const struct capture *capture, const struct thread *thread, u64 end_ns,
		  u64 whole_ns)
{
	const u64 start_ns = MAX(thread->began_ns, capture->status.start_ns);

	return whole_ns && end_ns - MIN(start_ns, end_ns) >= whole_ns / 10 * SPANNING_TENTHS;
}

static u64 length_so_far_ns(const struct replay *replay)
{
	const u64 start_ns = replay->capture->status.start_ns;

	return replay->capture->length_ns ?: replay->now_ns - MIN(start_ns, replay->now_ns);
}

static void wait_hold_back(struct sched *sched, struct thread *thread)
{
	name_hold(thread->lock);
	name_hold(thread->waker);
	name_hold(thread->sender);
	name_hold(thread->waker_stack);
	identity_hold(thread->waker_who);
	vec_push(&sched->undecided, *thread);
	thread->span = (struct span){ .class = thread->span.class };
}

void long_wait_judge(struct sched *sched, struct thread *thread, u64 end_ns)
{
	struct replay *replay = sched->stage.replay;
	const struct long_waits *known = replay->request->long_waits;
	const u64 start_ns = replay->capture->status.start_ns;
	struct blocking *blocking = &thread->blocking;
	struct span *span = &thread->span;

	thread->began_ns = span->start_ns;
	if (known || replay->long_waits_marked) {
		blocking->under_way = true;
		blocking->spans_capture =
			replay->long_waits_marked
				? thread->marked_after_ns == span->start_ns + 1
				: long_waits_have(known, span->task, span->start_ns);
		return replay_end_span(replay, span, end_ns);
	}
	blocking->under_way = span->start_ns < start_ns + span->partial;
	blocking->spans_capture = spans(replay->capture, thread, end_ns, length_so_far_ns(replay));
	if (!blocking->spans_capture || replay->capture->length_ns ||
	    blocking->state != THREAD_SLEEPING)
		return replay_end_span(replay, span, end_ns);
	if (replay_close_span(replay, span, end_ns))
		wait_hold_back(sched, thread);
	span_release(span);
}

void open_wait_judge(const struct replay *replay, struct thread *thread)
{
	const struct capture *capture = replay->capture;
	const u64 start_ns = capture->status.start_ns;

	thread->began_ns = thread->span.start_ns;
	thread->blocking.under_way = thread->span.start_ns < start_ns + thread->span.partial;
	thread->blocking.spans_capture =
		spans(capture, thread, capture->reached_ns, capture->reached_ns - start_ns);
}

void long_waits_peek(void *self)
{
	const struct peek *peek = stage_replay(self)->peek;

	vec_each(&((struct sched *)self)->undecided, wait)
		peek->span(peek->context, &wait->span);
}

void long_waits_settle(struct sched *sched, bool all)
{
	struct replay *replay = sched->stage.replay;
	size_t kept = 0;

	vec_each(&sched->undecided, wait) {
		wait->blocking.spans_capture =
			spans(replay->capture, wait, wait->span.start_ns + wait->span.duration_ns,
			      length_so_far_ns(replay));
		if (wait->blocking.spans_capture && !all) {
			sched->undecided.items[kept++] = *wait;
			continue;
		}
		replay_deliver_span(replay, &wait->span);
		vocabulary_sweep(&replay->tables->vocabulary);
		span_release(&wait->span);
		name_drop(wait->lock);
		name_drop(wait->waker);
		name_drop(wait->sender);
		name_drop(wait->waker_stack);
		identity_drop(wait->waker_who);
	}
	sched->undecided.count = kept;
	if (all)
		vec_release(&sched->undecided);
}

bool replay_needs_long_waits(const struct replay_request *request, u64 length_ns, bool in_order)
{
	if (!request->history && !(kinds_have(&request->kinds, KIND_OF(offcpu)) &&
				   fields_need_long_waits(request->fields)))
		return false;
	return length_ns ? request->to_ns < length_ns
			 : request->to_ns != UINT64_MAX || in_order || request->history;
}

static void wait_note(void *context, const struct span *span)
{
	struct map *starts = &((struct long_waits *)context)->starts;
	const struct thread *thread = thread_of(span);

	if (!thread->blocking.spans_capture || !span_field(span, FIELD_idle).bits)
		return;
	map_remove(starts, span->task, NULL);
	// NOLINTNEXTLINE(performance-no-int-to-ptr): the map only keeps it
	map_add(starts, span->task, (void *)(uintptr_t)(thread->began_ns + 1));
}

bool replay_find_long_waits(struct replay_tables *tables, int fd, struct reader_options reading,
			    u64 length_ns, struct long_waits *out, struct error *err)
{
	AUTO_VEC struct tallies tallies = { 0 };
	struct capture *capture = xcalloc(1, sizeof(*capture));
	/* Each of them is still under way just before nine tenths of the capture have passed. */
	const u64 shortest_ns = length_ns / 10 * SPANNING_TENTHS;
	const struct replay_request request = { .kinds = kinds_of(KIND_OF(offcpu)),
						.fields = FIELD_SET(HAS(idle)),
						.from_ns = shortest_ns - MIN(shortest_ns, 1),
						.to_ns = UINT64_MAX,
						.consumer = { out, wait_note },
						.stopped = &(bool){ false },
						.tallies = &tallies };

	capture->length_ns = length_ns;

	bool ok = replay_run(tables, &request, fd, reading, capture, err);

	capture_free(capture);
	return ok;
}
