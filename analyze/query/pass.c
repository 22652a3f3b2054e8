// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/query/pass.h"

#include <stdarg.h>

#include "base/units.h"
#include "format/tail.h"
#include "replay/replay.h"

#define MAX_THREADS 64
#define DEFAULT_MAX_THREADS 3

bool analysis_init(struct analysis *analysis, const struct query *query, struct error *err)
{
	analysis->query = query;
	analysis->functions.patterns = &query->functions;
	progress_init(&analysis->progress);
	if (symbolizer_is_wanted(&query->symbols)) {
		analysis->enricher.symbolizer = symbolizer_new(&query->symbols, err);
		if (!analysis->enricher.symbolizer)
			return false;
	}
	return inputs_find(&analysis->inputs, &query->paths, err);
}

static void last_pass_forget(struct analysis *analysis)
{
	vec_each(&analysis->captures, capture)
		capture_free(*capture);
	vec_release(&analysis->captures);
	vec_release(&analysis->tallies);
	analysis->apart.idle_total = analysis->apart.lockless_total = (struct apart_total){ 0 };
	analysis->stopped = false;
}

void analysis_release(struct analysis *analysis)
{
	last_pass_forget(analysis);
	vec_each(&analysis->tests, test)
		if (test->release)
			test->release(test->context);
	vec_release(&analysis->tests);
	functions_release(&analysis->functions);
	list_release(&analysis->notes);
	list_release(&analysis->input_faults);
	enricher_release(&analysis->enricher);
	inputs_release(&analysis->inputs);
	vocabulary_release(&analysis->vocabulary);
}

