// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/kinds/files/file_call.h"

static const struct file_call *file_call_of(const struct span *span)
{
	return CONTAINER_OF(span, const struct file_call, keyed.span);
}

const char *file_op_name(u64 op)
{
	static const char *const names[] = {
		[FILE_READ] = "read", [FILE_WRITE] = "write", [FILE_OPEN] = "open",
		[FILE_SYNC] = "sync", [FILE_COPY] = "copy",
	};

	return op < ARRAY_SIZE(names) ? names[op] : NULL;
}

static bool has_transferred(const struct file_call *call)
{
	return call->ended && (call->op <= FILE_WRITE || call->op == FILE_COPY);
}

static struct value get_op(const struct span *span)
{
	return span_word(span, file_op_name(file_call_of(span)->op));
}

static struct value get_fs(const struct span *span)
{
	return value_text(file_call_of(span)->fs);
}

static struct value get_offset(const struct span *span)
{
	const struct file_call *call = file_call_of(span);

	/* A place must be exact, and a size would be shown rounded. */
	return value_if(has_transferred(call), FORM_INT, call->offset);
}

static struct value get_bytes(const struct span *span)
{
	const struct file_call *call = file_call_of(span);

	return value_if(has_transferred(call), FORM_SIZE, (u64)MAX(call->result, 0));
}

static struct value get_errno(const struct span *span)
{
	const struct file_call *call = file_call_of(span);

	return value_if(call->ended, FORM_ERRNO, call->result < 0 ? -(u64)call->result : 0);
}

static struct value get_request(const struct span *span)
{
	return value_if(file_call_of(span)->request, FORM_INT, file_call_of(span)->request);
}

static struct value get_api(const struct span *span)
{
	static const char *const names[] = { "plain",		"splice", "sendfile",
					     "copy_file_range", "aio",	  "io_uring" };
	const u64 api = file_call_of(span)->api;

	return api < ARRAY_SIZE(names) ? span_word(span, names[api]) : NO_VALUE;
}

static struct value get_source_path(const struct span *span)
{
	return value_text(file_call_of(span)->source_path);
}

const struct span_class file_class = {
	.kind = KIND_OF(file),
	.get = { [FIELD_name] = get_op,
		 [FIELD_op] = get_op,
		 [FIELD_fs] = get_fs,
		 [FIELD_offset] = get_offset,
		 [FIELD_bytes] = get_bytes,
		 [FIELD_errno] = get_errno,
		 [FIELD_request] = get_request,
		 [FIELD_api] = get_api,
		 [FIELD_source_path] = get_source_path },
};

void file_call_release(struct keyed_span *span)
{
	struct file_call *call = CONTAINER_OF(span, struct file_call, keyed);

	name_drop(TAKE(call->fs));
	name_drop(TAKE(call->source_path));
}

u64 span_operation(const struct span *span)
{
	return span->class == &file_class ? file_call_of(span)->keyed.key : 0;
}
