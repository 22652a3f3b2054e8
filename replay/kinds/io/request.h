// SPDX-License-Identifier: GPL-2.0-or-later
/* A span of kind `io`. */
#pragma once

#include "replay/spans/span.h"

struct request {
	struct span span;
	u64 key;
	const struct device *disk, *partition; /* the capture's; `partition` may be NULL */
	enum io_op op;
	u64 flags; /* enum io_flag */
	u64 sector, bytes, delay_ns, error;
	bool completed; /* or else `error` is not known */
	bool sequential; /* it starts where the disk's last request of its op ended */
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

/*
 * I/O to a stacked device is a request on each layer. Returns whether @accepts holds for the same
 * request on one of the devices above @request's, as far as that can be told. Those get its other
 * fields, and are not among the requests if a scope left them out.
 */
bool request_repeats(const struct request *request,
		     bool (*accepts)(void *context, const struct span *span), void *context);
