// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/query/pass.h"

#include "analyze/query/function_check.h"
#include "analyze/query/team.h"
#include "base/units.h"
#include "format/outline.h"

/* A capture that this pass has read. */
struct known_capture {
	struct capture_outline outline;
	const struct capture *capture;
};

struct tour {
	struct analysis *analysis;
	const struct pass *pass;
	struct team *team;
	struct map known; /* by the beginning of its outline */
};

static bool is_copy(const void *known, const void *outline)
{
	return outlines_match(&((const struct known_capture *)known)->outline, outline);
}

/* Those after the first in a file are FILE#2, and so on. */
static struct capture *capture_new(const struct visit_place *place, unsigned number)
{
	struct vocabulary *vocabulary = &place->analysis->tables->vocabulary;
	struct capture *capture = xcalloc(1, sizeof(*capture));
	AUTO_FREE char *name = xasprintf(number > 1 ? "%s#%u" : "%s", place->input->path, number);

	capture->vocabulary = vocabulary;
	capture->name = text_from(&vocabulary->pool, name);
	capture->operand = place->input->operand;
	capture->offset_bytes = lseek(place->fd, 0, SEEK_CUR);
	capture->sources = ~0U;
	return capture;
}

/* It is read to its end all the same, since another capture may follow it. */
static bool copy_skip(const struct visit_place *place, struct capture *capture,
		      const struct known_capture *original, struct error *err)
{
	AUTO_VEC struct tallies tallies = { 0 };
	const struct replay_request request = { .checks_rest = true,
						.stopped = &(bool){ false },
						.tallies = &tallies };
	bool ok = replay_run(place->analysis->tables, &request, place->fd,
			     (struct reader_options){ .unread = &place->input->unread }, capture,
			     err);
	const bool has_more = capture->status.chunks > original->capture->status.chunks;

	if (capture->name == original->capture->name)
		analysis_note(place->analysis, "%s was named more than once, and is counted once.",
			      capture->name->bytes);
	else
		analysis_note(place->analysis,
			      "%s is the same capture as %s, and is counted once.%s",
			      capture->name->bytes, original->capture->name->bytes,
			      has_more ? " It holds more of it, so name it alone." : "");
	return ok;
}

/* Sets *@followed if the input holds another. */
static bool capture_analyze(struct tour *tour, const struct visit_place *place, unsigned number,
			    bool *followed, struct error *err)
{
	struct analysis *analysis = tour->analysis;
	struct known_capture known = { .capture = capture_new(place, number) };
	struct capture *capture = (struct capture *)known.capture;
	const bool outlined = capture_outline(place->fd, &place->input->unread, &known.outline);
	const struct known_capture *original =
		outlined ? map_find(&tour->known, known.outline.beginning, is_copy, &known.outline)
			 : NULL;

	capture->length_ns = known.outline.length_ns;
	if (!original) {
		vec_push(&analysis->result.captures, capture);
		map_add(&tour->known, known.outline.beginning, xmemdup(&known, sizeof(known)));
	} else {
		team_settle(tour->team);
	}

	bool ok = original ? copy_skip(place, capture, original, err)
			   : team_visit(tour->team, place, tour->pass, capture, err);

	*followed = capture->read_to_end && capture->status.followed;
	if (ok && !capture->read_to_end && !analysis->result.stopped && !original)
		analysis_note(analysis, "%s was read only as far as the question needed.",
			      input_label(place->input));
	if (original)
		capture_free(capture);
	/* Such as the empty file that a failed copy leaves. */
	if (!ok && !outlined && place->input->in_folder && analysis->inputs.count > 1)
		err->kind = ERR_DAMAGED;
	return ok;
}

static bool input_analyze(struct tour *tour, struct input *input, struct error *err)
{
	struct analysis *analysis = tour->analysis;
	struct pass_result *result = &analysis->result;
	const size_t count = analysis->inputs.count, earlier = result->captures.count;
	AUTO_CLOSE int fd = input_open(input, pass_looks_twice(analysis, tour->pass), err);
	bool ok = true, followed = true;

	/* A recorder that rotates its files removes the oldest at any time. */
	if (fd < 0 && input->in_folder) {
		vec_push(&result->faults, xasprintf("Left out: %s.", err->text));
		return true;
	}
	if (fd < 0)
		return false;
	progress_open(&analysis->progress, fd, (size_t)(input - analysis->inputs.items), count);
	for (unsigned number = 1; ok && followed && !result->stopped; number++)
		ok = capture_analyze(tour, &(struct visit_place){ analysis, input, fd }, number,
				     &followed, err);
	progress_clear(&analysis->progress);
	if (ok)
		return true;
	error_prepend(err, "%s: ", input_label(input));
	/* One ruined file must not cost the results of the others. */
	if (err->kind != ERR_DAMAGED || count == 1 || result->captures.count == earlier)
		return false;
	analysis_note(analysis, "Left out %s", err->text);
	vec_last(&result->captures)->status.damaged_chunks++;
	return true;
}

