// SPDX-License-Identifier: GPL-2.0-or-later
/* The files that blktrace writes for each CPU, or one that holds them all. */
#include <linux/blktrace_api.h>

#include "analyze/import/requests.h"
#include "analyze/import/threads.h"
#include "base/units.h"

#define MAGIC_MASK 0xffffff00U
#define ACTION_MASK 0xffU
#define HAS_CGROUP 0x100U /* then its id comes first in the payload */
#define FILE_INFIX ".blktrace."

struct blktrace_reader {
	struct timed_records records;
	struct threads threads;
	struct requests requests;
	struct map sequences; /* the last number of each device and CPU */
	struct map named_devices;
	bool has_date;
};

static bool is_blktrace(struct cursor start)
{
	const u32 magic = (u32)cursor_fixed(&start, sizeof(magic));

	return (magic & MAGIC_MASK) == BLK_IO_TRACE_MAGIC ||
	       (__builtin_bswap32(magic) & MAGIC_MASK) == BLK_IO_TRACE_MAGIC;
}

static bool header_read(struct cursor *bytes, struct blk_io_trace *trace)
{
	const struct cursor header = cursor_take(bytes, sizeof(*trace));

	if (bytes->failed)
		return false;
	memcpy(trace, header.at, sizeof(*trace));
	return true;
}

/* The file sda.blktrace.0 is the only place that has the name. */
static void device_name(struct blktrace_reader *reader, struct import *import, const char *path,
			u32 device)
{
	const char *base = basename(path), *infix = strstr(base, FILE_INFIX);

	if (!infix || infix == base || map_get(&reader->named_devices, device))
		return;

	AUTO_NAME struct text *name = text_intern(&import->names, base, (size_t)(infix - base));

	map_add(&reader->named_devices, device, reader);
	IMPORT_DECLARE(import, device, .device = device, .disk = device, .name = name);
}

static bool file_index(struct blktrace_reader *reader, struct import *import,
		       const struct import_file *file, struct error *err)
{
	struct blk_io_trace trace;

	for (struct cursor rest = file->bytes; cursor_left(&rest);) {
		const u8 *start = rest.at;
		const bool is_known = header_read(&rest, &trace) &&
				      trace.magic == (BLK_IO_TRACE_MAGIC | BLK_IO_TRACE_VERSION);

		if (!is_known && !rest.failed && start == file->bytes.at)
			return fail(
				err, ERR_UNSUPPORTED,
				"%s is from a big-endian machine, or from a version of blktrace that is not known",
				file->path);
		if (!is_known || cursor_take(&rest, trace.pdu_len).failed) {
			import_damage(import, file->path,
				      rest.failed ? "is cut short" : "is damaged");
			break;
		}
		if (start == file->bytes.at)
			device_name(reader, import, file->path, trace.device);
		timed_records_add(&reader->records, trace.time,
				  cursor_over(start, (size_t)(rest.at - start)));
	}
	return true;
}

static bool blktrace_open(void *self, struct import *import, struct error *err)
{
	struct blktrace_reader *reader = self;

	import->is_whole_machine = true;
	import_caveat(import, SOURCE_tasks,
		      "blktrace does not know processes, so each thread counts as one.");
	vec_each(&import->files, file)
		if (!file_index(reader, import, file, err))
			return false;
	timed_records_sort(&reader->records);
	return true;
}

static bool has_category(const struct blk_io_trace *trace, u32 category)
{
	return trace->action >> BLK_TC_SHIFT & category;
}

static void notice_read(struct blktrace_reader *reader, struct import *import,
			const struct blk_io_trace *trace, struct cursor payload)
{
	const u32 action = trace->action & ACTION_MASK;

	if (action == __BLK_TN_PROCESS) {
		thread_name(thread_get(&reader->threads, import, trace->pid), import, payload);
	} else if (action != __BLK_TN_TIMESTAMP) {
		import_leave_out(import, "messages");
	} else if (!TAKE_LEAVING(reader->has_date, true)) {
		const u64 seconds = cursor_fixed(&payload, sizeof(u32)),
			  ns = cursor_fixed(&payload, sizeof(u32));
		AUTO_FREE char *start_ns = xasprintf(
			"%" PRIu64, seconds * NS_PER_S + ns - (import->now_ns - import->first_ns));

		import_fact(import, "wall_clock_ns", start_ns, false);
	}
}

