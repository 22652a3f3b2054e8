// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/import/requests.h"

struct waiting {
	u64 since_ns;
	u32 task, flags;
	struct stack *stack;
};

struct in_flight {
	u64 key, bytes;
	struct waiting origin;
};

struct stages {
	bool has[STAGE_COUNT];
};

static u64 place_of(const struct request_step *step, u64 sector)
{
	return hash_mix(hash_mix(hash_mix(0, step->device), step->op), sector);
}

static void waiting_free(struct waiting *waiting)
{
	if (waiting)
		name_drop(waiting->stack);
	free(waiting);
}

static void wait_begin(struct requests *requests, u64 place, struct waiting waiting)
{
	waiting_free(map_remove(&requests->waiting, place, NULL));
	name_hold(waiting.stack);
	map_add(&requests->waiting, place, xmemdup(&waiting, sizeof(waiting)));
}

static void issue(struct requests *requests, struct import *import, const struct request_step *step,
		  const struct stages *seen)
{
	const u64 place = place_of(step, step->sector), key = ++requests->last_key;
	AUTO_FREE struct waiting *waiting = map_remove(&requests->waiting, place, NULL);
	struct waiting origin = { import->now_ns,
				  .flags = step->stage == STAGE_QUEUE ? IO_BIO : IO_DELAY_UNKNOWN };

	if (waiting) {
		origin = *waiting;
	} else if (!seen->has[STAGE_GET] || step->stage == STAGE_QUEUE) {
		origin.task = step->task;
		origin.stack = name_hold(step->stack);
	}
	IMPORT_ADD(import, block, io_issue, origin.task, .request = key, .device = step->device,
		   .op = step->op, .flags = step->flags | origin.flags, .sector = step->sector,
		   .bytes = step->bytes, .delay_ns = import->now_ns - origin.since_ns,
		   .stack = origin.stack);
	if (seen->has[STAGE_COMPLETE]) {
		map_add(&requests->in_flight, place,
			xmemdup(&(struct in_flight){ key, step->bytes, origin },
				sizeof(struct in_flight)));
		return;
	}
	IMPORT_ADD(import, block, io_done, 0, .request = key, .outcome = IO_UNSEEN);
	name_drop(origin.stack);
}

static void end(struct requests *requests, struct import *import, const struct request_step *step)
{
	struct in_flight *request =
		map_remove(&requests->in_flight, place_of(step, step->sector), NULL);

	/* A write that needed a flush completes once more, without data. */
	if (!request) {
		if (step->stage == STAGE_COMPLETE && step->bytes)
			IMPORT_ADD(import, block, io_done, 0, .error = step->error);
		return;
	}
	if (step->stage == STAGE_COMPLETE && step->bytes && step->bytes < request->bytes &&
	    !(step->flags & IO_PASSTHROUGH)) {
		request->bytes -= step->bytes;
		map_add(&requests->in_flight,
			place_of(step, step->sector + step->bytes / SECTOR_BYTES), request);
		return;
	}
	IMPORT_ADD(import, block, io_done, 0, .request = request->key, .error = step->error,
		   .outcome = step->stage == STAGE_REQUEUE ? IO_WITHDRAWN : IO_COMPLETED);
	request->origin.flags |= IO_REQUEUED;
	if (step->stage == STAGE_REQUEUE)
		wait_begin(requests, place_of(step, step->sector), request->origin);
	name_drop(request->origin.stack);
	free(request);
}

static void front_merge(struct requests *requests, const struct request_step *step)
{
	struct waiting *waiting =
		map_remove(&requests->waiting,
			   place_of(step, step->sector + step->bytes / SECTOR_BYTES), NULL);

	if (waiting)
		wait_begin(requests, place_of(step, step->sector), *waiting);
	waiting_free(waiting);
}

void requests_step(struct requests *requests, struct import *import, struct request_step step)
{
	struct stages *seen = map_get(&requests->devices, step.device);

	if (!seen)
		map_add(&requests->devices, step.device, seen = xcalloc(1, sizeof(*seen)));
	if (import_is_survey(import)) {
		seen->has[step.stage] = true;
		return;
	}
	if (!step.bytes && step.flags & IO_PREFLUSH)
		step.op = IO_FLUSH;
	if (!step.bytes || step.flags & IO_PASSTHROUGH)
		step.sector = 0;

	const u64 place = place_of(&step, step.sector);
	const bool is_first =
		step.stage == STAGE_GET || (step.stage == STAGE_INSERT && !seen->has[STAGE_GET]);

	if (is_first)
		wait_begin(requests, place,
			   (struct waiting){ import->now_ns, step.task, 0, step.stack });
	else if (step.stage == STAGE_FRONT_MERGE)
		front_merge(requests, &step);
	else if (step.stage == (seen->has[STAGE_ISSUE] ? STAGE_ISSUE : STAGE_QUEUE))
		issue(requests, import, &step, seen);
	else if (step.stage >= STAGE_REQUEUE && (seen->has[STAGE_ISSUE] || seen->has[STAGE_QUEUE]))
		end(requests, import, &step);
}

static void device_caveats(struct import *import, u64 device, const struct stages *seen)
{
	if (!seen->has[STAGE_ISSUE] && !seen->has[STAGE_QUEUE])
		return;
	import_add(import, SOURCE_block, MAKE_EVENT(io_issue, 0, 0, 0, .device = device));
	import_caveat(
		import, SOURCE_block,
		"the recording has neither the disks' block sizes nor the files; write-back belongs to the kernel's threads.");
	if (!seen->has[STAGE_ISSUE])
		import_caveat(import, SOURCE_block,
			      "Where a device issued nothing, its bios stand for requests.");
	else if (!seen->has[STAGE_GET])
		import_caveat(
			import, SOURCE_block,
			"Without block_getrq, a request belongs to the thread that inserted or issued it.");
	if (!seen->has[STAGE_COMPLETE])
		import_caveat(import, SOURCE_block,
			      "Where a device has no completions, its requests have no duration.");
}

void requests_finish(struct requests *requests, struct import *import)
{
	if (import_is_survey(import))
		map_each(&requests->devices, slot)
			device_caveats(import, slot->key, slot->value);
}

void requests_release(struct requests *requests)
{
	map_each(&requests->waiting, slot)
		name_drop(((struct waiting *)slot->value)->stack);
	map_each(&requests->in_flight, slot)
		name_drop(((struct in_flight *)slot->value)->origin.stack);
	map_release_values(&requests->waiting);
	map_release_values(&requests->in_flight);
	map_release_values(&requests->devices);
}
