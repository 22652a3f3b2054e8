// SPDX-License-Identifier: GPL-2.0-or-later
/* Block requests, from issue to completion. */
#include "base/units.h"
#include "replay/kinds/io/awaited.h"
#include "replay/kinds/io/request.h"
#include "replay/modules.h"

#define OPEN_MAX (1U << 20)
#define LINKS_MAX 16
#define OPERATIONS_MAX 2048 /* of one request */
/* Any request spends some microseconds on its way. */
#define HOLD_FROM_NS (100 * NS_PER_US)

struct flush {
	u64 submission, end_ns;
};

struct requests {
	struct stage stage;
	struct map open; /* by key */
	struct flush flushes[64]; /* the last of each disk, by a hash of its number */
};

static void requests_tally(void *self, const char *what)
{
	struct replay *replay = stage_replay(self);

	if (replay_delivers(replay, KIND_OF(io)) && replay->now_ns >= replay->floor_ns)
		replay_tally(replay, what, 1);
}

/* A request is kept for as long as one beneath it is. */
static void request_free(struct requests *requests, struct request *request)
{
	map_remove(&requests->open, request->key, request);
	span_release(&request->span);
	while (request && !--request->references) {
		vec_release(&request->holds);
		vec_release(&request->operations);
		free(TAKE_LEAVING(request, request->above));
	}
}

static void request_end(struct requests *requests, struct request *request, u64 end_ns)
{
	struct capture *capture = requests->stage.replay->capture;

	/* A segment carries no request that has completed, before this one or above it. */
	capture->needs_past |=
		request->is_first || capture->devices.layers.count || capture->devices.loops.count;
	replay_end_span(requests->stage.replay, &request->span, end_ns);
	request_free(requests, request);
}

static void request_abandon(struct requests *requests, struct request *request)
{
	requests_tally(requests, "Requests whose completion was lost, so that they have no time");
	request->span.partial = true;
	request_end(requests, request, request->span.start_ns);
}

static u64 submitted_at(const struct request *request, u64 issued_ns)
{
	return issued_ns -
	       MIN(add_saturating(request->delay_ns,
				  add_saturating(request->tag_wait_ns, request->throttled_ns)),
		   issued_ns);
}

static struct flush *last_flush(struct requests *requests, const struct device *disk)
{
	return &requests->flushes[hash_mix(0, disk->number) % ARRAY_SIZE(requests->flushes)];
}

/* A write that must follow a flush waits for that, and then passes the scheduler by. */
static bool awaited_flush(struct requests *requests, const struct request *request, u64 submission)
{
	const struct flush *flush = last_flush(requests, request->disk);

	return request->op == IO_WRITE &&
	       request->span.start_ns - flush->end_ns < request->delay_ns &&
	       (request->flags & (IO_FUA | IO_PREFLUSH) ||
		(submission && submission == flush->submission));
}

static void holds_note(struct request *request, bool is_scheduled)
{
	const u64 lengths_ns[] = { [HOLD_LIMIT] = request->throttled_ns,
				   [HOLD_TAGS] = request->tag_wait_ns,
				   [HOLD_SCHEDULER] = is_scheduled ? request->delay_ns : 0 };
	u64 from_ns = submitted_at(request, request->span.start_ns);

	for (enum hold_type type = 0; type < ARRAY_SIZE(lengths_ns); type++) {
		const u64 to_ns = from_ns + MIN(lengths_ns[type], request->span.start_ns - from_ns);

		if (to_ns - from_ns >= HOLD_FROM_NS)
			vec_push(&request->holds,
				 (struct hold){ from_ns, to_ns, type, request->disk });
		from_ns = to_ns;
	}
	request->own_holds = request->holds.count;
}

static void above_link(struct request *request, struct request *above)
{
	size_t links = 0;

	for (const struct request *at = above; at; at = at->above)
		links++;
	if (!above || links >= LINKS_MAX)
		return;
	request->above = above;
	above->references++;
}

static void above_credit(const struct request *request, u64 end_ns)
{
	struct request *above = request->above;

	if (request_moves_data(request)) {
		struct traffic_sum *sum = &above->beneath[request->op];

		sum->requests++;
		sum->bytes += request->bytes;
		sum->time_ns += end_ns - MIN(request->span.start_ns, end_ns);
	}
	above->holds.count = above->own_holds;
	vec_each(&request->holds, hold)
		vec_push(&above->holds, *hold);
}

/* A kernel thread has made it for another. */
static void owner_replace(struct span *span, const struct event_io_issue *issue)
{
	struct identity owner = span->who ? *span->who : (struct identity){ 0 };

	if (issue->dirtier)
		owner = (struct identity){ .known = true,
					   .process = issue->dirtier_process,
					   .pid = issue->dirtier_pid,
					   .tid = issue->dirtier_tid,
					   .comm = issue->dirtier,
					   .cgroup = owner.cgroup };
	owner.references = 1;
	owner.cgroup = name_hold(issue->cgroup ?: owner.cgroup);
	name_hold(owner.comm);
	name_hold(owner.title);
	identity_drop(TAKE_LEAVING(span->who, xmemdup(&owner, sizeof(owner))));
}

/* The submitter may have moved on by the issue, and then what it is inside has nothing to say. */
static void request_begin(struct replay *replay, struct request *request, struct task *task,
			  const struct event_io_issue *issue)
{
	struct task submitter = *task;
	const u64 made_ns = submitted_at(request, issue->head.time_ns);

	if (submitter.call.start_ns > made_ns)
		submitter.call.id = 0;
	if (submitter.syscall.start_ns > made_ns) {
		submitter.syscall.id = 0;
		submitter.syscall_name = submitter.syscall_path = NULL;
	}
	replay_begin_span(replay, &request->span, &request_class, &submitter, &issue->head,
			  issue->request);
	request->span.stack = name_hold(issue->stack);
	if (issue->path)
		name_assign(&request->span.path, issue->path);
	if (issue->dirtier || issue->cgroup)
		owner_replace(&request->span, issue);
}

