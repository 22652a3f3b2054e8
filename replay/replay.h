// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Replay as a library: a capture's events go in, and spans come out. A span's fields are the same
 * whatever is asked for. The modules that make the spans use replay/module.h.
 */
#pragma once

#include "format/reader.h"
#include "replay/spans/capture.h"
#include "replay/spans/functions.h"
#include "replay/spans/span.h"
#include "replay/spans/tallies.h"
#include "replay/stacks/enrich.h"

/* What all captures share, so that their spans can be compared and added up. */
struct replay_tables {
	struct vocabulary vocabulary;
	struct functions functions;
	struct enricher enricher;
	void (*print_server)(int socket); /* see replay/kinds/arguments/printer.h */
};

void tables_release(struct replay_tables *tables);

/* What event counters counted while a task or a BPF program ran. */
struct reading {
	const struct capture *capture;
	const struct span *span; /* for a task: it has the fields of a running thread; or NULL */
	u64 program;
	struct text *program_name;

	u64 start_ns, end_ns; /* over which the figures are spread */
	u64 from_ns, to_ns; /* the part of that which lies in the window */
	u64 enabled_ns, runs, run_ns;
	const u64 *values, *paused_ns; /* in the order of the fact `counters` */
};

/* Causes that come after enum loss_cause: what is wrong with the file itself. */
enum {
	MISSING_DAMAGE = LOSS_CAUSE_COUNT,
	MISSING_END,
};

struct missing {
	const struct capture *capture;
	u64 cause, count, time_ns, duration_ns;
	struct text *source; /* or NULL */
};

/* Each function is optional. What it is given is valid only during the call. */
struct replay_consumer {
	void *context;
	void (*span)(void *context, const struct span *span);
	void (*reading)(void *context, const struct reading *reading);
	void (*missing)(void *context, const struct missing *missing);
	void (*thread)(void *context, const struct identity *who);
	void (*stack)(void *context, struct stack *stack); /* each at least once */

	/* Only for showing the events themselves. */
	void (*event)(void *context, const struct capture *capture, const struct event *event,
		      bool carried);
};

/* The waits that last for most of a capture: by task, the time at which each began. */
struct long_waits {
	struct map starts;
};

struct replay_request {
	struct kinds kinds;
	struct field_set fields; /* those that will be read: replay may skip the work for others */
	u64 from_ns, to_ns; /* the window, from the capture's start */
	struct replay_consumer consumer;

	bool trees; /* each call comes with all that happened beneath it */
	bool every_call; /* and not only those of the functions that are `selected` */
	bool history; /* see replay/history/history.h */
	bool stalls; /* see replay/history/stall_log.h */
	bool checks_rest; /* damage after the window is looked for too */
	bool required; /* it stops at once if the capture has none of `kinds` */
	u64 quiet_bytes; /* spans that end in so much of the capture have been delivered already */
	struct slice_run *slice; /* private: see replay/slice.h */

	/* From replay_find_long_waits(), if replay_needs_long_waits(); or else NULL. */
	const struct long_waits *long_waits;

	/* Whoever drives the replay. `accepts` is optional, and sees each span first. */
	void *driver;
	bool (*accepts)(void *driver, const struct span *span);
	void (*pause)(void *driver, u64 read_bytes); /* whenever reading may have to wait */
	const bool *stopped; /* ends the replay */
	struct tallies *tallies;
};

/*
 * Replays the capture at which @fd stands, and fills in @capture. @reading is as for
 * reader_open(), but only `threads`, `start`, `unread` and `peeks` count. If another capture
 * follows, @fd is left there.
 */
bool replay_run(struct replay_tables *tables, const struct replay_request *request, int fd,
		struct reader_options reading, struct capture *capture, struct error *err);

struct peek {
	void *context;
	void (*span)(void *context, const struct span *span);
};

/*
 * During a `pause`: shows the spans that are still open, as partial and as long as they are so far.
 * They stay open, and `accepts` is not asked. Calls and interrupts are not among them.
 */
void replay_peek(const struct capture *capture, const struct peek *peek);

/*
 * A wait is idle if it lasts for most of the capture. If @request ends before the capture does, or
 * needs its spans @in_order while the length is not known, a first look must find those waits.
 */
bool replay_needs_long_waits(const struct replay_request *request, u64 length_ns, bool in_order);

/* That first look, with the arguments of replay_run(). @length_ns may be 0. */
bool replay_find_long_waits(struct replay_tables *tables, int fd, struct reader_options reading,
			    u64 length_ns, struct long_waits *out, struct error *err);

/* Whether the wait of @task that began at @time_ns is among them. */
static inline bool long_waits_have(const struct long_waits *waits, u32 task, u64 time_ns)
{
	return (uintptr_t)map_get(&waits->starts, task) == time_ns + 1;
}

static inline void long_waits_release(struct long_waits *waits)
{
	map_release(&waits->starts);
}
