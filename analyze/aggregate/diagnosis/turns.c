// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Turns that ran for unusually long. A server at full load does not pause either, so length is not
 * enough: the samples must show that the thread had left its routine.
 */
#include <math.h>

#include "analyze/aggregate/diagnosis/diagnosis.h"
#include "replay/spans/frames.h"
#include "replay/spans/sites.h"

#define UNUSUAL_TIMES 10
#define UNUSUAL_RUN_TIMES 4
#define USUAL_FROM_RUNS 20

/* A crew that starts or ends does things that it does only once. */
#define SETTLED_PAUSES 10

/* A function stands for some samples if it is in this part of them, and is rare if in under that of
 * the routine. */
#define COVERS 0.7
#define RARE 0.15

/* If so few samples of a crew's long turns are in reads and writes, those turns are not its loop at
 * full load. */
#define HARDLY_EVER 0.02
#define ALL_THROUGH 0.2

/* How often chance may pass for a stall, in all the samples of a crew's long turns. */
#define FALSE_ALARMS 0.01

/* So many samples are enough to choose by. */
#define SAMPLES_READ 64

/* Briefer stalls of a crew are taken together, and their samples then name the function. */
#define NAMED_FROM_SAMPLES 3

static bool stack_has_frame(const struct stack *named, const struct frame *frame)
{
	for (u32 i = 0; named && i < named->count; i++)
		if (named->frames[i] == frame)
			return true;
	return false;
}

static double frame_share(struct activities samples, const struct frame *frame)
{
	const size_t step = samples.count / SAMPLES_READ + 1;
	double having = 0, read = 0;

	for (size_t i = 0; i < samples.count; i += step) {
		having += stack_has_frame(stack_named(samples.items[i].stack), frame);
		read++;
	}
	return having / read;
}

/* The outermost rare function, where the thread left its routine; or else the innermost of all. */
static struct text *sample_function(const struct habits *habits, const struct crew *crew,
				    struct activities samples, const struct stack *named)
{
	struct text *innermost = NULL, *rare = NULL, *other = NULL;

	for (u32 i = 0; named && i < named->count; i++) {
		struct frame *frame = named->frames[i];

		if (frame_is_mark(frame) || frame_share(samples, frame) < COVERS)
			continue;
		other = other ?: frame_name(frame);
		if (!frame_is_own(frame))
			continue;
		innermost = innermost ?: frame_name(frame);
		if (habits_function_chance(habits, crew, frame_name(frame)) < RARE)
			rare = frame_name(frame);
	}
	return rare ?: innermost ?: other;
}

struct text *samples_function(struct diagnosis *diagnosis, const struct identity *who,
			      struct activities samples)
{
	const struct crew *crew = habits_crew(&diagnosis->habits, who);
	struct text *best = NULL;

	/* Any one sample may lie outside it. */
	for (size_t part = 1; part <= 3 && samples.count; part++) {
		struct text *function =
			sample_function(&diagnosis->habits, crew, samples,
					stack_named(samples.items[samples.count * part / 4].stack));

		if (function &&
		    (!best || habits_function_chance(&diagnosis->habits, crew, function) <
				      habits_function_chance(&diagnosis->habits, crew, best)))
			best = function;
	}
	return best;
}

/* Stalls of a sample or two prove little one by one, but chance does not put one rare function in
 * many. */
static bool function_recurs(const struct diagnosis *diagnosis, const struct crew *crew,
			    const struct text *function)
{
	const u64 endings =
		function ? habits_function_endings(&diagnosis->habits, crew, function) : 0;

	if (endings < NAMED_FROM_SAMPLES)
		return false;

	const double expected = habits_function_chance(&diagnosis->habits, crew, function) *
				(double)crew->long_turn_samples;

	/* Chernoff's bound; any of the routine's functions could have been the one. */
	return pow(M_E * expected / (double)endings, (double)endings) < FALSE_ALARMS * FALSE_ALARMS;
}

/* @run is a series of samples of which none is in a read or a write. */
static bool run_is_stall(struct diagnosis *diagnosis, const struct crew *crew,
			 struct activities run, const struct text *function, bool is_whole_turn)
{
	const double transferring =
		(double)crew->long_turn_transfers / (double)MAX(crew->long_turn_samples, 1);
	const double chance =
		(1 - transferring) *
		(function ? habits_function_chance(&diagnosis->habits, crew, function) : 1);

