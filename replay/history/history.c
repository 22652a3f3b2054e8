// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/history/history.h"

#include "base/buffer.h"
#include "replay/kinds/io/request.h"
#include "replay/kinds/memory.h"
#include "replay/kinds/sched/sched.h"
#include "replay/modules.h"
#include "replay/spans/frames.h"
#include "replay/spans/sites.h"

/* At 72 bytes each. Past this, a list that grows forgets its older half. */
#define HISTORY_MAX_ACTIVITIES (2U << 20)
#define LIST_MIN_KEPT 64

struct history {
	struct stage stage;
	VEC(struct activities) cpus;
	struct activities resends;
	struct map operations; /* struct activities, for each that is in flight */
	size_t size; /* in activities, of all timelines */
	struct recent_request {
		u64 id;
		u32 submitter;
	} recent[256];
	size_t recent_count;
};

static void activities_forget(struct history *history, struct activities *list, size_t count)
{
	if (!count)
		return;
	for (size_t i = 0; i < count; i++) {
		name_drop(list->items[i].label);
		name_drop(list->items[i].waker);
		name_drop(list->items[i].subject);
		name_drop(list->items[i].stack);
		if (list->items[i].holds)
			vec_release(list->items[i].holds);
		free(list->items[i].holds);
	}
	list->forgotten_ns = list->items[count - 1].end_ns;
	list->count -= count;
	history->size -= count;
	memmove(list->items, list->items + count, list->count * sizeof(*list->items));
}

static void activities_release(struct history *history, struct activities *list)
{
	activities_forget(history, list, list->count);
	vec_release(list);
}

static void activities_add(struct history *history, struct activities *list,
			   struct activity activity)
{
	if (list->count && activity.end_ns < vec_last(list).end_ns)
		return;
	if (list->count == list->capacity && list->count > LIST_MIN_KEPT &&
	    history->size > HISTORY_MAX_ACTIVITIES / 2)
		activities_forget(history, list, list->count / 2);
	name_hold(activity.label);
	name_hold(activity.waker);
	name_hold(activity.subject);
	name_hold(activity.stack);
	if (activity.holds) {
		const struct holds *holds = activity.holds;

		activity.holds = xcalloc(1, sizeof(*activity.holds));
		vec_each(holds, hold)
			vec_push(activity.holds, *hold);
	}
	vec_push(list, activity);
	history->size++;
}

