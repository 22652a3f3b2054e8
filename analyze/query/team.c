// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/query/team.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "analyze/query/job.h"
#include "base/workers.h"

/* So that a thread has more to do while the oldest job is still running, or is being merged. */
#define JOBS_PER_THREAD 2

struct team {
	struct analysis *analysis;
	const struct pass *pass;
	struct workers *workers;
	unsigned threads;
	bool slices_captures;

	VEC(struct job *) jobs; /* in order; the first `finished` have come back */
	size_t finished;
	const struct input *planned; /* the input of `slices`, or NULL before the first */
	struct stat planned_file;
	struct slices slices;
	size_t slices_given;
};

struct team *team_new(struct analysis *analysis, const struct pass *pass)
{
	const struct replay_request request = request_of_pass(analysis, pass);
	struct team team = { analysis, pass, .threads = query_spare_threads(analysis->query) + 1,
			     .slices_captures = request_can_be_sliced(&request) };

	if (team.threads == 1 || !pass->parts || window_is_set(&analysis->query->window) ||
	    !analysis_can_be_shared(analysis, &request.fields) ||
	    (!team.slices_captures && analysis->inputs.count == 1))
		return NULL;
	return xmemdup(&team, sizeof(team));
}

/* A descriptor of its own for @input, if that is still the regular file of @status; or -1. */
static int file_reopen(const struct input *input, const struct stat *status)
{
	AUTO_CLOSE int fd = S_ISREG(status->st_mode) ? open(input->path, O_RDONLY | O_CLOEXEC) : -1;
	struct stat now;

	return !fstat(fd, &now) && now.st_dev == status->st_dev && now.st_ino == status->st_ino
		       ? TAKE_FD(fd)
		       : -1;
}

/* Returns false once every input has been planned. */
static bool next_input_plan(struct team *team)
{
	struct analysis *analysis = team->analysis;
	struct inputs *inputs = &analysis->inputs;
	struct input *input =
		inputs->items + (team->planned ? team->planned - inputs->items + 1 : 0);

	if (input == inputs->items + inputs->count)
		return false;
	team->planned = input;
	team->slices_given = 0;
	vec_release(&team->slices);
	if (!strcmp(input->path, "-") || stat(input->path, &team->planned_file))
		return true;

	AUTO_CLOSE int fd = file_reopen(input, &team->planned_file);

	team->slices = slices_plan(fd, team->slices_captures ? team->threads : 1);
	if (inputs->count == 1 && team->slices.count == 1)
		team->slices.count = 0;
	if (!team->slices.count || team->workers)
		return true;
	/* No job can add a kind to the schema, and later captures mostly declare the same. */
	capture_declare(&(struct visit_place){ analysis, input, fd }, false);
	team->workers =
		workers_new(team->threads, (size_t)JOBS_PER_THREAD * team->threads, job_run);
	return true;
}

static void jobs_give(struct team *team)
{
	while (team->jobs.count < (size_t)JOBS_PER_THREAD * team->threads) {
		if (team->slices_given == team->slices.count) {
			if (!next_input_plan(team))
				return;
			continue;
		}
		vec_push(&team->jobs, job_new(team->analysis, team->pass, team->planned,
					      file_reopen(team->planned, &team->planned_file),
					      &team->slices.items[team->slices_given++]));
		workers_give(team->workers, vec_last(&team->jobs));
	}
}

static struct job *oldest_take(struct team *team)
{
	struct job *job = team->jobs.items[0];

	if (team->finished)
		team->finished--;
	else
		workers_take(team->workers, true);
	memmove((void *)team->jobs.items, (void *)(team->jobs.items + 1),
		--team->jobs.count * sizeof(struct job *));
	return job;
}

/* Gives up what is left of the inputs before @end. */
static void inputs_drop(struct team *team, const struct input *end)
{
	vec_each(&team->jobs, job)
		(*job)->cancelled |= (*job)->input < end;
	while (team->jobs.count && team->jobs.items[0]->input < end)
		job_free(oldest_take(team));
	if (team->planned && team->planned < end)
		team->slices_given = team->slices.count;
}

void team_settle(struct team *team)
{
	for (; team && team->finished < team->jobs.count; team->finished++)
		workers_take(team->workers, true);
}

void team_free(struct team *team)
{
	if (!team)
		return;
	inputs_drop(team, team->analysis->inputs.items + team->analysis->inputs.count);
	workers_free(team->workers);
	vec_release(&team->jobs);
	vec_release(&team->slices);
	free(team);
}

/* One capture, as far as its slices have been merged. */
struct merging {
	struct journal journal;
	struct slice last;
	u64 digest;
	bool begun;
};

static bool job_follows(const struct job *job, const struct merging *merging,
			const struct visit_place *place)
{
	struct stat own, visited;

	return job->result.is_sound && job->result.opening_digest == merging->digest &&
	       !fstat(job->fd, &own) && !fstat(place->fd, &visited) &&
	       own.st_dev == visited.st_dev && own.st_ino == visited.st_ino;
}

/* The next slice, or NULL if it cannot be had. One that fails is tried again from further back. */
static struct job *next_job(struct team *team, const struct merging *merging,
			    const struct visit_place *place)
{
	jobs_give(team);
	if (!team->jobs.count || team->jobs.items[0]->input != place->input)
		return NULL;

	struct job *job = oldest_take(team);

	jobs_give(team);
	if (merging->begun && !job_follows(job, merging, place)) {
		struct slice longer = job->slice;
		const int fd = TAKE_FD(job->fd);

		longer.start = merging->last.start;
		job_free(job);
		job = job_new(team->analysis, team->pass, place->input, fd, &longer);
		job_run(job);
	}
	if (job_follows(job, merging, place))
		return job;
	job_free(job);
	return NULL;
}

/* Returns whether no more of the capture is needed. */
static bool slices_merge(struct team *team, struct merging *merging,
			 const struct visit_place *place)
{
	struct analysis *analysis = team->analysis;
	const struct pass *pass = team->pass;

	for (struct job *job; (job = next_job(team, merging, place));) {
		job_merge(job, analysis, &merging->journal);
		merging->last = job->slice;
		merging->digest = job->result.closing_digest;
		merging->begun = true;
		job_free(job);
		progress_show(&analysis->progress, merging->journal.status.bytes);
		analysis->result.stopped |= pass->pause && !pass->pause(pass->context);
		if (!merging->last.to_bytes || analysis->result.stopped)
			return true;
	}
	return false;
}

bool team_visit(struct team *team, const struct visit_place *place, const struct pass *pass,
		struct capture *capture, struct error *err)
{
	struct merging merging = { 0 };
	bool done = false;

	if (team && !capture->offset_bytes) {
		inputs_drop(team, place->input);
		done = slices_merge(team, &merging, place);
	}
	if (done) {
		struct replay_request request = request_of_pass(team->analysis, pass);

		request.tallies = &team->analysis->result.tallies;
		journal_apply(&merging.journal, team->analysis->tables, &request, capture);
	} else if (team) {
		inputs_drop(team, place->input + 1);
		team_settle(team);
	}
	journal_release(&merging.journal);
	return done || capture_visit(place, pass, merging.last.to_bytes, capture, err);
}
