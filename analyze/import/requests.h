// SPDX-License-Identifier: GPL-2.0-or-later
/* Block requests, from the steps that blktrace and the block layer's tracepoints both show. */
#pragma once

#include "analyze/import/import.h"

enum request_stage {
	STAGE_QUEUE, /* a bio arrives */
	STAGE_GET, /* a request is made for it */
	STAGE_FRONT_MERGE, /* it goes in front of another's */
	STAGE_INSERT,
	STAGE_ISSUE,
	STAGE_REQUEUE,
	STAGE_COMPLETE,
	STAGE_COUNT,
};

struct request_step {
	enum request_stage stage;
	u32 task;
	struct stack *stack;
	u64 device, sector, bytes;
	enum io_op op;
	u32 flags, error;
};

/* All zeros to start. */
struct requests {
	struct map waiting, in_flight;
	struct map devices; /* the stages that the survey saw on each */
	u64 last_key;
};

void requests_step(struct requests *requests, struct import *import, struct request_step step);

/* At the end of each reading. */
void requests_finish(struct requests *requests, struct import *import);
void requests_release(struct requests *requests);
