// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Replay of one slice of a capture (format/slices.h), which delivers the spans that end in it.
 *
 * A slice starts from the state that its segment carries, which is nearly always all there is to
 * know. To be sure, each end of a slice gets a digest of the spans that are open there. Only where
 * the digests of two slices agree do the two give what one replay would.
 */
#pragma once

#include "format/slices.h"
#include "replay/adoption.h"

/* An event that describes the capture, or else a gap. */
struct journal_entry {
	struct event *event;
	bool carried;
	u64 gap_from_ns, gap_to_ns;
};

/* What a replay finds besides spans. All zeros is empty. */
struct journal {
	VEC(struct journal_entry) entries;
	struct tallies tallies;
	VEC(struct call_counts) calls; /* by function */
	bool has_goroutines, has_uncalibrated_calls, has_rough_calls;
	u64 unknown_events;

	/* As it ended. */
	struct reader_status status;
	u64 to_ns;
	bool read_to_end;
};

struct slice_result {
	struct journal journal;
	u64 opening_digest, closing_digest;
	bool is_sound; /* or else it needed more of the past, or met what a later slice must know */
};

/* Whether each module that @request needs can start at a segment. Any can replay a whole capture.
 */
bool request_can_be_sliced(const struct replay_request *request);

/*
 * @request has no window, and its consumer takes only spans. @model has the name and length of the
 * capture at the start of @fd. The journal of @result must be released even if this fails.
 */
bool slice_replay(struct replay_tables *tables, const struct replay_request *request, int fd,
		  const struct capture *model, const struct slice *slice,
		  struct slice_result *result, struct error *err);

/* Adds the journal of the next slice. */
void journal_append(struct journal *into, const struct journal *from, struct adoption *adoption);

/* Gives @capture, @tables and the request's tallies what one replay of all the slices would have.
 */
void journal_apply(const struct journal *journal, struct replay_tables *tables,
		   const struct replay_request *request, struct capture *capture);

void journal_release(struct journal *journal);
