// SPDX-License-Identifier: GPL-2.0-or-later
/* A span of kind `io`. */
#pragma once

#include "base/vec.h"
#include "replay/spans/span.h"

/* Requests, with their sizes and durations added up. */
struct traffic_sum {
	u64 requests, bytes, time_ns;
};

enum hold_type {
	HOLD_LIMIT, /* a cgroup's io.max */
	HOLD_TAGS,
	HOLD_SCHEDULER,
};

/* A time for which a request had not yet reached @disk. */
struct hold {
	u64 from_ns, to_ns;
	enum hold_type type;
	const struct device *disk;
};

struct holds {
	VEC_MEMBERS(struct hold);
};

struct request {
	struct span span;
	u64 key;
	const struct device *disk, *partition; /* the capture's; `partition` may be NULL */
	enum io_op op;
	u64 flags; /* enum io_flag */
	u64 sector, bytes, delay_ns, throttled_ns, tag_wait_ns, error;
	struct request *above; /* or NULL. Of its span, only the id may be used. */
	size_t references;
	struct traffic_sum beneath[IO_WRITE + 1]; /* the reads and writes that served it */
	/* The longer ones: its own, and then those of the last request beneath it to complete. */
	struct holds holds;
	size_t own_holds;
	struct numbers operations; /* the keys of the asynchronous file operations that it serves */
	bool completed; /* or else `error` is not known */
	bool sequential; /* it starts where the disk's last request of its op ended */
	bool is_first; /* of its op on its disk, as far as has been read */
};

extern const struct span_class request_class;

static inline const struct request *request_of(const struct span *span)
{
	return CONTAINER_OF(span, const struct request, span);
}

/* Whether it reads or writes data at a place on the disk. */
static inline bool request_moves_data(const struct request *request)
{
	return request->op <= IO_WRITE && request->bytes;
}

const char *io_op_name(enum io_op op);

/* The id of the request in flight that has @key, or 0. */
u64 request_id_of(const struct replay *replay, u64 key);

/*
 * I/O to a stacked device is a request on each layer. Returns whether @accepts holds for the same
 * request on one of the devices above @request's, as far as that can be told. Those get its other
 * fields, and are not among the requests if a scope left them out.
 */
bool request_repeats(const struct request *request,
		     bool (*accepts)(void *context, const struct span *span), void *context);
