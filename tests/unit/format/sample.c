// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/format/sample.h"

#include <sys/mman.h>

#include "base/file.h"

static bool memory_write(void *context, const void *data, size_t size_bytes,
			 bool opens_segment UNUSED, struct error *err)
{
	struct sample_capture *capture = context;

	if (capture->writes_allowed && capture->chunk_ends.count + 1 == capture->writes_allowed)
		return fail(err, ERR_FAILED, "the disk is full");
	buffer_add(&capture->bytes, data, size_bytes);
	vec_push(&capture->chunk_ends, capture->bytes.count);
	return true;
}

static struct stack *stack_make(struct names *names, struct text *symbol, u64 number)
{
	AUTO_NAME struct object *object = object_intern(names, OBJECT_USER, symbol, NULL);
	AUTO_NAME struct frame *leaf = frame_intern(names, object, number % 7, symbol);
	AUTO_NAME struct frame *caller = frame_intern(names, object, UINT64_MAX, NULL);

	return stack_intern(names, (struct frame *[]){ leaf, caller }, 2, STACK_USER_CUT);
}

/* It holds its names. */
static struct any_event event_make(struct names *names, u64 number)
{
	const char bytes[] = { 'n', 0, (char)0xff, (char)('a' + number % 5) };
	AUTO_NAME struct text *text = text_intern(names, bytes, sizeof(bytes));
	AUTO_NAME struct stack *stack = stack_make(names, text, number);
	u64 at_ns = SAMPLE_START_NS + number * SAMPLE_STEP_NS;
	u16 cpu = number % 11 ? number * number % 3 : CPU_NONE;
	u32 task = 1 + number / 8 % 3;
	const struct event *choices[] = {
		MAKE_EVENT(task, at_ns, cpu, task, .pid = number, .comm = text),
		MAKE_EVENT(sample, at_ns, cpu, task, .period_ns = UINT64_MAX - number,
			   .stack = stack),
		MAKE_EVENT(call_exit, at_ns, cpu, UINT32_MAX, .function = number,
			   .ret = number % 8 == 2 ? INT64_MIN : -(s64)number),
		MAKE_EVENT(switch_in, at_ns, cpu, task),
	};
	const struct event *event = choices[number % ARRAY_SIZE(choices)];
	struct any_event copy = { 0 };

	memcpy(&copy, event, event_size(event));
	event_hold(&copy.head);
	return copy;
}

bool sample_write(struct sample_capture *capture, u64 count, struct writer_options options,
		  struct error *err)
{
	AUTO(names_release) struct names names = { 0 };

	options.sink = (struct writer_sink){ memory_write, capture };
	options.start_ns = SAMPLE_START_NS;
	options.capture_id = options.capture_id ?: 7;
	struct writer *writer = writer_new(&options);

	for (u64 number = 0; number < count; number++) {
		struct any_event event = event_make(&names, number);

		writer_add(writer, &event.head);
		event_drop(&event.head);
	}
	bool finished = writer_finish(writer, SAMPLE_START_NS + count * SAMPLE_STEP_NS, err);

	writer_free(writer);
	return finished;
}

void sample_release(struct sample_capture *capture)
{
	vec_release(&capture->bytes);
	vec_release(&capture->chunk_ends);
}

static bool is_lost(const struct name *name)
{
	if (!name || name->type == NAME_TEXT)
		return name && !strcmp(((const struct text *)name)->bytes, LOST_NAME);
	const struct stack *stack = (const struct stack *)name;

	for (u32 i = 0; i < stack->count; i++)
		if (is_lost((void *)stack->frames[i]->symbol) ||
		    is_lost((void *)stack->frames[i]->object->path))
			return true;
	return false;
}

static u64 event_check(struct names *names, const struct event *event,
		       struct sample_reading *reading)
{
	const struct event_info *info = &event_infos[event_base(event)];
	u64 number = (event->time_ns - SAMPLE_START_NS) / SAMPLE_STEP_NS;
	struct any_event written = event_make(names, number);

	written.head.type |= event->type & EVENT_EXTENDED;
	reading->wrong |= memcmp(event, &written.head, sizeof(*event)) != 0;
	for (unsigned i = 0; i < info->column_count; i++) {
		if (event_cells(event)[i].number == written.cells[i].number)
			continue;
		bool lost = (info->text_columns | info->stack_columns) >> i & 1 &&
			    is_lost(event_cells(event)[i].name);

		reading->lost_names += lost;
		reading->wrong |= !lost || !reading->gaps;
	}
	written.head.type &= ~EVENT_EXTENDED;
	event_drop(&written.head);
	return number;
}

static bool never_known(const void *context UNUSED, const char *type UNUSED)
{
	return false;
}

struct sample_reading sample_read(const void *bytes, size_t size_bytes,
				  struct reader_options options)
{
	AUTO(names_release) struct names names = { 0 };
	AUTO_CLOSE int fd = memfd_create("capture", MFD_CLOEXEC);
	struct sample_reading reading = { 0 };
	struct batch batch = { 0 };
	u64 next = 0, excused_ns = options.skip_before_ns ? UINT64_MAX : 0;

	if (!fd_write_all(fd, bytes, size_bytes) || lseek(fd, 0, SEEK_SET))
		abort();
	options.names = &names;
	struct reader *reader = reader_open(fd, &options, &reading.err);

	reading.opened = reader != NULL;
	while (reader && batch.type != BATCH_END &&
	       !(reading.failed = !reader_next(reader, &batch, &reading.err))) {
		reading.gaps += batch.type == BATCH_GAP;
		excused_ns = batch.type == BATCH_GAP ? batch.to_ns : excused_ns;
		for (size_t i = 0; i < batch.count; i++) {
			if (!event_base(batch.events[i]))
				continue;

			u64 number = event_check(&names, batch.events[i], &reading);

			reading.carried += batch.type == BATCH_CARRIED;
			if (batch.type == BATCH_CARRIED)
				continue;
			reading.first = reading.events++ ? reading.first : number;
			reading.wrong |= number < next ||
					 (number > next &&
					  batch.events[i]->time_ns - SAMPLE_STEP_NS > excused_ns);
			next = number + 1;
			excused_ns = 0;
		}
	}
	if (reader) {
		reading.status = *reader_status(reader);
		reading.unknown_events = reader_unknown_events(reader, never_known, NULL);
	}
	reader_free(reader);
	reading.wrong |= names.set.count > 0;
	return reading;
}
