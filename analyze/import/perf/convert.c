// SPDX-License-Identifier: GPL-2.0-or-later
/* The records of a perf.data, as events. */
#include "analyze/import/perf/stacks.h"
#include "analyze/import/tracepoints.h"
#include "base/units.h"

#define MISC_HAS_BUILD_ID (1 << 14)
#define IDLE_KIND "cpu-idle"

struct perf_reader {
	struct perf_file file;
	struct perf_code code;
	struct tracepoints tracepoints;
	const struct perf_event *timer; /* the event whose samples are of the kind `cpu`, or NULL */
	struct perf_event idle; /* takes the timer's samples of idle CPUs */
	u64 lost, lost_by_events; /* two counts of the same */
};

static bool is_clock(const struct perf_event_attr *attributes)
{
	return attributes->type == PERF_TYPE_SOFTWARE &&
	       (attributes->config == PERF_COUNT_SW_CPU_CLOCK ||
		attributes->config == PERF_COUNT_SW_TASK_CLOCK);
}

/* On a machine with two sorts of core, the upper half of `config` says which. */
static bool is_paced_cycles(const struct perf_event_attr *attributes)
{
	return attributes->type == PERF_TYPE_HARDWARE &&
	       (u32)attributes->config == PERF_COUNT_HW_CPU_CYCLES && attributes->freq &&
	       attributes->sample_freq;
}

static void timer_choose(struct perf_reader *reader, struct import *import)
{
	vec_each(&reader->file.events, event)
		if (is_clock(&(*event)->attributes)
			    ? !reader->timer || !is_clock(&reader->timer->attributes)
			    : !reader->timer && is_paced_cycles(&(*event)->attributes))
			reader->timer = *event;
	if (!reader->timer)
		return;

	const struct perf_event_attr *attributes = &reader->timer->attributes;
	AUTO_FREE char *hz = xasprintf(
		"%" PRIu64, attributes->freq ? (u64)attributes->sample_freq
					     : NS_PER_S / MAX((u64)attributes->sample_period, 1));

	import_fact(import, "sample_hz", hz, false);
	if (!(attributes->sample_type & PERF_SAMPLE_CALLCHAIN))
		import_caveat(import, SOURCE_cpu, "perf recorded no callers, for want of -g.");
	else if (!(attributes->sample_type & PERF_SAMPLE_STACK_USER))
		import_caveat(
			import, SOURCE_cpu,
			"perf followed frame pointers, so code without them hides its callers.");
	if (!is_clock(attributes))
		import_caveat(
			import, SOURCE_cpu,
			"The samples are of cycles, and each is taken for one period of perf's frequency, so times are estimates.");
	if (attributes->exclude_kernel || attributes->exclude_user)
		import_caveat(import, SOURCE_cpu, "perf left out the time in %s.",
			      attributes->exclude_kernel ? "the kernel" : "user code");
}

static bool perf_open(void *self, struct import *import, struct error *err)
{
	struct perf_reader *reader = self;

	tracepoints_init(&reader->tracepoints);
	reader->idle.name = IDLE_KIND;
	if (!perf_file_open(&reader->file, import, err))
		return false;
	timer_choose(reader, import);
	vec_each(&reader->file.events, event) {
		if ((*event)->attributes.type == PERF_TYPE_TRACEPOINT &&
		    ((*event)->attributes.freq || (*event)->attributes.sample_period > 1))
			import_caveat(
				import, SOURCE_events,
				"perf kept only some hits of its tracepoints, because of -c or -F.");
		if ((*event)->attributes.sample_type & PERF_SAMPLE_BRANCH_STACK)
			import_note(import, "The samples' branch records are not converted.");
		if ((*event)->attributes.sample_type & PERF_SAMPLE_READ)
			import_note(
				import,
				"The counters that were read with the samples are not converted.");
	}
	return true;
}

static struct thread *thread_in(struct perf_reader *reader, struct import *import, u32 pid, u32 tid)
{
	struct thread *thread = thread_get(&reader->tracepoints.threads, import, tid);

	thread_place(thread, pid, thread->ppid);
	return thread;
}

static void counted_sample_add(struct perf_reader *reader, struct import *import,
			       struct perf_event *event, u64 period, u32 task, struct stack *stack)
{
	struct any_event made;

