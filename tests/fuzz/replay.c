// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Replay and the reports. Every input becomes a well-formed capture, of events that need make no
 * sense; its first byte chooses the command.
 */
#include "base/cursor.h"
#include "base/options.h"
#include "format/chunk.h"
#include "format/writer.h"
#include "tests/fuzz/fuzz.h"

#define START_NS 1000000
#define MAX_STEP_NS (1ULL << 50)

int kanalyze_main(int argc, char **argv);

static const char *const questions[] = {
	"info",
	"info,--json",
	"fields",
	"dump,--json",
	"verify",
	"cut,--redact,--pid=1",
	"cut",
	"list,--json",
	"list,--sort=time",
	"top,--kind=offcpu,--by=reason",
	"top,--kind=io",
	"top,--kind=file,--by=path",
	"top,--kind=syscall",
	"top,--kind=cpu,--by=function",
	"latency,--kind=runq,--by=comm",
	"latency,--kind=call",
	"folded,--kind=offcpu",
	"flame",
	"ioalign",
	"counters",
	"stacktimes",
	"stacktimes,-f,f",
	"stacktimes,-f,f,-s,2",
	"explain,-f,f",
	"explain,--kind=offcpu",
};

static const char *const words[] = {
	NULL,	 "f",	  "g",	  "schedule", "io_schedule",   "sched", "calls",   "block",
	"any",	 "cpus",  "host", "sources",  "wall_clock_ns", "1",	"/a/b",	   "_ZN1a1bEv",
	"files", "tasks", "",	  "cpu",      "sample_hz",     "vda",	"\xff<\n",
};

struct input {
	struct cursor bytes;
	struct names names;
	struct buffer capture;
	unsigned chunks_to_drop;
};

static bool sink_write(void *context, const void *data, size_t size_bytes,
		       bool opens_segment UNUSED, struct error *err UNUSED)
{
	struct input *input = context;

	if (input->chunks_to_drop)
		input->chunks_to_drop--;
	else
		buffer_add(&input->capture, data, size_bytes);
	return true;
}

static struct text *text_take(struct input *input)
{
	return text_from(&input->names, words[cursor_byte(&input->bytes) % ARRAY_SIZE(words)]);
}

static struct stack *stack_take(struct input *input)
{
	u8 shape = cursor_byte(&input->bytes);
	struct frame *frames[3];
	u32 count = shape & 3;

	if (!shape)
		return NULL;
	for (u32 i = 0; i < count; i++) {
		AUTO_NAME struct text *symbol = text_take(input);
		AUTO_NAME struct object *object = object_intern(
			&input->names, (shape >> 5 ^ i) % OBJECT_KIND_COUNT, symbol, NULL);

		frames[i] = frame_intern(&input->names, object, i, symbol);
	}

	struct stack *stack = stack_intern(&input->names, frames, count, shape >> 2 & 7);

	for (u32 i = 0; i < count; i++)
		name_drop(frames[i]);
	return stack;
}

/* Mostly small, so that keys meet; the edges of the range are one byte away. */
static u64 number_take(struct input *input)
{
	u8 byte = cursor_byte(&input->bytes);

	if (byte < 0xa0)
		return byte & 0xf;
	if (byte < 0xe0)
		return 1ULL << (byte - 0xa0);
	if (byte < 0xf0)
		return -(u64)(byte - 0xdf);
	return cursor_fixed(&input->bytes, 1 + byte % 8);
}

static void event_take(struct input *input, struct event *event)
{
	const struct event_info *info = &event_infos[event->type];
	u8 place = cursor_byte(&input->bytes);

	event->task = place & 7;
	event->cpu = place >> 7 ? CPU_NONE : place >> 3 & 1;
	event->time_ns += number_take(input) % MAX_STEP_NS;
	event->time_ns = MIN(event->time_ns, TIME_MAX_NS - 1);
	for (unsigned i = 0; i < info->column_count; i++)
		if (info->columns[i].type == COLUMN_TEXT)
			event_cells(event)[i].name = text_take(input);
		else if (info->columns[i].type == COLUMN_STACK)
			event_cells(event)[i].name = stack_take(input);
		else
			event_cells(event)[i].number = number_take(input);
}

static void capture_make(struct input *input)
{
	struct writer *writer = writer_new(&(struct writer_options){
		.sink = { sink_write, input }, .start_ns = START_NS, .capture_id = 1 });
	struct any_event event = { .head.time_ns = START_NS };
	struct error err;

	while (cursor_left(&input->bytes)) {
		u8 choice = cursor_byte(&input->bytes);

		event.head.type = choice % EVENT_TYPE_COUNT;
		if (!event.head.type) {
			input->chunks_to_drop = choice >> 7;
			require(writer_flush(writer, event.head.time_ns, &err));
			continue;
		}
		event_take(input, &event.head);
		writer_add(writer, &event.head);
		event_drop(&event.head);
	}
	require(writer_finish(writer, event.head.time_ns, &err));
	writer_free(writer);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size_bytes)
{
	struct input input = { cursor_over(data, size_bytes) };
	u8 choice = cursor_byte(&input.bytes);
	AUTO_LIST struct strings question =
		list_split(questions[(choice & 0x7f) % ARRAY_SIZE(questions)]);
	AUTO_VEC struct strings argv = { 0 };

	capture_make(&input);

	AUTO_CLOSE int fd = memory_file(input.capture.items, input.capture.count);
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);

	vec_push(&argv, "kanalyze");
	vec_each(&question, word)
		vec_push(&argv, *word);
	if (choice >> 7)
		vec_push(&argv, "--time=8ns,1s");
	vec_push(&argv, "--threads=0");
	vec_push(&argv, "--output=/dev/null");
	vec_push(&argv, path);
	vec_push(&argv, NULL);
	kanalyze_main((int)argv.count - 1, (char **)argv.items);
	vec_release(&input.capture);
	names_release(&input.names);
	return 0;
}