static void on_issue(void *self, struct task *task, const struct event *event)
{
	struct requests *requests = self;
	struct replay *replay = stage_replay(self);
	struct devices *devices = &replay->capture->devices;
	struct names *pool = &replay->capture->vocabulary->pool;
	const struct event_io_issue *issue = EVENT_AS(io_issue, event);
	struct device *disk = devices_get(devices, pool, issue->device);

	if (map_get(&requests->open, issue->request))
		return;
	if (!disk || requests->open.count >= OPEN_MAX) {
		requests_tally(self, "Requests left out because there were too many at once");
		return;
	}

	struct request *request = xmalloc(sizeof(*request));

	*request = (struct request){
		.key = issue->request,
		.disk = disk,
		.partition = issue->partition ? devices_get(devices, pool, issue->partition) : NULL,
		.op = (enum io_op)MIN(issue->op, IO_OTHER),
		.flags = issue->flags,
		.sector = issue->sector,
		.bytes = issue->bytes,
		.delay_ns = issue->delay_ns,
		.throttled_ns = issue->throttled_ns,
		.tag_wait_ns = issue->tag_wait_ns,
		.references = 1,
	};
	request_begin(replay, request, task, issue);
	holds_note(request, !awaited_flush(requests, request, issue->submission));
	if (request->op == IO_FLUSH)
		last_flush(requests, disk)->submission = issue->submission;
	above_link(request, issue->above ? map_get(&requests->open, issue->above) : NULL);
	if (issue->flags & IO_THROTTLED && !issue->throttled_ns)
		requests_tally(
			self,
			"Requests that io.max held back for an unknown time, and whose submitter is not known");
	if (devices_is_backing_file(devices, issue->path))
		request->flags |= IO_STACKED;
	if (request_moves_data(request)) {
		u64 *next_sector = &disk->next_sector[request->op];

		request->sequential = *next_sector == request->sector;
		request->is_first = *next_sector == UINT64_MAX;
		if (!replay->carried || !replay->resumed_ns)
			*next_sector = request->sector + request->bytes / SECTOR_BYTES;
	}
	devices->used_count += !disk->used;
	disk->used = true;
	map_add(&requests->open, request->key, request);
}

static void on_done(void *self, struct task *task UNUSED, const struct event *event)
{
	struct requests *requests = self;
	const struct event_io_done *done = EVENT_AS(io_done, event);
	struct request *request = map_get(&requests->open, done->request);

	if (!request) {
		if (done->outcome == IO_COMPLETED)
			requests_tally(self,
				       "Completions left out because their issue was not seen");
	} else if (done->outcome == IO_WITHDRAWN) {
		request_free(requests, request);
	} else if (done->outcome == IO_COMPLETED) {
		request->completed = true;
		request->error = done->error;
		if (request->op == IO_FLUSH)
			last_flush(requests, request->disk)->end_ns = event->time_ns;
		awaited_complete(requests->stage.replay, event, request->span.id,
				 request->span.task, submitted_at(request, request->span.start_ns));
		if (request->above)
			above_credit(request, event->time_ns);
		request_end(requests, request, event->time_ns);
	} else {
		request_abandon(requests, request);
	}
}

static void on_serves(void *self, struct task *task UNUSED, const struct event *event)
{
	const struct event_io_serves *serves = EVENT_AS(io_serves, event);
	struct request *request = map_get(&((struct requests *)self)->open, serves->request);

	if (request && request->operations.count < OPERATIONS_MAX)
		vec_push(&request->operations, serves->operation);
}

static void on_empty_flush(void *self, struct task *task UNUSED, const struct event *event)
{
	struct device *disk = devices_find(&stage_replay(self)->capture->devices,
					   EVENT_AS(io_empty_flush, event)->device);

	if (disk)
		disk->empty_flushes++;
}

static int request_order(const void *a, const void *b)
{
	const struct request *first = *(struct request *const *)a;
	const struct request *second = *(struct request *const *)b;

	return COMPARE(first->span.start_ns, second->span.start_ns)
		       ?: COMPARE(first->key, second->key);
}

static void requests_cut(void *self)
{
	struct requests *requests = self;
	const struct replay *replay = stage_replay(self);
	AUTO_VEC VEC(struct request *) open = { 0 };

	map_each(&requests->open, slot)
		vec_push(&open, slot->value);
	vec_sort(&open, request_order);
	vec_each(&open, request) {
		(*request)->span.partial = true;
		if ((*request)->span.start_ns < replay->lost_until_ns[SOURCE_block])
			request_abandon(requests, *request);
		else
			request_end(requests, *request, replay->now_ns);
	}
	map_release(&requests->open);
}

static void requests_peek(void *self)
{
	replay_peek_spans(stage_replay(self), &((struct requests *)self)->open);
}

const struct replay_module io_module = {
	.kinds = { MAKES(io) },
	.resumes = true,
	.fields = FIELD_SET(HAS(request)),
	.state_bytes = sizeof(struct requests),
	.on = { [EVENT_io_issue] = on_issue,
		[EVENT_io_serves] = on_serves,
		[EVENT_io_done] = on_done,
		[EVENT_io_empty_flush] = on_empty_flush },
	.cut = requests_cut,
	.peek = requests_peek,
};

u64 request_id_of(const struct replay *replay, u64 key)
{
	const struct requests *requests = replay_stage(replay, &io_module);
	const struct request *request = requests ? map_get(&requests->open, key) : NULL;

	return request ? request->span.id : 0;
}
