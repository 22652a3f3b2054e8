// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/cli/recorder.h"

#include <stdarg.h>
#include <string.h>

#include "base/units.h"
#include "record/cli/facts.h"
#include "record/cli/machine.h"
#include "record/cli/setup.h"
#include "record/naming/userstacks/sideband.h"

#define MISSES_PERIOD_NS NS_PER_S
/* So that a day in which little matches the filter makes a small file. */
#define SPARSE_FLUSH_NS (60 * NS_PER_S)
#define SPARSE_SEGMENT_NS (3600 * NS_PER_S)

/* Where such a program is skipped, the entry is left unmatched, and is counted as that. */
static bool closes_pairs(const struct bpf_program *program)
{
	static const char *const endings[] = { "_exit",	    "_exit_last", "_end",
					       "_complete", "_fexit",	  "_kretprobe" };
	const char *name = bpf_program__name(program);

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		if (!strcmp(name + strlen(name) - MIN(strlen(name), strlen(endings[i])),
			    endings[i]))
			return !program_in_group(program, "tasks");
	return false;
}

/* Events that the kernel's guard against recursion skipped never reach a ring's own count. */
static void misses_read(struct recorder *recorder, bool as_loss)
{
	vec_each(&recorder->recording.sources, use) {
		struct bpf_program *program;
		u64 misses = 0;

		bpf_object__for_each_program(program, recorder->recording.loader.object)
			if (program_in_group(program, source_name(use->source->id)) &&
			    !closes_pairs(program))
				misses += program_misses(loader_fd(&recorder->recording.loader,
								   bpf_program__name(program)));
		if (as_loss && use->on)
			recording_lose(&recorder->recording, use->source->id, LOSS_SKIPPED,
				       misses - use->misses, recorder->misses_read_ns);
		use->misses = misses;
	}
	recorder->misses_read_ns = clock_now_ns();
}

/* A FIFO opens only once it has a reader. */
static bool output_await(struct recorder *recorder, struct error *err)
{
	AUTO(watchdog_stop) struct watchdog watchdog = { .stop_fd = -1 };

	if (output_is_stream(recorder->options.output))
		watchdog_start(&watchdog, recorder, AWAITED_READER);
	return output_open(&recorder->output, recorder->options.output, err);
}

static bool capture_begin(struct recorder *recorder, struct error *err)
{
	if (!output_await(recorder, err))
		return false;
	recorder->clock_fd = machine_clock_watch();
	vec_each(&recorder->recording.sources, use)
		if (use->on || use->note)
			recording_note_coverage(&recorder->recording, use);
	misses_read(recorder, false);
	recorder->recording.start_ns = facts_note(recorder);
	vec_each(&recorder->recording.sources, use)
		if (use->on && use->source->start)
			use->source->start(use->self, &recorder->recording);
	struct writer_options writer = retention_start(&recorder->retention, &recorder->output,
						       recorder->recording.start_ns);
	const bool is_sparse = recorder->judging.options.filter && recorder->output.is_file &&
			       !recorder->retention.recent;

	if (is_sparse)
		writer.segment_ns = SPARSE_SEGMENT_NS;
	recorder->pipeline = pipeline_start(
		&(struct pipeline_options){
			.drain = recorder->recording.drain,
			.writer = writer,
			.judging = recorder->judging.options,
			.quiet_flush_ns = is_sparse ? SPARSE_FLUSH_NS : 0,
			.rotate_ns = recorder->retention.limits.rotate_ns,
			.rotate_bytes = recorder->retention.limits.rotate_bytes,
			.names = &recorder->tables.vocabulary.pool,
			.userstacks = recorder->userstacks,
			.kallsyms = &recorder->recording.kallsyms,
			.observers = &recorder->recording.observers,
			.console = &recorder->recording.console,
			.failed_fd = recorder->failed_fd,
		},
		err);
	return recorder->pipeline != NULL;
}

bool recorder_start(struct recorder *recorder, struct error *err)
{
	AUTO_VEC struct numbers ids = scope_ids(&recorder->recording.scope);

	if (!output_check(recorder->options.output, err))
		return false;
	if (ids.count)
		sideband_warm_up();
	if (!setup_load(recorder, err))
		return false;
	recorder->userstacks = userstacks_new(&(struct userstacks_options){
		&recorder->tables.vocabulary.pool, ids,
		bpf_map__fd(loader_map(&recorder->recording.loader, "switch_counts")),
		bpf_map__fd(loader_map(&recorder->recording.loader, "python_layouts")),
		bpf_map__fd(loader_map(&recorder->recording.loader, "exec_bell")) });
	/* They take a while to read, and with one CPU that time would be the workload's. */
	if (sysconf(_SC_NPROCESSORS_ONLN) == 1)
		recording_kallsyms(&recorder->recording);
	if (!setup_attach(recorder, err))
		return false;
	if (recording_interrupted())
		return fail(err, ERR_FAILED, "interrupted before the recording started");
	return capture_begin(recorder, err);
}

void recorder_tick(struct recorder *recorder)
{
	machine_cpus_follow(recorder);
	vec_each(&recorder->recording.sources, use)
		if (use->on && use->source->tick)
			use->source->tick(use->self, &recorder->recording);
	if (clock_now_ns() >= recorder->misses_read_ns + MISSES_PERIOD_NS)
		misses_read(recorder, true);
}

bool recorder_stop(struct recorder *recorder, struct error *err)
{
	machine_cpus_follow(recorder);
	vec_each(&recorder->recording.sources, use)
		if (use->on && use->source->stop)
			use->source->stop(use->self, &recorder->recording);
	if (userstacks_lost_changes(recorder->userstacks))
		recording_cover(
			&recorder->recording, SOURCE_tasks,
			"changes to memory mappings were lost, so some user frames lack names");
	misses_read(recorder, true);
	recorder->end_ns = drain_stop(recorder->recording.drain);
	return pipeline_finish(recorder->pipeline, err);
}

void recorder_release(struct recorder *recorder)
{
	if (recorder->recording.drain)
		drain_stop(recorder->recording.drain);
	pipeline_free(TAKE(recorder->pipeline));
	vec_each(&recorder->recording.sources, use)
		if (use->source->release)
			use->source->release(use->self, &recorder->recording);
	vec_each(&recorder->recording.sources, use) {
		free(use->self);
		free(use->note);
	}
	drain_free(TAKE(recorder->recording.drain));
	recording_flush_notes(&recorder->recording);
	requests_release(&recorder->recording.arguments);
	if (recorder->userstacks)
		userstacks_free(TAKE(recorder->userstacks));
	kallsyms_free(TAKE(recorder->recording.kallsyms.loaded));
	rings_release(&recorder->recording.rings);
	loader_release(&recorder->recording.loader);
	retention_release(&recorder->retention);
	output_release(&recorder->output);
	scope_release(&recorder->recording.scope);
	judging_release(&recorder->judging);
	tables_release(&recorder->tables);
	vec_release(&recorder->recording.sources);
	vec_release(&recorder->recording.observers);
	vec_release(&recorder->options.source_lists);
	console_clear(&recorder->recording.console);
}
