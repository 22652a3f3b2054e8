// SPDX-License-Identifier: GPL-2.0-or-later
/* The fields of a block request. */
#include "replay/kinds/io/request.h"

const char *io_op_name(enum io_op op)
{
	static const char *const names[IO_OP_COUNT] = {
		[IO_READ] = "read",	  [IO_WRITE] = "write",	  [IO_FLUSH] = "flush",
		[IO_DISCARD] = "discard", [IO_ZEROES] = "zeroes", [IO_OTHER] = "other",
	};

	return names[op];
}

static struct value get_op(const struct span *span)
{
	return span_word(span, io_op_name(request_of(span)->op));
}

static struct value get_flags(const struct span *span)
{
	static const struct {
		enum io_flag flag;
		const char *name;
	} names[] = {
		{ IO_SYNC, "sync" },
		{ IO_META, "meta" },
		{ IO_PREFLUSH, "preflush" },
		{ IO_FUA, "fua" },
		{ IO_READAHEAD, "readahead" },
		{ IO_WRITEBACK, "writeback" },
		{ IO_BACKGROUND, "background" },
		{ IO_POLLED, "polled" },
		{ IO_SWAP, "swap" },
		{ IO_PASSTHROUGH, "passthrough" },
		{ IO_REQUEUED, "requeued" },
		{ IO_STACKED, "stacked" },
		{ IO_BIO, "bio" },
		{ IO_INTERNAL, "internal" },
		{ IO_THROTTLED, "throttled" },
	};
	AUTO_BUFFER struct buffer text = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!(request_of(span)->flags & names[i].flag))
			continue;
		if (text.count)
			buffer_add_byte(&text, ',');
		buffer_add_string(&text, names[i].name);
	}
	return text.count ? span_text(span, text.items, text.count) : NO_VALUE;
}

/* Which worker wrote back dirty pages is chance, where the program that dirtied them is unknown. */
static struct value get_comm(const struct span *span)
{
	const struct identity *who = span->who;

	if (request_of(span)->flags & IO_WRITEBACK && who->flags & TASK_KERNEL && who->comm &&
	    !strncmp(who->comm->bytes, "kworker/", strlen("kworker/")))
		return span_word(span, "[writeback]");
	return span_comm(span);
}

static struct value get_device(const struct span *span)
{
	return value_text(request_of(span)->disk->name);
}

static struct value get_partition(const struct span *span)
{
	const struct device *partition = request_of(span)->partition;

	return partition ? value_text(partition->name) : NO_VALUE;
}

static struct value get_sector(const struct span *span)
{
	const struct request *request = request_of(span);

	return value_if(request->op != IO_FLUSH && !(request->flags & IO_PASSTHROUGH), FORM_INT,
			request->sector);
}

static struct value get_bytes(const struct span *span)
{
	return value_of(FORM_SIZE, request_of(span)->bytes);
}

static struct value get_delay(const struct span *span)
{
	const struct request *request = request_of(span);

	return value_if(!(request->flags & IO_DELAY_UNKNOWN), FORM_TIME, request->delay_ns);
}

static struct value get_throttled(const struct span *span)
{
	const struct request *request = request_of(span);

	return value_if(request->flags & IO_HOLDS_KNOWN &&
				(request->throttled_ns || !(request->flags & IO_THROTTLED)),
			FORM_TIME, request->throttled_ns);
}

static struct value get_tag_wait(const struct span *span)
{
	return value_if(request_of(span)->flags & IO_HOLDS_KNOWN, FORM_TIME,
			request_of(span)->tag_wait_ns);
}

static struct value get_above(const struct span *span)
{
	const struct request *above = request_of(span)->above;

	return above ? value_of(FORM_INT, above->span.id) : NO_VALUE;
}

static struct value get_errno(const struct span *span)
{
	return value_if(request_of(span)->completed, FORM_ERRNO, request_of(span)->error);
}

/* Deeper stacks of devices are taken for a cycle. */
#define MAX_LAYERS 8

/* Device number @index among those that lie directly on @request's, or NULL. */
static const struct device *device_above(const struct request *request, size_t index)
{
	const struct devices *devices = &request->span.capture->devices;

	vec_each(&devices->layers, layer) {
		const struct device *lower = devices_find(devices, layer->lower);
		const struct device *upper = devices_find(devices, layer->upper);
		bool beneath = layer->lower == request->disk->number ||
			       (lower && lower->disk_number == request->disk->number &&
				(!request->partition || lower == request->partition));

		if (beneath && upper && !index--)
			return upper;
	}
	vec_each(&devices->loops, loop)
		if (request->span.path && (*loop)->file == request->span.path && !index--)
			return *loop;
	return NULL;
}

/* @request as @upper had it. It was passed down to there, too, if a device above that was used. */
static struct request request_above(const struct request *request, const struct device *upper)
{
	struct request above = *request;
	const struct device *further;

	above.disk = upper;
	above.partition = NULL;
	above.above = NULL;
	above.span.path = request->span.path == upper->file ? NULL : request->span.path;
	above.flags &= ~(u64)IO_STACKED;
	for (size_t i = 0; (further = device_above(&above, i)); i++)
		above.flags |= further->used ? IO_STACKED : 0;
	return above;
}

static struct value get_layer(const struct span *span)
{
	struct request request = *request_of(span);
	u64 layer = 0;

	for (; request.above; layer++)
		request = *request.above;
	while (request.flags & IO_STACKED && ++layer < MAX_LAYERS && device_above(&request, 0))
		request = request_above(&request, device_above(&request, 0));
	return value_of(FORM_INT, layer);
}

bool request_repeats(const struct request *request,
		     bool (*accepts)(void *context, const struct span *span), void *context)
{
	const struct capture *capture = request->span.capture;
	const struct device unknown = { .name = span_word(&request->span, "[above]").text };
	const struct device *upper;
	AUTO_VEC VEC(struct request) pending = { 0 };

	if (capture->devices.used_count < 2 && text_equals(capture_fact(capture, "scoped"), "1"))
		return false;
	if (!accepts)
		return true;
	if (!device_above(request, 0))
		vec_push(&pending, request_above(request, &unknown));
	for (size_t i = 0; (upper = device_above(request, i)); i++)
		vec_push(&pending, request_above(request, upper));
	for (size_t at = 0; at < MIN(pending.count, MAX_LAYERS * MAX_LAYERS); at++) {
		const struct request above = pending.items[at];

		if (accepts(context, &above.span))
			return true;
		for (size_t i = 0; above.flags & IO_STACKED && (upper = device_above(&above, i));
		     i++)
			vec_push(&pending, request_above(&above, upper));
	}
	return false;
}

const struct span_class request_class = {
	.kind = KIND_OF(io),
	.get = { [FIELD_name] = get_op,
		 [FIELD_comm] = get_comm,
		 [FIELD_device] = get_device,
		 [FIELD_partition] = get_partition,
		 [FIELD_op] = get_op,
		 [FIELD_flags] = get_flags,
		 [FIELD_sector] = get_sector,
		 [FIELD_bytes] = get_bytes,
		 [FIELD_delay] = get_delay,
		 [FIELD_errno] = get_errno,
		 [FIELD_layer] = get_layer,
		 [FIELD_above] = get_above,
		 [FIELD_throttled] = get_throttled,
		 [FIELD_tag_wait] = get_tag_wait },
};
