// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/slice_run.h"
#include "replay/stages.h"

/* These can name a task that ended before the slice, or a request that completed before it. */
#define FIELDS_OF_THE_PAST FIELD_SET(HAS(rival), HAS(rival_tid), HAS(sender), HAS(request))

bool request_can_be_sliced(const struct replay_request *request)
{
	return !field_sets_meet(request->fields, FIELDS_OF_THE_PAST) && stages_can_resume(request);
}

void slice_begin(struct replay *replay, u64 unknown_events)
{
	struct functions *functions = &replay->tables->functions;

	replay->request->slice->earlier_unknown_events = unknown_events;
	replay->request->tallies->count = 0;
	replay->capture->needs_past = false;
	functions->counts_are_old = true;
	functions_recount(functions);
}

static void span_digest(void *context, const struct span *span)
{
	struct slice_run *run = context;
	const u64 parts[] = { span->id, span->start_ns, span->shared_ns, span->in_burst };
	u64 hash = hash_bytes(parts, sizeof(parts));

	for (enum field field = 0; field < FIELD_COUNT; field++) {
		const struct value value =
			run->closing.fields.has[field] ? span_field(span, field) : NO_VALUE;

		hash = hash_mix(hash + value.form,
				value_is_name(value) ? value.text->name.hash : value.bits);
	}
	run->digest += hash;
}

void slice_end(struct replay *replay, u64 unknown_events)
{
	struct slice_run *run = replay->request->slice;
	struct journal *journal = &run->result->journal;
	const struct capture *capture = replay->capture;

	journal->tallies = TAKE_LEAVING(*replay->request->tallies, (struct tallies){ 0 });
	vec_each(&replay->tables->functions.all, function)
		vec_push(&journal->calls, (*function)->counts);
	journal->has_goroutines = capture->has_goroutines;
	journal->has_uncalibrated_calls = capture->has_uncalibrated_calls;
	journal->has_rough_calls = capture->has_rough_calls;
	journal->unknown_events = unknown_events - run->earlier_unknown_events;
	if (!run->slice->to_bytes)
		return;

	run->digest = hash_mix(hash_bytes(replay->lost_until_ns, sizeof(replay->lost_until_ns)),
			       replay->floor_ns + replay->in_burst);
	run->closing = *replay->request;
	run->closing.fields = replay->fields;
	run->closing.consumer = (struct replay_consumer){ run, span_digest };
	run->closing.accepts = NULL;
	replay->request = &run->closing;
	/* Spans that nobody asked for still pass their fields on to those inside them. */
	memset(replay->uses, USE_MADE | USE_DELIVERED, KIND_COUNT);
}

/* Sets the digest at the slice's end, and whether it is sound. */
static bool slice_run(struct replay_tables *tables, struct replay_request request, int fd,
		      const struct capture *model, struct slice_run *run, struct error *err)
{
	const struct slice *slice = run->slice;
	struct journal *journal = &run->result->journal;
	struct capture *capture = xcalloc(1, sizeof(*capture));
	AUTO_VEC struct tallies tallies = { 0 };

	capture->name = name_hold(model->name);
	capture->operand = model->operand;
	capture->length_ns = model->length_ns;
	request.slice = run;
	request.quiet_bytes = slice->from_bytes;
	request.tallies = &tallies;
	request.checks_rest = !slice->to_bytes;

	const bool ok = (lseek(fd, 0, SEEK_SET) == 0 || fail_errno(err, "cannot seek in it")) &&
			replay_run(tables, &request, fd,
				   (struct reader_options){
					   .start = slice->start.chunks ? &slice->start : NULL },
				   capture, err);

	journal->status = capture->status;
	journal->to_ns = capture->to_ns;
	journal->read_to_end = capture->read_to_end;
	run->result->closing_digest = run->digest;
	run->result->is_sound =
		ok && !*request.stopped && !(slice->start.chunks && capture->needs_past) &&
		(!slice->to_bytes || (capture->status.bytes == slice->to_bytes &&
				      !capture->status.damaged_chunks && !capture->is_excerpt));
	capture_free(capture);
	return ok;
}

/* The digest cuts the open spans, so the chunk before the slice is replayed once for that alone. */
bool slice_replay(struct replay_tables *tables, const struct replay_request *request, int fd,
		  const struct capture *model, const struct slice *slice,
		  struct slice_result *result, struct error *err)
{
	const struct slice approach = { slice->start, slice->from_bytes, slice->from_bytes };

	if (slice->from_bytes) {
		struct slice_result opening = { 0 };
		const bool ok = slice_run(tables, *request, fd, model,
					  &(struct slice_run){ &approach, &opening }, err);

		journal_release(&opening.journal);
		result->opening_digest = opening.closing_digest;
		if (!opening.is_sound)
			return ok;
	}
	return slice_run(tables, *request, fd, model, &(struct slice_run){ slice, result }, err);
}