static bool window_check(const struct analysis *analysis, struct error *err)
{
	if (!window_is_set(&analysis->query->window) || result_duration_ns(&analysis->result) ||
	    analysis->result.stopped)
		return true;

	const struct capture *first = analysis->result.captures.items[0];
	u64 wall_clock_ns;

	error_set(err,
		  first->status.damaged_chunks || capture_is_cut(first) ? ERR_DAMAGED : ERR_FAILED,
		  "--time lies outside %s", analysis_label(analysis));
	if (analysis->result.captures.count > 1)
		return false;
	if (capture_fact_number(first, "wall_clock_ns", &wall_clock_ns))
		error_append(err, "; it began at %s", date_format(wall_clock_ns).text);
	if (first->read_to_end)
		error_append(err, "; it lasts %s",
			     duration_format(first->status.end_ns - first->status.start_ns).text);
	return false;
}

bool kind_absence_fail(const struct kind_info *kind, const char *label, const struct text *why,
		       struct error *err)
{
	error_set(err, ERR_FAILED, "there are no %s spans in %s: the source %s was not recorded",
		  kind->name, label, kind->source_name);
	if (why)
		error_append(err, " (%.300s)", why->bytes);
	if (kind->properties & PROPERTY_NESTS)
		error_append(err, "\nRecord them with: krec -f FUNCTION -- COMMAND");
	else if (!kind->schema)
		error_append(err, "\nRecord them with: krec -e +%s -- COMMAND", kind->source_name);
	return false;
}

static bool kinds_check(const struct analysis *analysis, struct kinds kinds, struct error *err)
{
	const struct kinds missing = kinds_difference(kinds, result_kinds(&analysis->result));
	const struct kind_info *kind = kinds_next(&missing, 0);

	if (!kind || (kinds.all && kinds_count(missing) < kinds_count(kinds)))
		return true;
	return kind_absence_fail(kind, analysis_label(analysis),
				 analysis->result.captures.items[0]->coverage[kind->source].note,
				 err);
}

bool analysis_run(struct analysis *analysis, const struct pass *pass, struct error *err)
{
	struct pass_result *result = &analysis->result;
	struct tour tour = { analysis, pass, team_new(analysis, pass) };
	bool ok = true;

	result_release(result);
	analysis->tables->functions.counts_are_old = true;
	result->kinds = pass->kinds;
	analysis->progress.passes++;
	vec_each(&analysis->inputs, input) {
		if (pass->operands_apart && input != analysis->inputs.items &&
		    input->operand != input[-1].operand)
			map_release_values(&tour.known);
		ok = ok && (result->stopped || input_analyze(&tour, input, err));
	}
	team_free(tour.team);
	map_release_values(&tour.known);
	if (ok && analysis->inputs.count && !result->captures.count)
		return fail(err, ERR_FAILED, "no capture could be opened");
	if (!ok || !window_check(analysis, err) ||
	    !symbolizer_check(analysis->tables->enricher.symbolizer, err))
		return false;
	if (pass->optional)
		return true;
	if (kinds_any(pass->kinds, PROPERTY_NESTS) && !pass->unfiltered &&
	    !functions_check(&analysis->tables->functions, analysis_label(analysis), err))
		return false;
	return kinds_check(analysis, pass->kinds, err);
}

void analysis_read_schema(struct analysis *analysis)
{
	vec_each(&analysis->inputs, input) {
		struct error ignored;
		AUTO_CLOSE int fd = input_peek(input, &ignored);
		struct capture_outline outline;

		/* Only a file that does not end with this capture's end can hold another. */
		for (bool more = fd >= 0; more && capture_outline(fd, &input->unread, &outline);)
			more = capture_declare(&(struct visit_place){ analysis, input, fd },
					       !outline.ending && lseek(fd, 0, SEEK_CUR) >= 0);
	}
}
