// SPDX-License-Identifier: GPL-2.0-or-later
/* Block requests, from issue to completion. */
#include "replay/kinds/io/awaited.h"
#include "replay/kinds/io/request.h"
#include "replay/modules.h"

#define OPEN_MAX (1U << 20)

struct requests {
	struct stage stage;
	struct map open; /* by key */
};

static void requests_tally(void *self, const char *what)
{
	struct replay *replay = stage_replay(self);

	if (replay_delivers(replay, KIND_OF(io)) && replay->now_ns >= replay->floor_ns)
		replay_tally(replay, what, 1);
}

static void request_free(struct requests *requests, struct request *request)
{
	map_remove(&requests->open, request->key, request);
	span_release(&request->span);
	free(request);
}

static void request_end(struct requests *requests, struct request *request, u64 end_ns)
{
	replay_end_span(requests->stage.replay, &request->span, end_ns);
	request_free(requests, request);
}

static void request_abandon(struct requests *requests, struct request *request)
{
	requests_tally(requests, "Requests whose completion was lost, so that they have no time");
	request->span.partial = true;
	request_end(requests, request, request->span.start_ns);
}

static u64 made_at(const struct request *request)
{
	return request->span.start_ns - MIN(request->delay_ns, request->span.start_ns);
}

/* The submitter may have moved on by the issue, and then what it is inside has nothing to say. */
static void request_begin(struct replay *replay, struct request *request, struct task *task,
			  const struct event_io_issue *issue)
{
	struct task submitter = *task;
	u64 made_ns = issue->head.time_ns - MIN(issue->delay_ns, issue->head.time_ns);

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
	};
	request_begin(replay, request, task, issue);
	if (devices_is_backing_file(devices, issue->path))
		request->flags |= IO_STACKED;
	if (request_moves_data(request)) {
		u64 *next_sector = &disk->next_sector[request->op];

		request->sequential = *next_sector == request->sector;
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
		awaited_complete(requests->stage.replay, event, request->span.id,
				 request->span.task, made_at(request));
		request_end(requests, request, event->time_ns);
	} else {
		request_abandon(requests, request);
	}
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

const struct replay_module io_module = {
	.kinds = { MAKES(io) },
	.fields = FIELD_SET(HAS(request)),
	.state_bytes = sizeof(struct requests),
	.on = { [EVENT_io_issue] = on_issue,
		[EVENT_io_done] = on_done,
		[EVENT_io_empty_flush] = on_empty_flush },
	.cut = requests_cut,
};
