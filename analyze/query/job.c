// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/query/job.h"

#include "analyze/query/visit.h"
#include "format/outline.h"

static bool job_accepts(void *driver, const struct span *span)
{
	struct job *job = driver;

	return selector_accepts(&job->selector, span, job->left_out);
}

static void job_pause(void *driver, u64 read_bytes UNUSED)
{
	struct job *job = driver;

	job->stopped |= job->cancelled || (job->pass->pause && !job->pass->pause(job->part));
}

struct job *job_new(const struct analysis *analysis, const struct pass *pass,
		    const struct input *input, int fd, const struct slice *slice)
{
	struct job *job = xcalloc(1, sizeof(*job));
	struct replay_request *request = &job->request;

	job->input = input;
	job->slice = *slice;
	job->pass = pass;
	job->fd = fd;
	job->tables.vocabulary.schema = schema_borrow(&analysis->tables->vocabulary.schema);
	job->tables.functions.patterns = analysis->tables->functions.patterns;
	job->stopped = !selector_copy(&job->selector, &analysis->selector, analysis->query);
	job->model.name = text_from(&job->tables.vocabulary.pool, input->path);
	job->model.operand = input->operand;
	job->part = pass->parts->make(pass->context);

	*request = request_of_pass(analysis, pass);
	request->to_ns = UINT64_MAX;
	request->consumer.context = job->part;
	request->driver = job;
	request->accepts = request->accepts ? job_accepts : NULL;
	request->pause = job_pause;
	request->stopped = &job->stopped;
	return job;
}

void job_run(void *argument)
{
	struct job *job = argument;
	struct capture_outline outline;
	struct error repeated; /* whoever finds the result unsound will meet the same fault */

	if (job->cancelled || job->stopped || !capture_outline(job->fd, NULL, &outline))
		return;
	job->model.length_ns = outline.length_ns;
	slice_replay(&job->tables, &job->request, job->fd, &job->model, &job->slice, &job->result,
		     &repeated);
	job->result.is_sound &= !job->tables.vocabulary.schema.outgrown;
}

void job_merge(struct job *job, struct analysis *analysis, struct journal *journal)
{
	AUTO(adoption_release) struct adoption adoption = { analysis->tables, &job->tables };

	journal_append(journal, &job->result.journal, &adoption);
	job->pass->parts->merge(job->pass->context, job->part, &adoption);
	for (enum default_filter filter = 0; filter < DEFAULT_FILTER_COUNT; filter++)
		total_merge(&analysis->result.left_out[filter], &job->left_out[filter]);
}

void job_free(struct job *job)
{
	job->pass->parts->free(job->part);
	journal_release(&job->result.journal);
	name_drop(job->model.name);
	selector_release(&job->selector);
	tables_release(&job->tables);
	guard_close(&job->fd);
	free(job);
}
