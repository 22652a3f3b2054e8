// SPDX-License-Identifier: GPL-2.0-or-later
/* The threads of a recording, by their ids. Each is described just before its first event. */
#pragma once

#include "analyze/import/import.h"

/* A call that function_graph has entered. */
struct graph_call {
	u64 address, record_ns;
	s64 depth; /* the kernel's */
	u32 function;
	u32 stream;
	size_t number; /* among the entries of that stream */
};

struct thread {
	u32 key; /* 0 until it is described */
	u32 pid, tid, ppid;
	bool is_changed;
	struct text *comm;
	VEC(struct graph_call) calls;
};

/* All zeros is an empty table. */
struct threads {
	struct map by_id;
	u32 last_key;
};

/* Each CPU has an idle thread of its own, whose id is 0. */
struct thread *thread_get(struct threads *threads, struct import *import, u32 tid);

void thread_name(struct thread *thread, struct import *import, struct cursor comm);
void thread_place(struct thread *thread, u32 pid, u32 ppid);
u32 thread_key(struct threads *threads, struct import *import, struct thread *thread);

/* Whatever has its id from now on is another thread. */
void thread_end(struct thread *thread, struct import *import);
void threads_release(struct threads *threads);

/* @bytes up to their first NUL. */
static inline struct cursor string_within(struct cursor bytes)
{
	return cursor_over(bytes.at, cursor_left(&bytes)
					     ? strnlen((const char *)bytes.at, cursor_left(&bytes))
					     : 0);
}

static inline struct cursor cursor_of_string(const char *string)
{
	return cursor_over(string, strlen(string));
}
