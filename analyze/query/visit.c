// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/query/visit.h"

/* One thread replays what these decode, and more than this many would only wait for it. */
#define DECODING_MAX_THREADS 3U

static struct reader_options reading_of(const struct visit_place *place)
{
	return (struct reader_options){ .threads = MIN(query_spare_threads(place->analysis->query) -
							       place->analysis->lent_threads,
						       DECODING_MAX_THREADS),
					.unread = &place->input->unread };
}

bool capture_return(const struct visit_place *place, const struct capture *capture,
		    struct error *err)
{
	return lseek(place->fd, capture->offset_bytes, SEEK_SET) >= 0 ||
	       fail_errno(err, "cannot seek in it");
}

/* Replays no spans, only what @capture says about itself. */
static bool facts_read(const struct visit_place *place, struct replay_request request,
		       struct reader_options reading, struct capture *capture, struct error *err)
{
	AUTO_VEC struct tallies tallies = { 0 };

	request.stopped = &(bool){ false };
	request.tallies = &tallies;
	return replay_run(place->analysis->tables, &request, place->fd, reading, capture, err);
}

bool capture_declare(const struct visit_place *place, bool to_end)
{
	struct capture *capture = xcalloc(1, sizeof(*capture));
	const struct reader_options reading = { .unread = &place->input->unread, .peeks = true };
	struct error ignored;
	bool followed =
		facts_read(place, (struct replay_request){ .to_ns = 1, .checks_rest = to_end },
			   reading, capture, &ignored) &&
		to_end && capture->status.followed;

	capture_free(capture);
	return followed;
}

/* Reads the capture's notes on its clock, from those that hold at @from_ns on. */
static bool wall_clock_scan(const struct visit_place *place, const struct capture *capture,
			    u64 from_ns, struct wall_clock *clock, struct error *err)
{
	struct capture *facts = xcalloc(1, sizeof(*facts));
	bool ok = facts_read(place,
			     (struct replay_request){ .from_ns = from_ns, .to_ns = UINT64_MAX },
			     reading_of(place), facts, err);

	if (ok && !capture_fact_number(facts, "wall_clock_ns", &clock->start_ns))
		ok = fail(err, ERR_FAILED,
			  "it does not say when it began; give --time from its start, like 1s,2s");
	vec_release(&clock->steps);
	clock->steps = TAKE_LEAVING(facts->clock_steps, (struct clock_steps){ 0 });
	clock->duration_ns = facts->status.end_ns - facts->status.start_ns;
	capture_free(facts);
	return capture_return(place, capture, err) && ok;
}

/* The last segment shows whether the clock was ever set, and only then is the rest read. */
static bool window_find(const struct visit_place *place, const struct capture *capture,
			struct replay_request *request, struct error *err)
{
	const struct window *window = &place->analysis->query->window;
	struct wall_clock clock = { 0 };
	bool ok = !window_needs_clock(window) ||
		  (wall_clock_scan(place, capture, INT64_MAX, &clock, err) && !clock.steps.count) ||
		  wall_clock_scan(place, capture, 0, &clock, err);

	window_resolve(window, &clock, &request->from_ns, &request->to_ns);
	vec_release(&clock.steps);
	return ok;
}

bool capture_long_waits(const struct visit_place *place, const struct capture *capture,
			struct long_waits *out, struct error *err)
{
	return capture_return(place, capture, err) &&
	       replay_find_long_waits(place->analysis->tables, place->fd, reading_of(place),
				      capture->length_ns, out, err) &&
	       capture_return(place, capture, err);
}

struct driver {
	struct analysis *analysis;
	const struct pass *pass;
	u64 offset_bytes;
};

static bool driver_accepts(void *driver, const struct span *span)
{
	struct analysis *analysis = ((struct driver *)driver)->analysis;

	return selector_accepts(&analysis->selector, span, analysis->result.left_out);
}

static void driver_pause(void *context, u64 read_bytes)
{
	const struct driver *driver = context;
	const struct pass *pass = driver->pass;

	progress_show(&driver->analysis->progress, driver->offset_bytes + read_bytes);
	if (pass->pause && !pass->pause(pass->context))
		driver->analysis->result.stopped = true;
}

struct replay_request request_of_pass(const struct analysis *analysis, const struct pass *pass)
{
	const struct selector *selector = &analysis->selector;
	const bool selects = !pass->unfiltered && (pass->span || pass->reading) &&
			     selector_narrows(selector, pass->kinds);

	return (struct replay_request){
		.kinds = pass->kinds,
		.fields = selects ? field_set_union(pass->fields,
						    selector_fields(selector, pass->kinds))
				  : pass->fields,
		.consumer = { .context = pass->context,
			      .span = pass->span,
			      .reading = pass->reading,
			      .missing = pass->missing,
			      .thread = pass->thread,
			      .stack = pass->stack,
			      .event = pass->event },
		.trees = pass->trees,
		.every_call = pass->unfiltered,
		.history = pass->history,
		.stalls = pass->stalls,
		.required =
			analysis->inputs.count == 1 && kinds_count(pass->kinds) && !pass->optional,
		.accepts = selects ? driver_accepts : NULL,
		.pause = driver_pause,
	};
}

bool pass_looks_twice(const struct analysis *analysis, const struct pass *pass)
{
	const struct window *window = &analysis->query->window;
	struct replay_request request = request_of_pass(analysis, pass);

	request.to_ns = window->to.type ? 0 : UINT64_MAX;
	return pass->again || window_needs_clock(window) ||
	       replay_needs_long_waits(&request, 0, pass->in_order);
}

bool capture_visit(const struct visit_place *place, const struct pass *pass, u64 quiet_bytes,
		   struct capture *capture, struct error *err)
{
	struct analysis *analysis = place->analysis;
	struct driver driver = { analysis, pass, (u64)MAX(capture->offset_bytes, 0) };
	struct replay_request request = request_of_pass(analysis, pass);
	AUTO(long_waits_release) struct long_waits long_waits = { 0 };

	request.driver = &driver;
	request.quiet_bytes = quiet_bytes;
	request.stopped = &analysis->result.stopped;
	request.tallies = &analysis->result.tallies;
	/* Damage and a missing end are reported wherever they are, but a live stream is not
	 * awaited. */
	request.checks_rest = capture->offset_bytes >= 0;
	if (!window_find(place, capture, &request, err))
		return false;
	if (replay_needs_long_waits(&request, capture->length_ns, pass->in_order)) {
		request.long_waits = &long_waits;
		if (!capture_long_waits(place, capture, &long_waits, err))
			return false;
	}
	return replay_run(analysis->tables, &request, place->fd, reading_of(place), capture, err);
}