void analysis_note(struct analysis *analysis, const char *format, ...)
{
	char note[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(note, sizeof(note), format, arguments);
	va_end(arguments);
	vec_each(&analysis->notes, known)
		if (!strcmp(*known, note))
			return;
	vec_push(&analysis->notes, xstrdup(note));
}

void analysis_tally(struct analysis *analysis, const char *what, u64 count)
{
	vec_each(&analysis->tallies, tally)
		if (tally->what == what) {
			tally->count += count;
			return;
		}
	if (count)
		vec_push(&analysis->tallies, (struct tally){ what, count });
}

u64 analysis_duration_ns(const struct analysis *analysis)
{
	u64 total_ns = 0;

	vec_each(&analysis->captures, capture)
		total_ns += capture_duration_ns(*capture);
	return total_ns;
}

u32 analysis_recorded_kinds(const struct analysis *analysis)
{
	u32 kinds = 0;

	vec_each(&analysis->captures, capture)
		kinds |= sources_kinds((*capture)->sources);
	return kinds;
}

const char *analysis_label(const struct analysis *analysis)
{
	return analysis->inputs.count == 1 ? input_label(analysis->inputs.items) : "these captures";
}

static unsigned thread_count(const struct query *query)
{
	long spare = sysconf(_SC_NPROCESSORS_ONLN) - 1;

	if (query->threads.given)
		return (unsigned)MIN(query->threads.count, MAX_THREADS);
	return (unsigned)MIN(MAX(spare, 0), DEFAULT_MAX_THREADS);
}

static struct capture *capture_new(struct analysis *analysis, const struct input *input)
{
	struct capture *capture = xcalloc(1, sizeof(*capture));

	capture->vocabulary = &analysis->vocabulary;
	capture->name = text_from(&analysis->vocabulary.pool, input->path);
	capture->sources = ~0U;
	return capture;
}

static u64 expected_ns(int fd, const struct reader_status *status,
		       const struct replay_request *request)
{
	u64 end_ns;

	if (!capture_tail_time(fd, status->capture_id, &end_ns))
		return 0;
	end_ns = MIN(end_ns - MIN(status->start_ns, end_ns), request->to_ns);
	return end_ns - MIN(request->from_ns, end_ns);
}

static bool input_replay(struct analysis *analysis, struct input *input,
			 struct replay_request *request, struct error *err)
{
	AUTO_CLOSE int fd = input_open(input, request->pass->again, err);
	struct reader_options options = { .names = &analysis->vocabulary.pool,
					  .skip_before_ns = request->from_ns,
					  .threads = thread_count(analysis->query),
					  .wanted = replay_wanted_events(request->pass),
					  .defined = request->pass->stack,
					  .context = request->pass->context };

	if (fd < 0)
		return false;
	request->seekable = !input->drained;
	progress_open(&analysis->progress, fd, (size_t)(input - analysis->inputs.items),
		      analysis->inputs.count);

	struct reader *reader = reader_open(fd, &options, err);

	if (reader)
		request->capture->expected_ns = expected_ns(fd, reader_status(reader), request);
	else if (input->in_folder && analysis->inputs.count > 1)
		err->kind = ERR_DAMAGED; /* such as the empty file that a failed copy leaves */

	bool ok = reader && replay_run(analysis, reader, request, err);

	reader_free(reader);
	progress_clear(&analysis->progress);
	if (!ok)
		error_prepend(err, "%s: ", input_label(input));
	return ok;
}

/* Reads the capture's notes on its clock, from those that stand at @from_ns on. */
static bool wall_clock_scan(struct analysis *analysis, struct input *input, u64 from_ns,
			    struct wall_clock *clock, struct error *err)
{
	struct capture *capture = capture_new(analysis, input);
	struct pass pass = { .again = true };
	struct replay_request request = { &pass, capture, from_ns, UINT64_MAX };
	bool ok = input_replay(analysis, input, &request, err);

	if (ok && !capture_fact_number(capture, "wall_clock_ns", &clock->start_ns))
		ok = fail(err, ERR_FAILED,
			  "%s does not say when it began; give --time from its start, like 1s,2s",
			  input_label(input));
	vec_release(&clock->steps);
	clock->steps = TAKE_LEAVING(capture->clock_steps, (struct clock_steps){ 0 });
	clock->duration_ns = capture->status.end_ns - capture->status.start_ns;
	capture_free(capture);
	return ok;
}

/* The last segment shows whether the clock was ever set, and only then is the rest read. */
static bool wall_clock_read(struct analysis *analysis, struct input *input,
			    struct wall_clock *clock, struct error *err)
{
	if (wall_clock_scan(analysis, input, INT64_MAX, clock, err) && !clock->steps.count)
		return true;
	return wall_clock_scan(analysis, input, 0, clock, err);
}

static bool input_analyze(struct analysis *analysis, struct input *input, const struct pass *pass,
			  struct error *err)
{
	const struct window *window = &analysis->query->window;
	struct replay_request request = { pass, capture_new(analysis, input) };
	struct wall_clock clock = { 0 };

	vec_push(&analysis->captures, request.capture);

	bool ok = !window_needs_clock(window) || wall_clock_read(analysis, input, &clock, err);

	window_resolve(window, &clock, &request.from_ns, &request.to_ns);
	vec_release(&clock.steps);
	return ok && input_replay(analysis, input, &request, err);
}

static bool window_check(const struct analysis *analysis, struct error *err)
{
	if (!window_is_set(&analysis->query->window) || analysis_duration_ns(analysis) ||
	    analysis->stopped)
		return true;

	const struct capture *first = analysis->captures.items[0];
	u64 wall_clock_ns;

	error_set(err,
		  first->status.damaged_chunks || capture_is_cut(first) ? ERR_DAMAGED : ERR_FAILED,
		  "--time lies outside %s", analysis_label(analysis));
	if (analysis->captures.count > 1)
		return false;
	if (capture_fact_number(first, "wall_clock_ns", &wall_clock_ns))
		error_append(err, "; it began at %s", date_format(wall_clock_ns).text);
	if (first->read_to_end)
		error_append(err, "; it lasts %s",
			     duration_format(first->status.end_ns - first->status.start_ns).text);
	return false;
}

static bool kinds_check(const struct analysis *analysis, u32 kinds, struct error *err)
{
	u32 missing = kinds & ~analysis_recorded_kinds(analysis);

	if (!missing || (kinds == ALL_KINDS && missing != kinds))
		return true;

	const struct kind_info *kind = kind_info(__builtin_ctz(missing));
	const struct text *why = analysis->captures.items[0]->coverage[kind->source].note;

	error_set(err, ERR_FAILED, "there are no %s spans in %s: the source %s was not recorded",
		  kind->name, analysis_label(analysis), source_name(kind->source));
	if (why)
		error_append(err, " (%.300s)", why->bytes);
	if (kind->source == SOURCE_calls)
		error_append(err, "\nRecord them with: krec -f FUNCTION -- COMMAND");
	else
		error_append(err, "\nRecord them with: krec -e +%s -- COMMAND",
			     source_name(kind->source));
	return false;
}

bool analysis_run(struct analysis *analysis, const struct pass *pass, struct error *err)
{
	last_pass_forget(analysis);
	analysis->kinds = pass->kinds;
	analysis->progress.passes++;
	for (size_t i = 0; i < analysis->inputs.count && !analysis->stopped; i++) {
		if (input_analyze(analysis, &analysis->inputs.items[i], pass, err))
			continue;
		/* One ruined file must not cost the results of the others. */
		if (err->kind != ERR_DAMAGED || analysis->inputs.count == 1)
			return false;
		analysis_note(analysis, "Left out %s", err->text);
		vec_last(&analysis->captures)->status.damaged_chunks++;
	}
	if (!window_check(analysis, err))
		return false;
	if (pass->optional)
		return true;
	if (pass->kinds & KIND_BIT(call) && !pass->unfiltered &&
	    !functions_check(&analysis->functions, analysis_label(analysis), err))
		return false;
	return kinds_check(analysis, pass->kinds, err);
}