	if ((is_whole_turn && transferring < HARDLY_EVER) ||
	    function_recurs(diagnosis, crew, function))
		return true;

	/* A loop at full load has long turns too, but it reads and writes all through them. */
	const bool breaks_flow = transferring > ALL_THROUGH && crew->runs >= USUAL_FROM_RUNS &&
				 run.count * crew->runs >= UNUSUAL_TIMES * crew->run_samples;

	/* A loop that reads and writes in batches has long turns, or long runs, all the time. */
	if (!breaks_flow && crew->long_turns >= USUAL_FROM_RUNS &&
	    run.count * crew->long_turns < UNUSUAL_RUN_TIMES * crew->long_turn_samples &&
	    crew->long_turn_samples > UNUSUAL_RUN_TIMES * crew->routine_samples / 2)
		return false;
	if (crew->runs >= USUAL_FROM_RUNS &&
	    run.count * crew->runs <
		    (chance < RARE ? UNUSUAL_RUN_TIMES : UNUSUAL_TIMES) * crew->run_samples)
		return false;
	/* A common function comes in runs of its own accord, as the mix of requests changes. */
	return pow(chance, COVERS * (double)run.count) * (double)MAX(crew->long_turn_samples, 1) <
	       (chance < RARE ? FALSE_ALARMS : FALSE_ALARMS * FALSE_ALARMS);
}

static void stall_charge(struct diagnosis *diagnosis, const struct span *span,
			 struct time_range range, u64 running_ns, struct activities samples,
			 struct text *function)
{
	const struct crew *crew = habits_pace(&diagnosis->habits, span)->crew;
	struct ledger_cause *cause =
		samples.count >= NAMED_FROM_SAMPLES || function_recurs(diagnosis, crew, function)
			? ledger_cause_of(&diagnosis->ledger, CAUSE_FUNCTION, function)
			: ledger_find(&diagnosis->ledger, CAUSE_FUNCTION, crew->key, NULL);
	struct episode episode = episode_of(diagnosis, span, range);

	episode.site = NULL;
	cause_charge(cause, &episode, running_ns);
	vec_each(&samples, sample)
		shares_add(&cause->stacks, NULL, stack_named(sample->stack), 1);
}

static void runs_judge(struct diagnosis *diagnosis, const struct pace *pace,
		       const struct span *span, struct time_range turn, struct activities samples)
{
	for (size_t first = 0, end; first < samples.count; first = end + 1) {
		for (end = first;
		     end < samples.count && !sample_transfers(samples.items[end].stack);)
			end++;

		const struct activities run = { samples.items + first, end - first };
		struct text *function = samples_function(diagnosis, span->who, run);

		if (!run.count ||
		    !run_is_stall(diagnosis, pace->crew, run, function, run.count == samples.count))
			continue;

		const struct time_range range = { first ? run.items->start_ns : turn.from_ns,
						  end < samples.count ? samples.items[end].start_ns
								      : turn.to_ns };

		/* Its samples missed all its reads and writes by chance. */
		if (pace_kept_answering(pace, range))
			continue;
		stall_charge(diagnosis, span, range,
			     MIN(pace->turn_ns / samples.count * run.count, range_ns(range)), run,
			     function);
	}
}

void turn_judge(struct diagnosis *diagnosis, const struct pace *pace, const struct span *span,
		u64 end_ns)
{
	const struct crew *crew = pace->crew;
	const struct time_range turn = { pace->turn_from_ns, end_ns };
	const bool has_started = pace->is_older || crew->pauses_replayed >= SETTLED_PAUSES;
	const bool goes_on = span_range(span).to_ns >= span->capture->to_ns ||
			     crew->pauses_replayed + SETTLED_PAUSES <= crew->pauses;

	if (pace->turn_ns < NOTABLE_NS || pace->turn_is_broken || !pace->turn_is_chosen ||
	    !has_started || !goes_on ||
	    pace->turn_ns / UNUSUAL_TIMES < habits_usual_turn_ns(&diagnosis->habits, pace))
		return;

	const struct activities samples =
		samples_within(history_of_thread(span->capture, span->task).timeline, turn);

	/* Where samples were being taken, a long turn without any is one in which the machine stood
	 * still. */
	if (!kinds_any(capture_kinds(span->capture), PROPERTY_SAMPLE))
		stall_charge(diagnosis, span, turn, pace->turn_ns, samples, NULL);
	runs_judge(diagnosis, pace, span, turn, samples);
}
