// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/query/twin.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "analyze/query/pass.h"
#include "base/workers.h"

/* The memory of a pass grows with the tasks, and two at once need it twice. */
#define DOUBLED_MAX_TASKS 40000

/* Keys are given out in order, so the last segment has about the highest. */
static u64 tasks_estimate(const char *path)
{
	AUTO(names_release) struct names names = { 0 };
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct error repeated; /* a pass will meet the same fault */
	struct reader *reader = reader_open(
		fd, &(struct reader_options){ .names = &names, .skip_before_ns = UINT64_MAX },
		&repeated);
	u64 highest = 0;

	for (struct batch batch;
	     reader && reader_next(reader, &batch, &repeated) && batch.type != BATCH_END;)
		for (size_t i = 0; i < batch.count; i++)
			highest = MAX(highest, batch.events[i]->task);
	reader_free(reader);
	return highest;
}

static bool inputs_can_be_doubled(const struct inputs *inputs)
{
	struct stat status;
	u64 tasks = 0;

	vec_each(inputs, input)
		if (!strcmp(input->path, "-") || stat(input->path, &status) ||
		    !S_ISREG(status.st_mode) ||
		    (tasks += tasks_estimate(input->path)) > DOUBLED_MAX_TASKS)
			return false;
	return true;
}

static bool can_be_doubled(const struct analysis *analysis)
{
	const struct field_set fields =
		selector_fields(&analysis->selector, analysis->query->kinds);

	return query_spare_threads(analysis->query) && analysis_can_be_shared(analysis, &fields) &&
	       inputs_can_be_doubled(&analysis->inputs);
}

/* The query shares all its lists with the first, but has the kinds of its own schema. */
static bool twin_init(struct twin *twin, const struct analysis *first)
{
	struct analysis *analysis = &twin->analysis;

	twin->query = *first->query;
	analysis->query = &twin->query;
	analysis->tables = &twin->tables;
	progress_end(&analysis->progress);
	twin->tables.functions.patterns = &twin->query.functions;
	vec_each(&first->inputs, input) {
		inputs_add(&analysis->inputs, input->path);
		vec_last(&analysis->inputs).operand = input->operand;
		vec_last(&analysis->inputs).in_folder = input->in_folder;
	}
	analysis_read_schema(analysis);
	return query_resolve(&twin->query, &twin->tables.vocabulary.schema, "all", &twin->err) &&
	       selector_copy(&analysis->selector, &first->selector, &twin->query);
}

static void twin_run(void *argument)
{
	struct twin *twin = argument;

	twin->ok = twin->run(twin->context, &twin->analysis, &twin->err);
}

bool twin_start(struct twin *twin, struct analysis *analysis,
		bool (*run)(void *context, struct analysis *analysis, struct error *err),
		void *context)
{
	if (!can_be_doubled(analysis) || !twin_init(twin, analysis)) {
		twin->ok = run(context, analysis, &twin->err);
		return twin->ok;
	}
	analysis->lent_threads = twin->analysis.lent_threads =
		query_spare_threads(analysis->query) / 2 + 1;
	twin->run = run;
	twin->context = context;
	twin->earlier_notes = analysis->notes.count;
	twin->thread = workers_new(1, 1, twin_run);
	workers_give(twin->thread, twin);
	return true;
}

bool twin_finish(struct twin *twin, struct analysis *analysis, struct error *err)
{
	if (twin->thread) {
		AUTO_LIST struct strings own = TAKE_LEAVING(analysis->notes, (struct strings){ 0 });

		workers_take(twin->thread, true);
		workers_free(TAKE(twin->thread));
		analysis->lent_threads = 0;
		for (size_t i = 0; i < twin->earlier_notes; i++)
			analysis_note(analysis, "%s", own.items[i]);
		vec_each(&twin->analysis.notes, note)
			analysis_note(analysis, "%s", *note);
		vec_each(&own, note)
			analysis_note(analysis, "%s", *note);
	}
	if (!twin->ok)
		*err = twin->err;
	return twin->ok;
}

void twin_release(struct twin *twin)
{
	analysis_release(&twin->analysis);
	tables_release(&twin->tables);
}
