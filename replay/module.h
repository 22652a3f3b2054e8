// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A module is one file or folder that handles some events and makes some kinds. It has a row in
 * replay/modules.h, and runs only when a request needs what it makes. kinds/cpu.c is the smallest
 * example, and kinds/exec.c one that pairs events.
 *
 * - Before the window it sees only state events (model/event.h) and those of calls, just as it
 *   would after a seek. replay_end_span() clips spans to the window, so it need not care.
 * - After the window it may see events that reach back into it (format/lookahead.h).
 * - At a gap and at the end, its `cut` functions close whatever is open.
 * - After a gap, state events come again with their old times, while `replay->carried` is set.
 *   It must ignore one that is older than what it knows.
 */
#pragma once

#include "replay/replay.h"

/* A span around a thread's work. `id` is 0 for none. */
struct enclosure {
	u64 id, start_ns;
};

/* A block request, or a wait for one. `request` is its span's id, or 0 for none. */
struct completion {
	u64 request, start_ns, end_ns;
};

/* See awaited.h. */
struct task_io {
	struct completion completed; /* the last of its own requests */
	struct completion woken_by; /* its last wait */
	struct completion waits[4]; /* its last waits for a request */
	size_t wait_count;
};

struct task {
	u32 key;
	struct identity *who;
	u64 ended_ns; /* or 0 */
	/*
	 * What the thread is inside, which the modules of those kinds keep true. New spans take
	 * their `parent`, `syscall` and `path` from here. The texts are borrowed from the module.
	 */
	struct enclosure call, syscall;
	struct text *syscall_name, *syscall_path;
	struct task_io io;
	_Alignas(8) char states[]; /* see task_state() */
};

/* The innermost interrupt handler that a CPU is running. The name is borrowed. */
struct interruption {
	u64 id;
	struct text *name;
};

/* The first member of each module's state. */
struct stage {
	struct replay *replay;
	const struct replay_module *module;
	size_t task_offset;
};

/* @self is the module's state. @task is never NULL: events without one get a nameless task. */
typedef void event_handler(void *self, struct task *task, const struct event *event);

struct keyed_span;

/* Every function is optional. */
struct replay_module {
	bool kinds[KIND_COUNT]; /* it runs when one of these is needed, */
	struct field_set fields; /* or one of these, which it supplies to other kinds, */
	bool (*is_asked_for)(const struct replay_request *request); /* or when this says so, */
	bool always; /* or always */
	u32 observes; /* properties of the kinds that it must see in `observe`, before any test */
	struct field_set observes_fields;
	/*
	 * It can start at any segment: all that it remembers is carried, or shows in its open
	 * spans, or else it sets the capture's `needs_past`. See replay/slice.h.
	 */
	bool resumes;

	size_t state_bytes; /* of a struct that starts with a struct stage; zeroed */
	size_t task_bytes; /* of its state in each task; zeroed */
	event_handler *on[EVENT_TYPE_COUNT]; /* EVENT_NONE stands for types that are not built in */
	event_handler *on_any;
	void (*start)(void *self);
	void (*observe)(void *self, const struct span *span);
	/* These call replay_cut_span(). `cut_task` also runs when a task ends, and must free. */
	void (*cut_task)(void *self, struct task *task);
	void (*cut)(void *self);
	void (*cut_first)(void *self); /* for what lies inside the spans of tasks */
	/* These call replay_peek_span() for what is open. */
	void (*peek_task)(void *self, struct task *task);
	void (*peek)(void *self);
	void (*free_task)(void *self, struct task *task); /* for what must outlast its cut */
	void (*release_keyed)(struct keyed_span *span); /* what it holds; see keyed_spans.h */
	void (*pause)(void *self); /* after each batch of events */
	void (*finish)(void *self); /* after the last cuts; it frees the state's contents */
};

#define MAKES(name) [KIND_##name] = true

enum kind_use {
	USE_MADE = 1,
	USE_OBSERVED = 2,
	USE_DELIVERED = 4,
};

struct hook {
	event_handler *handle;
	void *self;
};

struct ended_task {
	u32 key;
	u64 time_ns;
};

struct replay {
	struct replay_tables *tables;
	const struct replay_request *request;
	struct capture *capture;
	struct field_set fields; /* those that are needed */

	u64 now_ns;
	u64 floor_ns; /* nothing is known before this: the window's start, or the end of a gap */
	u64 resumed_ns; /* the start of the first segment of a slice, or 0 */
	bool carried, in_burst;
	bool quiet; /* no span is delivered yet */
	bool long_waits_marked; /* by `long_wait` events */
	u64 lost_until_ns[SOURCE_ANY + 1]; /* the end of the latest loss that can hide events */
	VEC(struct interruption) interruptions; /* by CPU */
	VEC(struct completion) completions; /* the last on each CPU */

	/* The rest is private to replay. */
	VEC(struct stage *) stages;
	VEC(struct hook) hooks[EVENT_TYPE_COUNT];
	size_t task_bytes;
	struct map tasks;
	struct task *last_task;
	VEC(struct ended_task) ended;
	size_t first_ended;
	const struct peek *peek; /* during replay_peek() */
	u8 uses[KINDS_MAX]; /* enum kind_use */
};

/* Whatever happened between these times is unknown. */
void replay_gap(struct replay *replay, u64 from_ns, u64 to_ns);

