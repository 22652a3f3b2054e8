// SPDX-License-Identifier: GPL-2.0-or-later
/* What only the recording machine knows about itself and about the recording. */
#pragma once

/*
 * Keys of `fact`: recorder (its version), kernel, kernel_build_id, arch, cpus, wall_clock_ns (Unix
 * time at the capture's start), sources (those recorded, with commas), sample_hz, scoped ("1"
 * unless the whole machine was recorded). Keys of `private_fact`: host, command_line, scope (in
 * words). Any source may add more.
 */
#define FIELDS_FACT(FIELD) FIELD(TEXT, key, PUBLIC) FIELD(TEXT, value, PUBLIC)
#define FIELDS_PRIVATE_FACT(FIELD) FIELD(TEXT, key, PUBLIC) FIELD(TEXT, value, PRIVATE)

/*
 * A source is live from an event with `live` set until one without. `threshold_ns` and `one_in`
 * are zero where it keeps everything. `note` says what it cannot see, or why it is not live.
 */
#define FIELDS_COVERAGE(FIELD) \
	FIELD(TEXT, source, PUBLIC) \
	FIELD(UINT, live, PUBLIC) \
	FIELD(UINT, threshold_ns, PUBLIC) \
	FIELD(UINT, one_in, PUBLIC) \
	FIELD(TEXT, note, PUBLIC)

enum loss_cause {
	LOSS_RING, /* the CPU's ring was full */
	LOSS_SKIPPED, /* the kernel did not run a probe, or a table in the kernel was full */
	LOSS_LATE, /* the event arrived behind the watermark */
	LOSS_SHED, /* left out whole under overload: what was recorded around it is intact */
	LOSS_DAMAGE, /* only in a capture made from a damaged one; `count` is in chunks */
	LOSS_UNMATCHED, /* one half of a pair was recorded, and the other never came */
	LOSS_THROTTLED, /* samples that the kernel's timer did not deliver */
	LOSS_UNSAMPLED, /* samples that were due on a CPU that had come online and had no timer yet
			 */
	LOSS_CAUSE_COUNT,
};

/*
 * `count` events of `source` went missing between this event's time and `duration_ns` later.
 * `total` is the sum for this source and cause so far, so that the last segment gives the whole.
 */
#define FIELDS_LOSS(FIELD) \
	FIELD(TEXT, source, PUBLIC) \
	FIELD(UINT, cause, PUBLIC) \
	FIELD(UINT, count, PUBLIC) \
	FIELD(UINT, duration_ns, PUBLIC) \
	FIELD(UINT, total, PUBLIC)

/*
 * The machine's time of day was set, and is `unix_ns` at this event. Until the first of these, the
 * fact wall_clock_ns holds.
 */
#define FIELDS_CLOCK_STEP(FIELD) FIELD(UINT, unix_ns, PUBLIC)

/*
 * Only at the end of a capture that was cut out of a longer one. The next event really came `by_ns`
 * later, and its `elapsed_ns` was that much longer.
 */
#define FIELDS_OVERRUN(FIELD) FIELD(UINT, by_ns, PUBLIC)

/* A span has just ended that matches --trigger. `span` says which, in words. */
#define FIELDS_TRIGGER(FIELD) FIELD(TEXT, span, PRIVATE)

#define EVENTS_NOTES(EVENT) \
	EVENT(overrun, FIELDS_OVERRUN, STATELESS) \
	EVENT(trigger, FIELDS_TRIGGER, STATELESS) \
	EVENT(clock_step, FIELDS_CLOCK_STEP, SETS(clock_step, 0)) \
	EVENT(fact, FIELDS_FACT, SETS(fact, 1)) \
	EVENT(private_fact, FIELDS_PRIVATE_FACT, SETS(fact, 1)) \
	EVENT(coverage, FIELDS_COVERAGE, SETS(coverage, 1)) \
	EVENT(loss, FIELDS_LOSS, SETS(loss, 2))