static void sequence_check(struct blktrace_reader *reader, struct import *import,
			   const struct blk_io_trace *trace)
{
	const u64 key = (u64)trace->device << 32 | trace->cpu;
	u32 *last = map_get(&reader->sequences, key);

	if (!last) {
		map_add(&reader->sequences, key, xmemdup(&trace->sequence, sizeof(*last)));
	} else if (trace->sequence > *last) {
		import_lose(import, trace->sequence - *last - 1);
		*last = trace->sequence;
	}
}

static struct request_step step_of(const struct blk_io_trace *trace)
{
	static const u32 flags[][2] = {
		{ BLK_TC_SYNC, IO_SYNC },	{ BLK_TC_META, IO_META },
		{ BLK_TC_FUA, IO_FUA },		{ BLK_TC_FLUSH, IO_PREFLUSH },
		{ BLK_TC_AHEAD, IO_READAHEAD }, { BLK_TC_PC, IO_PASSTHROUGH },
	};
	struct request_step step = { .device = trace->device,
				     .sector = trace->sector,
				     .bytes = trace->bytes,
				     .error = (u32)abs((s16)trace->error) };

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		step.flags |= has_category(trace, flags[i][0]) ? flags[i][1] : 0;
	if (has_category(trace, BLK_TC_PC))
		step.op = IO_OTHER;
	else if (has_category(trace, BLK_TC_DISCARD))
		step.op = IO_DISCARD;
	else
		step.op = has_category(trace, BLK_TC_WRITE) ? IO_WRITE : IO_READ;
	return step;
}

static void action_read(struct blktrace_reader *reader, struct import *import,
			const struct blk_io_trace *trace)
{
	static const struct {
		u32 action;
		enum request_stage stage;
		const char *left_out_as;
	} actions[] = {
		{ __BLK_TA_QUEUE, STAGE_QUEUE },
		{ __BLK_TA_GETRQ, STAGE_GET },
		{ __BLK_TA_FRONTMERGE, STAGE_FRONT_MERGE },
		{ __BLK_TA_INSERT, STAGE_INSERT },
		{ __BLK_TA_ISSUE, STAGE_ISSUE },
		{ __BLK_TA_REQUEUE, STAGE_REQUEUE },
		{ __BLK_TA_COMPLETE, STAGE_COMPLETE },
		{ __BLK_TA_BACKMERGE, .left_out_as = "merges" },
		{ __BLK_TA_PLUG, .left_out_as = "plugs" },
		{ __BLK_TA_UNPLUG_IO, .left_out_as = "unplugs" },
		{ __BLK_TA_UNPLUG_TIMER, .left_out_as = "unplugs" },
		{ __BLK_TA_SPLIT, .left_out_as = "splits" },
		{ __BLK_TA_REMAP, .left_out_as = "remaps" },
		{ .left_out_as = "other actions" },
	};
	struct request_step step = step_of(trace);
	size_t i = 0;

	while (actions[i].action && actions[i].action != (trace->action & ACTION_MASK))
		i++;
	if (actions[i].left_out_as)
		return import_leave_out(import, actions[i].left_out_as);
	step.stage = actions[i].stage;
	if (step.stage <= STAGE_ISSUE)
		step.task = thread_key(&reader->threads, import,
				       thread_get(&reader->threads, import, trace->pid));
	requests_step(&reader->requests, import, step);
}

static void blktrace_read(void *self, struct import *import)
{
	struct blktrace_reader *reader = self;
	struct blk_io_trace trace = { 0 };

	vec_each(&reader->records, record) {
		struct cursor payload = record->bytes;

		header_read(&payload, &trace);
		cursor_take(&payload, trace.action & HAS_CGROUP ? sizeof(u64) : 0);
		import_reach(import, trace.time, trace.cpu);
		if (has_category(&trace, BLK_TC_NOTIFY)) {
			notice_read(reader, import, &trace, payload);
		} else {
			sequence_check(reader, import, &trace);
			action_read(reader, import, &trace);
		}
	}
	requests_finish(&reader->requests, import);
	threads_release(&reader->threads);
	map_release_values(&reader->sequences);
}

static void blktrace_release(void *self)
{
	struct blktrace_reader *reader = self;

	requests_release(&reader->requests);
	map_release(&reader->named_devices);
	vec_release(&reader->records);
}

const struct import_format blktrace_format = {
	"blktrace",    is_blktrace,   sizeof(struct blktrace_reader),
	blktrace_open, blktrace_read, blktrace_release,
};