/* Notes that the capture has, or has not, recorded @kind. */
void replay_set_recorded(struct replay *replay, const struct kind_info *kind, bool recorded);

/* The state of @module, or NULL if it is not running. */
void *replay_stage(const struct replay *replay, const struct replay_module *module);

static inline bool replay_makes(const struct replay *replay, const struct kind_info *kind)
{
	return replay->uses[kind->id] & USE_MADE;
}

static inline bool replay_delivers(const struct replay *replay, const struct kind_info *kind)
{
	return replay->uses[kind->id] & USE_DELIVERED;
}

static inline void replay_tally(struct replay *replay, const char *what, u64 count)
{
	tallies_add(replay->request->tallies, what, count);
}

void replay_tell_missing(const struct replay *replay, struct missing missing);

static inline void *task_state(const void *self, struct task *task)
{
	return task->states + ((const struct stage *)self)->task_offset;
}

static inline struct replay *stage_replay(const void *self)
{
	return ((const struct stage *)self)->replay;
}

struct task_list {
	VEC_MEMBERS(struct task *);
};

/* By key. The caller releases the list. */
struct task_list replay_list_tasks(const struct replay *replay);

/* NULL if the capture has not mentioned it, or it ended long ago. */
static inline struct task *replay_find_task(const struct replay *replay, u32 key)
{
	return map_get(&replay->tasks, key);
}

static inline struct interruption replay_interruption(const struct replay *replay, u16 cpu)
{
	return cpu < replay->interruptions.count ? replay->interruptions.items[cpu]
						 : (struct interruption){ 0 };
}

/*
 * A span's id comes from its opening event alone, so that it is the same in every replay, whatever
 * else was replayed or skipped. It has 53 bits, which JSON readers keep exactly.
 */
static inline u64 span_id(const struct replay *replay, enum kind kind, const struct event *event,
			  u64 salt)
{
	u64 place = (u64)event->task << 32 | (u64)event->cpu << 16 | kind;
	u64 hash = hash_mix(hash_mix(replay->capture->status.capture_id, event->time_ns), place);

	return hash_mix(hash, salt) >> 11 ?: 1;
}

/*
 * Opens @span at @event's time and CPU, for @task. @salt tells apart spans of one kind that a task
 * can open in the same nanosecond. The caller then sets `name`, `stack` or `path` by name_assign().
 */
static inline void replay_begin_span(struct replay *replay, struct span *span,
				     const struct span_class *class, struct task *task,
				     const struct event *event, u64 salt)
{
	bool in_call = task->call.id &&
		       (!task->syscall.id || task->call.start_ns >= task->syscall.start_ns);

	*span = (struct span){
		.class = class,
		.capture = replay->capture,
		.who = identity_hold(task->who),
		.task = task->key,
		.cpu = event->cpu,
		.in_burst = replay->in_burst && class->kind->properties & PROPERTY_SLOWED_BY_BURSTS,
		.id = span_id(replay, class->kind->id, event, salt),
		.parent = in_call ? task->call.id : task->syscall.id,
		.start_ns = event->time_ns,
		.syscall = name_hold(task->syscall_name),
		.path = name_hold(task->syscall_path),
		/* Left unnamed, these make gcc clear the whole span with a slow `rep stos`. */
		.partial = false,
		.duration_ns = 0,
		.shared_ns = 0,
		.name = NULL,
		.stack = NULL,
	};
}

/* For a span that outlasts the system call in which it began, or has nothing to do with that. */
static inline void span_detach(struct span *span)
{
	span->parent = 0;
	name_assign(&span->syscall, NULL);
	name_assign(&span->path, NULL);
}

static inline bool span_is_open(const struct span *span)
{
	return span->who;
}

/* Delivers @span, if it is wanted, and then drops its references, which leaves it closed. */
void replay_end_span(struct replay *replay, struct span *span, u64 end_ns);

/* The two steps of that, for a span that must wait. The first says whether it is to be delivered.
 */
bool replay_close_span(struct replay *replay, struct span *span, u64 end_ns);
void replay_deliver_span(struct replay *replay, const struct span *span);

/* Whether whoever drives the replay wants @span. */
static inline bool replay_accepts(const struct replay *replay, const struct span *span)
{
	const struct replay_request *request = replay->request;

	return !replay->quiet && !*request->stopped &&
	       (!request->accepts || request->accepts(request->driver, span));
}

/* Shows @span to whoever peeks, if it is open; and each value of @spans, which starts with one. */
void replay_peek_span(struct replay *replay, struct span *span);
void replay_peek_spans(struct replay *replay, const struct map *spans);

/* The `peek_task` of a module whose state in a task starts with its span. */
void task_span_peek(void *self, struct task *task);

/* Ends @span now as partial, if it is open. */
void replay_cut_span(struct replay *replay, struct span *span);

/* Ends @span as partial and without a length, if it is open: its end is missing, and long past. */
void replay_abandon_span(struct replay *replay, struct span *span);
/* Closes @span without delivering it. */
void span_release(struct span *span);

/* Of the time from @start_ns to @end_ns, what does not lie before the window or a gap. */
static inline u64 replay_seen_ns(const struct replay *replay, u64 start_ns, u64 end_ns)
{
	start_ns = MAX(start_ns, replay->floor_ns);
	return end_ns - MIN(start_ns, end_ns);
}
