// SPDX-License-Identifier: GPL-2.0-or-later
/* The fields of a block request, and how `list` shows them. */
#include "replay/kinds/io/request.h"

#include "analyze/reports/listing.h"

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

/* Which worker wrote back dirty pages is chance, and the program that dirtied them is unknown. */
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

static struct value get_errno(const struct span *span)
{
	return value_if(request_of(span)->completed, FORM_ERRNO, request_of(span)->error);
}

const struct span_class request_class = {
	.kind = KIND_io,
	.get = { [FIELD_name] = get_op,
		 [FIELD_comm] = get_comm,
		 [FIELD_device] = get_device,
		 [FIELD_partition] = get_partition,
		 [FIELD_op] = get_op,
		 [FIELD_flags] = get_flags,
		 [FIELD_sector] = get_sector,
		 [FIELD_bytes] = get_bytes,
		 [FIELD_delay] = get_delay,
		 [FIELD_errno] = get_errno },
};

static const struct list_layout io_layout = {
	KIND_io,
	LIST_FIELDS(FIELD_time, FIELD_comm, FIELD_pid, FIELD_device, FIELD_op, FIELD_flags,
		    FIELD_sector, FIELD_bytes, FIELD_delay, FIELD_duration, FIELD_errno,
		    FIELD_path),
};
LIST_LAYOUT(io_layout);
