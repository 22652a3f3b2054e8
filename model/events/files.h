// SPDX-License-Identifier: GPL-2.0-or-later
/* The sources `files` and `swap`. */
#pragma once

/* The values are part of the file format. Each is its word's place among the choices of `op`. */
enum file_op {
	FILE_READ = 0,
	FILE_WRITE = 1,
	FILE_OPEN = 6,
	FILE_SYNC = 7,
	FILE_COPY = 8, /* from one file to another */
};

/* How a program asks for an operation. These values are part of the file format too. */
enum file_api {
	API_PLAIN,
	API_SPLICE,
	API_SENDFILE,
	API_COPY_FILE_RANGE,
	API_AIO,
	API_IO_URING,
};

/*
 * A system call on a file began `elapsed_ns` ago. That is 0 unless there is a threshold, when only
 * the call's end can decide to keep it. An open has no file yet, and nor has a sync of everything.
 * A copy has its destination as `path`.
 */
#define FIELDS_FILE_BEGIN(FIELD) \
	FIELD(UINT, op, PUBLIC) \
	FIELD(UINT, elapsed_ns, PUBLIC) \
	FIELD(TEXT, fs, PUBLIC) \
	FIELD(TEXT, path, PRIVATE) \
	FIELD(STACK, stack, PUBLIC) \
	FIELD_SERIAL(FIELD) \
	FIELD(UINT, api, PUBLIC) \
	FIELD(TEXT, source_path, PRIVATE)

/*
 * `result` is a count of bytes, 0, or a negative errno. `fs` and `path` are those of an open: if
 * it failed, the path is as the program gave it. `serial` is that of its `file_begin`.
 */
#define FIELDS_FILE_END(FIELD) \
	FIELD(SINT, result, PUBLIC) \
	FIELD(UINT, offset, PUBLIC) \
	FIELD(TEXT, fs, PUBLIC) \
	FIELD(TEXT, path, PRIVATE) FIELD_SERIAL(FIELD)

/* An asynchronous operation was submitted `elapsed_ns` ago. `operation` is never reused. */
#define FIELDS_FILE_SUBMIT(FIELD) \
	FIELD(UINT, operation, PUBLIC) \
	FIELD(UINT, op, PUBLIC) \
	FIELD(UINT, api, PUBLIC) \
	FIELD(UINT, elapsed_ns, PUBLIC) \
	FIELD(UINT, offset, PUBLIC) \
	FIELD(TEXT, fs, PUBLIC) \
	FIELD(TEXT, path, PRIVATE) \
	FIELD(STACK, stack, PUBLIC)

/* `outcome` is an enum io_outcome; what is withdrawn was never accepted. It has no task. */
#define FIELDS_FILE_COMPLETE(FIELD) \
	FIELD(UINT, operation, PUBLIC) \
	FIELD(SINT, result, PUBLIC) \
	FIELD(UINT, outcome, PUBLIC)

/* A page fault has waited for swap, since `elapsed_ns` ago. */
#define FIELDS_SWAPIN(FIELD) FIELD(UINT, elapsed_ns, PUBLIC) FIELD(STACK, stack, PUBLIC)

#define EVENTS_FILES(EVENT) \
	EVENT(file_begin, FIELDS_FILE_BEGIN, SETS(file, PER_TASK)) \
	EVENT(file_end, FIELDS_FILE_END, ENDS(file, PER_TASK)) \
	EVENT(file_submit, FIELDS_FILE_SUBMIT, SETS(operation, 1)) \
	EVENT(file_complete, FIELDS_FILE_COMPLETE, ENDS(operation, 1)) \
	EVENT(swapin, FIELDS_SWAPIN, STATELESS)