size_t activities_after(const struct activities *activities, u64 time_ns)
{
	size_t low = 0, high = activities->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (activities->items[middle].end_ns <= time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct text *wait_label(const struct span *wait)
{
	const struct text *reason = span_field(wait, FIELD_reason).text,
			  *lock = span_field(wait, FIELD_lock).text;
	const struct text *place = span_field(wait, FIELD_name).text,
			  *caller = span_field(wait, FIELD_site).text,
			  *sender = span_field(wait, FIELD_sender).text;
	AUTO_BUFFER struct buffer label = { 0 };

	if (sender) {
		buffer_printf(&label, "stopped by %s", sender->bytes);
		return span_text(wait, label.items, label.count).text;
	}
	buffer_printf(&label, "blocked (%s)", reason->bytes);
	if (lock || place)
		buffer_printf(&label, " %s %s", lock ? "on" : "in", (lock ?: place)->bytes);
	if (caller && caller != place)
		buffer_printf(&label, " from %s", caller->bytes);
	return span_text(wait, label.items, label.count).text;
}

static struct text *quota_label(const struct span *wait)
{
	const struct text *quota = span_field(wait, FIELD_quota).text,
			  *cgroup = span_field(wait, FIELD_quota_cgroup).text;

	if (!quota)
		return NULL;

	AUTO_FREE char *label =
		xasprintf("the quota of %s%s, %s", cgroup ? "cgroup " : "its cgroup",
			  cgroup ? cgroup->bytes : "", quota->bytes);

	return span_text(wait, label, strlen(label)).text;
}

static const char *request_purpose(const struct request *request)
{
	const struct text *comm = request->span.who->comm;

	if (request->op == IO_FLUSH)
		return "flush";
	if (comm && request->op == IO_WRITE && request->span.who->flags & TASK_KERNEL &&
	    !strncmp(comm->bytes, "jbd2/", 5))
		return "journal write";
	if (request->flags & IO_META)
		return request->op == IO_WRITE ? "journal or metadata write" : "metadata read";
	if (request_moves_data(request))
		return request->op == IO_WRITE ? "data write" : "data read";
	return io_op_name(request->op);
}

static void request_note(struct history *history, struct timeline *timeline,
			 const struct span *span, struct activity activity)
{
	struct text *device = span_field(span, FIELD_device).text;
	AUTO_FREE char *label = xasprintf("%s on %s", request_purpose(request_of(span)),
					  device ? device->bytes : "a disk");
	struct holds holds = request_of(span)->holds;

	history->recent[history->recent_count++ % ARRAY_SIZE(history->recent)] =
		(struct recent_request){ span->id, span->task };
	/* The device above has the same time, and is the one that the thread waited for. */
	if (request_of(span)->flags & IO_STACKED)
		return;
	activity.type = ACTIVITY_REQUEST;
	activity.subject = device;
	activity.label = span_text(span, label, strlen(label)).text;
	if (holds.count) {
		activity.holds = &holds;
		activity.start_ns = MIN(activity.start_ns, holds.items->from_ns);
	}
	activities_add(history, &timeline->requests, activity);
	vec_each(&request_of(span)->operations, key)
		if (map_get(&history->operations, *key))
			activities_add(history, map_get(&history->operations, *key), activity);
}

static void memory_note(struct history *history, struct timeline *timeline, const struct span *span,
			struct activity activity)
{
	const char *label = memory_stall_describe(span);

	activity.type = ACTIVITY_MEMORY;
	activity.label = span_word(span, label).text;
	activities_add(history, &timeline->memory, activity);
}

static void resend_note(struct history *history, const struct span *span)
{
	AUTO_FREE char *label = xasprintf("a lost packet of %s, until it was sent again",
					  span->name ? span->name->bytes : "a connection");

	activities_add(
		history, &history->resends,
		(struct activity){
			span->start_ns - MIN(span_field(span, FIELD_delay).bits, span->start_ns),
			span->start_ns, span_text(span, label, strlen(label)).text,
			.subject = span->name, .task = span->task, .type = ACTIVITY_RESEND });
}

static u32 submitter_of(const struct history *history, const struct span *wait)
{
	struct value request = span_field(wait, FIELD_request);

	for (size_t i = 0; request.form && i < ARRAY_SIZE(history->recent); i++)
		if (history->recent[i].id == request.bits)
			return history->recent[i].submitter;
	return text_equals(span_field(wait, FIELD_reason).text, "io") ? wait->task : 0;
}

static void state_note(struct history *history, struct timeline *timeline, const struct span *span,
		       struct activity activity)
{
	const struct replay *replay = history->stage.replay;

	activity.hidden = span->partial && span->start_ns < replay->lost_until_ns[SOURCE_sched];
	if (span->class->kind == KIND_OF(offcpu)) {
		activity.type = ACTIVITY_BLOCKED;
		activity.label = wait_label(span);
		activity.awaited = (u8)offcpu_awaited(span);
		if (activity.awaited == AWAITS_IO || activity.awaited == AWAITS_MEMORY)
			activity.obstacle = (u8)obstacle_of(span->stack);
		activity.subject =
			span_field(span, FIELD_sender).text ?: span_field(span, FIELD_lock).text;
		activity.stack = span->stack;
		activity.waker = span_field(span, FIELD_waker).text;
		activity.task = offcpu_waker_key(span);
		activity.submitter = submitter_of(history, span);
	} else if (span->class->kind == KIND_OF(runq)) {
		activity.type = ACTIVITY_QUEUED;
		activity.label = quota_label(span);
		activity.task = runq_rival_key(span);
		activity.cpu = timeline->switched_in_ns == activity.end_ns
				       ? timeline->switched_in_cpu
				       : span->cpu;
	} else if (span->cpu != CPU_NONE) {
		activity.task = span->task;
		activity.label = span->who->comm;
		vec_extend(&history->cpus, span->cpu + 1U);
		activities_add(history, &history->cpus.items[span->cpu], activity);
	}
	activities_add(history, &timeline->states, activity);
}

static void on_span(void *self, const struct span *span)
{
	struct history *history = self;
	struct task *task = replay_find_task(stage_replay(self), span->task);
	struct activity activity = { span->start_ns, span->start_ns + span->duration_ns };

	if (!task || (span->in_burst && span_is(span, PROPERTY_SAMPLE)))
		return;
	struct timeline *timeline = task_state(self, task);

	if (span->class->kind == KIND_OF(cpu))
		timeline->sample_period_ns = span->duration_ns;
	if (span->class->kind == KIND_OF(cpu))
		activities_add(history, &timeline->samples,
			       (struct activity){ span->start_ns, span->start_ns,
						  span_field(span, FIELD_function).text,
						  .stack = span->stack, .type = ACTIVITY_SAMPLE });
	else if (span->class->kind == KIND_OF(io))
		request_note(history, timeline, span, activity);
	else if (span_is(span, PROPERTY_PAGING | PROPERTY_SHORTAGE))
		memory_note(history, timeline, span, activity);
	else if (span_is(span, PROPERTY_RESEND))
		resend_note(history, span);
	else
		state_note(history, timeline, span, activity);
}

/* This may run before or after the module that ends the runq span. */
static void on_switch_in(void *self, struct task *task, const struct event *event)
{
	struct timeline *timeline = task_state(self, task);

	timeline->switched_in_ns = event->time_ns;
	timeline->switched_in_cpu = event->cpu;
	if (timeline->states.count && vec_last(&timeline->states).end_ns == event->time_ns)
		vec_last(&timeline->states).cpu = event->cpu;
}

static void on_file_submit(void *self, struct task *task UNUSED, const struct event *event)
{
	struct history *history = self;
	const u64 key = EVENT_AS(file_submit, event)->operation;

	if (!map_get(&history->operations, key))
		map_add(&history->operations, key, xcalloc(1, sizeof(struct activities)));
}

/* Its span has been delivered by now. */
static void on_file_complete(void *self, struct task *task UNUSED, const struct event *event)
{
	struct history *history = self;
	AUTO_FREE struct activities *requests =
		map_remove(&history->operations, EVENT_AS(file_complete, event)->operation, NULL);

	if (requests)
		activities_release(history, requests);
}

static bool is_asked_for(const struct replay_request *request)
{
	return request->history;
}

static void history_release_task(void *self, struct task *task)
{
	struct timeline *timeline = task_state(self, task);

	activities_release(self, &timeline->states);
	activities_release(self, &timeline->requests);
	activities_release(self, &timeline->samples);
	activities_release(self, &timeline->memory);
}

static void history_finish(void *self)
{
	struct history *history = self;

	vec_each(&history->cpus, cpu)
		activities_release(history, cpu);
	vec_release(&history->cpus);
	activities_release(history, &history->resends);
	map_each(&history->operations, slot)
		activities_release(history, slot->value);
	map_release_values(&history->operations);
}

const struct replay_module history_module = {
	.observes = PROPERTY_SAMPLE | STATE_PROPERTIES | PROPERTY_REQUEST | PROPERTY_PAGING |
		    PROPERTY_SHORTAGE | PROPERTY_RESEND,
	.observes_fields = FIELD_SET(HAS(name), HAS(function), HAS(stack), HAS(waker), HAS(reason),
				     HAS(lock), HAS(request), HAS(device)),
	.task_bytes = sizeof(struct timeline),
	.on = { [EVENT_switch_in] = on_switch_in,
		[EVENT_file_submit] = on_file_submit,
		[EVENT_file_complete] = on_file_complete },
	.is_asked_for = is_asked_for,
	.state_bytes = sizeof(struct history),
	.observe = on_span,
	.free_task = history_release_task,
	.finish = history_finish,
};

struct thread_history history_of_thread(const struct capture *capture, u32 key)
{
	const struct replay *replay = capture->replay;
	struct task *task = key ? replay_find_task(replay, key) : NULL;

	if (!task)
		return (struct thread_history){ 0 };
	return (struct thread_history){ key, task->who,
					task_state(replay_stage(replay, &history_module), task),
					thread_running_since_ns(replay, task) };
}

const struct activities *history_of_cpu(const struct capture *capture, u16 cpu)
{
	static const struct activities none;
	const struct history *history = replay_stage(capture->replay, &history_module);

	return cpu < history->cpus.count ? &history->cpus.items[cpu] : &none;
}

const struct activities *history_of_operation(const struct capture *capture, u64 key)
{
	static const struct activities none;
	const struct history *history = replay_stage(capture->replay, &history_module);

	return map_get(&history->operations, key) ?: &none;
}

const struct activities *history_of_resends(const struct capture *capture)
{
	return &((const struct history *)replay_stage(capture->replay, &history_module))->resends;
}
