// SPDX-License-Identifier: GPL-2.0-or-later
/* trace-cmd's files, through its own library. */
#include <trace-cmd.h>

#include "analyze/import/graph.h"
#include "analyze/import/tracepoints.h"
#include "base/merge.h"

#define MAGIC "\027\010\104tracing"
#define NAMELESS "<...>"

/* One CPU of one buffer. */
struct stream {
	struct tracecmd_input *input;
	int cpu;
	u32 number;
	struct tep_record *record; /* the next */
	u64 time_ns;
};

struct trace_dat_reader {
	VEC(struct tracecmd_input *) inputs; /* the top buffer's, then those of instances */
	VEC(struct stream) streams;
	struct tep_handle *tep;
	struct tracepoints tracepoints;
	struct graph graph;
};

static bool is_trace_dat(struct cursor start)
{
	return cursor_left(&start) >= strlen(MAGIC) && !memcmp(start.at, MAGIC, strlen(MAGIC));
}

static bool trace_dat_open(void *self, struct import *import, struct error *err)
{
	struct trace_dat_reader *reader = self;
	const struct import_file *file = import->files.items;

	tracepoints_init(&reader->tracepoints);
	tracecmd_set_loglevel(TEP_LOG_NONE);

	/* Without plugins, a line is what the kernel would print. */
	struct tracecmd_input *top = tracecmd_open_fd(dup(file->fd), TRACECMD_FL_LOAD_NO_PLUGINS);

	if (!top)
		return fail(err, ERR_DAMAGED,
			    "%s is cut short, damaged or too new: libtracecmd cannot open it",
			    file->path);
	vec_push(&reader->inputs, top);
	for (int i = 0; i < tracecmd_buffer_instances(top); i++) {
		struct tracecmd_input *instance = tracecmd_buffer_instance_handle(top, i);

		if (instance)
			vec_push(&reader->inputs, instance);
		else
			import_damage(import, file->path, "has an instance that cannot be read");
	}
	reader->tep = tracecmd_get_tep(top);
	import->cpu_count = (u32)tep_get_cpus(reader->tep);
	vec_each(&reader->inputs, input)
		for (int cpu = 0; cpu < (int)import->cpu_count; cpu++)
			vec_push(&reader->streams,
				 (struct stream){ *input, cpu, (u32)reader->streams.count });
	import_caveat(
		import, SOURCE_tasks,
		"a trace.dat does not know processes, so each thread counts as one. Its clock is taken to count nanoseconds.");
	return true;
}

static struct hit hit_of(const struct trace_dat_reader *reader, struct tep_record *record)
{
	return (struct hit){ tep_find_event_by_record(reader->tep, record),
			     cursor_over(record->data, (size_t)MAX(record->size, 0)) };
}

static bool stream_take(struct trace_dat_reader *reader, struct stream *stream,
			struct tep_record *record)
{
	stream->record = record;
	if (!record)
		return false;

	const struct hit hit = hit_of(reader, record);
	const u64 time_ns = hit.event && graph_takes(hit.event)
				    ? graph_date(&reader->graph, &hit, stream->number, record->ts)
				    : record->ts;

	stream->time_ns = MAX(stream->time_ns, time_ns);
	return true;
}

static void record_convert(struct trace_dat_reader *reader, struct import *import,
			   const struct stream *stream)
{
	struct tep_record *record = stream->record;
	struct hit hit = hit_of(reader, record);

	import_reach(import, stream->time_ns, (u32)stream->cpu);
	if (record->missed_events < 0)
		import_note(
			import,
			"The kernel did not count all of the events that it lost, so their number is too low.");
	import_lose(import, record->missed_events < 0 ? 1 : (u64)record->missed_events);
	if (!hit.event)
		return import_leave_out(import, "events of unknown types");
	hit.thread = thread_get(&reader->tracepoints.threads, import,
				(u32)hit_number_called(&hit, "common_pid"));
	if (!hit.thread->comm) {
		const char *comm = tep_data_comm_from_pid(reader->tep, (int)hit.thread->tid);

		if (strcmp(comm, NAMELESS) != 0)
			thread_name(hit.thread, import, cursor_of_string(comm));
	}
	if (graph_takes(hit.event))
		graph_convert(&reader->graph, &reader->tracepoints.threads, import, &hit,
			      stream->number, record->ts);
	else
		tracepoints_convert(&reader->tracepoints, import, &hit);
}

static void trace_dat_read(void *self, struct import *import)
{
	struct trace_dat_reader *reader = self;
	AUTO_VEC struct merge merge = { 0 };

	vec_each(&reader->streams, stream) {
		stream->time_ns = 0;
		if (stream_take(reader, stream,
				tracecmd_read_cpu_first(stream->input, stream->cpu)))
			vec_push(&merge,
				 (struct merge_head){ stream->time_ns, stream->number, stream });
	}
	merge_start(&merge);
	while (merge.count) {
		struct stream *stream = merge.items->stream;

		record_convert(reader, import, stream);
		tracecmd_free_record(stream->record);
		if (stream_take(reader, stream, tracecmd_read_data(stream->input, stream->cpu)))
			merge_advance(&merge, stream->time_ns);
		else
			merge_drop(&merge);
	}
	tracepoints_finish(&reader->tracepoints, import);
	if (import_is_survey(import))
		graph_declare(&reader->graph, import, reader->tep,
			      reader->tracepoints.scheduling.is_converted);
}

static void trace_dat_release(void *self)
{
	struct trace_dat_reader *reader = self;

	graph_release(&reader->graph);
	tracepoints_release(&reader->tracepoints);
	while (reader->inputs.count)
		tracecmd_close(reader->inputs.items[--reader->inputs.count]);
	vec_release(&reader->inputs);
	vec_release(&reader->streams);
}

const struct import_format trace_dat_format = {
	"trace.dat",	is_trace_dat,	sizeof(struct trace_dat_reader),
	trace_dat_open, trace_dat_read, trace_dat_release,
};