	if (!event->kind && import_is_survey(import)) {
		AUTO_FREE char *unnamed = xasprintf("perf:%u-%" PRIx64, event->attributes.type,
						    (u64)event->attributes.config);
		struct declaration declaration = { event->name ?: unnamed, "a sample of this event",
						   "time,comm,tid,cpu,period", "period" };

		vec_push(&declaration.fields,
			 (struct declared_field){ "period", COLUMN_UINT,
						  "how many events the sample stands for" });
		event->kind = kind_declare(&reader->tracepoints.extensions, import, &declaration);
		vec_release(&declaration.fields);
	}
	if (!event->kind)
		return import_leave_out(import,
					"samples of an event whose name cannot be a kind's");
	declared_event_start(&made, event->kind, task, stack);
	made.cells[FIRST_DECLARED_CELL].number = period;
	import_add(import, SOURCE_events, &made.head);
	event_drop(&made.head);
}

static void sample_convert(struct perf_reader *reader, struct import *import,
			   const struct perf_record *sample)
{
	const struct perf_event_attr *attributes = &sample->event->attributes;
	const bool is_tracepoint = attributes->type == PERF_TYPE_TRACEPOINT;
	const bool has_stack = !is_tracepoint || attributes->sample_type & PERF_SAMPLE_CALLCHAIN;
	AUTO_NAME struct stack *stack =
		has_stack && !import_is_survey(import)
			? sample_stack(&reader->code, &reader->file, import, sample)
			: NULL;

	import_reach(import, sample->time_ns, sample->cpu);

	struct thread *thread = thread_in(reader, import, sample->pid, sample->tid);
	const struct hit hit = { is_tracepoint
					 ? tep_find_event(reader->file.tep, (int)attributes->config)
					 : NULL,
				 sample->raw, thread, stack };

	if (hit.event && cursor_left(&hit.bytes))
		return tracepoints_convert(&reader->tracepoints, import, &hit);

	const u32 task = thread_key(&reader->tracepoints.threads, import, thread);
	const bool is_cycles = reader->timer && !is_clock(&reader->timer->attributes) &&
			       is_paced_cycles(attributes);

	if (is_tracepoint)
		import_note(
			import,
			"Some tracepoints have lost their fields or their format, so only their hits are converted.");
	if (!is_cycles && sample->event != reader->timer) {
		counted_sample_add(reader, import, sample->event, sample->period, task, stack);
	} else if (sample->tid) {
		IMPORT_ADD(import, cpu, sample, task,
			   .period_ns =
				   is_cycles ? NS_PER_S / attributes->sample_freq : sample->period,
			   .stack = stack);
	} else {
		counted_sample_add(reader, import, &reader->idle, sample->period, task, stack);
		import_caveat(
			import, SOURCE_cpu,
			"The samples of idle CPUs, and of their interrupts, are in the kind " IDLE_KIND
			".");
	}
}

static void mapping_convert(struct perf_reader *reader, struct import *import,
			    const struct perf_record *record)
{
	struct cursor body = record->body;
	const u32 pid = (u32)cursor_u64(&body), mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	const u64 start = cursor_u64(&body), size_bytes = cursor_u64(&body),
		  offset = cursor_u64(&body);
	AUTO_FREE char *build_id = NULL;
	u64 inode = 0;

	if (record->type == PERF_RECORD_MMAP2 && record->misc & MISC_HAS_BUILD_ID) {
		const u8 id_bytes = (u8)cursor_u32(&body);
		struct cursor room = cursor_take(&body, BUILD_ID_ROOM_BYTES);

		build_id = build_id_format(cursor_take(&room, id_bytes));
	} else if (record->type == PERF_RECORD_MMAP2) {
		cursor_u64(&body); /* the device */
		inode = cursor_u64(&body);
		cursor_u64(&body); /* its generation */
	}
	cursor_take(&body, record->type == PERF_RECORD_MMAP2
				   ? sizeof(u64)
				   : 0); /* the protection and the flags */

	AUTO_FREE char *path = string_copy(body);

	if (mode == PERF_RECORD_MISC_KERNEL && import_is_survey(import))
		perf_kernel_map(&reader->code.kernel, start, size_bytes, offset, path);
	else if (mode == PERF_RECORD_MISC_USER && !import_is_survey(import))
		programs_map(
			&reader->code.programs, &reader->file, import, pid,
			(struct mapped_file){ start, size_bytes, offset, path, build_id, inode });
}

static void kernel_symbol_convert(struct perf_reader *reader, struct cursor body)
{
	const u64 start = cursor_u64(&body), size_bytes = (u32)cursor_u64(&body);
	AUTO_FREE char *name = string_copy(body);

	perf_kernel_map_program(&reader->code.kernel, start, size_bytes, name);
}

static void rename_convert(struct perf_reader *reader, struct import *import,
			   const struct perf_record *record)
{
	struct cursor body = record->body;
	const u32 pid = cursor_u32(&body), tid = cursor_u32(&body);

	thread_name(thread_in(reader, import, pid, tid), import, body);
	if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
		programs_exec(&reader->code.programs, pid);
}

static void birth_or_exit_convert(struct perf_reader *reader, struct import *import,
				  const struct perf_record *record)
{
	struct cursor body = record->body;
	const u32 pid = cursor_u32(&body), parent_pid = cursor_u32(&body), tid = cursor_u32(&body),
		  parent_tid = cursor_u32(&body);
	struct thread *thread = thread_in(reader, import, pid, tid);
	const struct thread *parent = thread_get(&reader->tracepoints.threads, import, parent_tid);

	/* Its last switch is still to come. */
	if (record->type == PERF_RECORD_EXIT && reader->tracepoints.scheduling.is_converted)
		return;
	if (thread->key)
		import_reach(import, record->time_ns, record->cpu);
	thread_end(thread, import);
	if (record->type == PERF_RECORD_EXIT)
		return;
	thread_place(thread, pid, pid == parent_pid ? parent->ppid : parent_pid);
	name_assign(&thread->comm, parent->comm);
	/* perf makes up such a record for each thread that was already there. */
	if (pid != parent_pid && !(record->misc & PERF_RECORD_MISC_FORK_EXEC))
		programs_fork(&reader->code.programs, pid, parent_pid);
}

static void record_convert(struct perf_reader *reader, struct import *import,
			   const struct perf_record *record)
{
	struct cursor body = record->body;
	u64 count;

	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		return sample_convert(reader, import, record);
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return mapping_convert(reader, import, record);
	case PERF_RECORD_KSYMBOL:
		return import_is_survey(import) ? kernel_symbol_convert(reader, body) : (void)0;
	case PERF_RECORD_COMM:
		return rename_convert(reader, import, record);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return birth_or_exit_convert(reader, import, record);
	case PERF_RECORD_LOST:
		cursor_u64(&body);
		count = cursor_u64(&body);
		reader->lost += count;
		import_reach(import, record->time_ns, record->cpu);
		return import_lose(import, count);
	case PERF_RECORD_LOST_SAMPLES:
		reader->lost_by_events += cursor_u64(&body);
		return;
	case PERF_RECORD_THROTTLE:
		return import_caveat(import, SOURCE_cpu,
				     "The kernel throttled perf, so samples are missing.");
	case PERF_RECORD_UNTHROTTLE:
	case PERF_RECORD_BPF_EVENT:
		return;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return import_leave_out(import, "records of --switch-events");
	default:
		return import_leave_out(import, "records of other types");
	}
}

static void perf_read(void *self, struct import *import)
{
	struct perf_reader *reader = self;
	const struct perf_file *file = &reader->file;
	struct perf_record record;

	reader->lost = reader->lost_by_events = 0;
	vec_each(&file->records, timed)
		if (perf_record_parse(file, timed->bytes, &record))
			record_convert(reader, import, &record);
	import_lose(import, reader->lost_by_events - MIN(reader->lost, reader->lost_by_events));
	tracepoints_finish(&reader->tracepoints, import);
	if (!import_is_survey(import))
		return programs_report(&reader->code.programs, import);

	AUTO_FREE char *start_ns =
		xasprintf("%" PRIu64, file->date_ns + import->first_ns - file->date_clock_ns);

	perf_kernel_load(&reader->code.kernel, file, import);
	if (file->has_date)
		import_fact(import, "wall_clock_ns", start_ns, false);
}

static void perf_release(void *self)
{
	struct perf_reader *reader = self;

	programs_release(&reader->code.programs);
	perf_kernel_release(&reader->code.kernel);
	tracepoints_release(&reader->tracepoints);
	perf_file_release(&reader->file);
}

const struct import_format perf_format = {
	"perf.data", is_perf_file, sizeof(struct perf_reader), perf_open, perf_read, perf_release,
};
