// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/encoder.h"
#include "format/differences.h"

_Static_assert(EVENT_TYPE_COUNT <= TAG_WIDE, "a built-in type serves as its tag");

/* What a type counts for in `extended_bytes` at least, so that the tags cannot run out. */
#define TYPE_LEAST_BYTES (ENCODER_EXTENDED_MAX_BYTES / (CHUNK_MAX_TAGS - TAG_NEW_TASK))

struct extended_type {
	const struct event_info *info;
	u64 tag, count;
	VEC(struct buffer *) runs; /* each run's columns */
	const struct buffer *whole; /* as the chunk closes: those of all runs */
};

/* One CPU's events. */
struct run {
	u64 time_ns;
	u32 task;
	u32 counts[EVENT_TYPE_COUNT];
	/* The columns have room until there are this many events: of each type, and in all. */
	u32 roomy_counts[EVENT_TYPE_COUNT];
	size_t roomy_count;
	struct buffer shared[SHARED_COUNT];
	struct buffer *fields[EVENT_TYPE_COUNT];
};

static size_t run_index(u16 cpu)
{
	return (u16)(cpu + 1);
}

static void columns_make_room(struct buffer *columns, unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		vec_reserve(&columns[i],
			    columns[i].count + (size_t)ENCODER_ROOM_EVENTS * VARINT_MAX_BYTES);
}

static struct run *run_open(struct encoder *encoder, u16 cpu)
{
	size_t index = run_index(cpu);

	vec_extend(&encoder->runs, index + 1);
	if (!encoder->runs.items[index])
		encoder->runs.items[index] = xcalloc(1, sizeof(struct run));

	struct run *run = encoder->runs.items[index];

	if (!run->shared[SHARED_TAGS].count) {
		run->time_ns = encoder->base_ns;
		run->task = 0;
	}
	columns_make_room(run->shared, SHARED_COUNT);
	run->roomy_count = run->shared[SHARED_TAGS].count + ENCODER_ROOM_EVENTS;
	return run;
}

static __attribute__((noinline)) struct run *run_prepare(struct encoder *encoder,
							 const struct event *event)
{
	struct run *run = run_open(encoder, event->cpu);

	if (!run->fields[event->type])
		run->fields[event->type] =
			xcalloc(event_infos[event->type].column_count, sizeof(struct buffer));
	columns_make_room(run->fields[event->type], event_infos[event->type].column_count);
	run->roomy_counts[event->type] = run->counts[event->type] + ENCODER_ROOM_EVENTS;
	return run;
}

static inline __attribute__((always_inline)) void byte_put(struct buffer *column, u8 byte)
{
	size_t count = column->count;

	column->count = count + 1;
	column->items[count] = byte;
}

static inline __attribute__((always_inline)) void varint_put(struct buffer *column, u64 value)
{
	if (LIKELY(value < 0x80))
		byte_put(column, (u8)value);
	else
		buffer_add_varint(column, value);
}

/* Straight code for each type, since this is most of what an event costs the recorder. */
#define STORED_UINT(value) (value)
#define STORED_SINT(value) zigzag_encode((u64)(value))
#define STORED_TEXT(value) defined_id(&encoder->defined, value)
#define STORED_STACK(value) defined_id(&encoder->defined, value)
#define FIELD_PUT(type, name, privacy) varint_put(column++, STORED_##type(typed->name));
#define TYPE_PUT(name, fields, ...) \
	case EVENT_##name: { \
		const struct event_##name *typed UNUSED = EVENT_AS(name, event); \
		fields(FIELD_PUT) break; \
	}

static inline __attribute__((always_inline)) void
fields_put(struct encoder *encoder, size_t type, const struct event *event, struct buffer *column)
{
	switch (type) {
		EVENTS(TYPE_PUT)
	default:
		__builtin_unreachable();
	}
}

static inline __attribute__((always_inline)) struct run *run_of(const struct encoder *encoder,
								u16 cpu)
{
	return run_index(cpu) < encoder->runs.count ? encoder->runs.items[run_index(cpu)] : NULL;
}

static inline __attribute__((always_inline)) void head_put(struct run *run,
							   const struct event *event, u8 tag)
{
	u64 step_ns = event->time_ns - run->time_ns;

	run->time_ns = event->time_ns;
	if (UNLIKELY(event->task != run->task)) {
		run->task = event->task;
		tag |= TAG_NEW_TASK;
		varint_put(&run->shared[SHARED_TASKS], event->task);
	}
	byte_put(&run->shared[SHARED_TAGS], tag);
	byte_put(&run->shared[SHARED_TIME_LOW], (u8)step_ns);
	varint_put(&run->shared[SHARED_TIME_HIGH], step_ns >> 8);
}

static struct extended_type *extended_type_of(struct encoder *encoder,
					      const struct event_info *info)
{
	struct extended_type *type = map_get(&encoder->extended_by_info, (uintptr_t)info);

	if (type)
		return type;
	type = xmemdup(&(struct extended_type){ info, EVENT_TYPE_COUNT + encoder->extended.count },
		       sizeof(*type));
	map_add(&encoder->extended_by_info, (uintptr_t)info, type);
	vec_push(&encoder->extended, type);
	encoder->extended_bytes += TYPE_LEAST_BYTES;
	for (unsigned i = 0; i < info->column_count; i++)
		encoder->extended_bytes += strlen(info->columns[i].name);
	return type;
}

static __attribute__((noinline)) void extended_add(struct encoder *encoder,
						   const struct event *event)
{
	const struct event_info *info = event_info(event);
	struct extended_type *type = extended_type_of(encoder, info);
	struct run *run = run_open(encoder, event->cpu);
	const size_t index = run_index(event->cpu);

	head_put(run, event, (u8)MIN(type->tag, TAG_WIDE));
	if (type->tag >= TAG_WIDE)
		buffer_add_varint(&run->shared[SHARED_TASKS], type->tag);
	type->count++;
	vec_extend(&type->runs, index + 1);
	if (!type->runs.items[index]) {
		type->runs.items[index] = xcalloc(info->column_count, sizeof(struct buffer));
		encoder->extended_bytes += info->column_count * sizeof(struct buffer);
	}
	for (unsigned i = 0; i < info->column_count; i++) {
		struct buffer *column = &type->runs.items[index][i];
		const union cell cell = event_cells(event)[i];
		const size_t before = column->count;

		if (column_holds_names(&info->columns[i]))
			buffer_add_varint(column, defined_id(&encoder->defined, cell.name));
		else if (info->columns[i].type)
			buffer_add_varint(column, info->columns[i].type == COLUMN_SINT
							  ? zigzag_encode(cell.number)
							  : cell.number);
		encoder->extended_bytes += column->count - before;
	}
}

void encoder_add(struct encoder *encoder, const struct event *event)
{
	struct run *run = run_of(encoder, event->cpu);
	size_t type = event->type;

	encoder->events++;
	if (UNLIKELY(type & EVENT_EXTENDED))
		return extended_add(encoder, event);
	if (UNLIKELY(!run || run->counts[type] == run->roomy_counts[type] ||
		     run->shared[SHARED_TAGS].count == run->roomy_count))
		run = run_prepare(encoder, event);
	run->counts[type]++;
	head_put(run, event, (u8)type);
	fields_put(encoder, type, event, run->fields[type]);
}

/* As encoder_add(), for the usual event alone: of the same task, and soon after the last. */
u32 encoder_add_packed(struct encoder *encoder, struct packed_events *packed, u32 max_count,
		       struct event **marked)
{
	struct run *run = run_of(encoder, packed->cpu);
	u8 *at = packed->at, *end = packed->end;
	u64 time_ns = run->time_ns;
	u8 heads[SHARED_TASKS][ENCODER_ROOM_EVENTS];
	size_t count = 0;

	max_count = MIN(max_count, ENCODER_ROOM_EVENTS);
	for (; count < max_count && at < end; count++) {
		struct event *event = (struct event *)at;
		u64 step_ns = event->time_ns - time_ns;
		size_t type = event->type;

		if (UNLIKELY(event->time_ns >= packed->before_ns || step_ns >= 0x80 << 8 ||
			     event->task != run->task ||
			     run->counts[type] == run->roomy_counts[type]))
			break;
		if (UNLIKELY(packed->handling[type])) {
			if (packed->handling[type] == PACKED_STOPS)
				break;
			*marked++ = event;
		}
		at += (size_t)event->words * 8;
		time_ns += step_ns;
		run->counts[type]++;
		heads[SHARED_TAGS][count] = (u8)type;
		heads[SHARED_TIME_LOW][count] = (u8)step_ns;
		heads[SHARED_TIME_HIGH][count] = (u8)(step_ns >> 8);
		fields_put(encoder, type, event, run->fields[type]);
	}
	*marked = NULL;
	for (unsigned column = 0; count && column < SHARED_TASKS; column++)
		buffer_add(&run->shared[column], heads[column], count);
	/* That took from the room that encoder_add() counts on. */
	run->roomy_count = MAX(run->roomy_count, run->shared[SHARED_TAGS].count);
	packed->at = at;
	packed->last_ns = run->time_ns = time_ns;
	encoder->events += (u32)count;
	return (u32)count;
}

static void name_put(struct buffer *out, const char *name)
{
	buffer_add_sized(out, name, strlen(name));
}

static void type_put(const struct event_info *info, u64 tag, u64 count, struct buffer *types)
{
	AUTO_BUFFER struct buffer record = { 0 };

	buffer_add_varint(&record, tag);
	name_put(&record, info->name);
	buffer_add_varint(&record, count);
	buffer_add_varint(&record, info->column_count - (tag >= EVENT_TYPE_COUNT));
	for (unsigned i = 0; i < info->column_count; i++) {
		const struct column_info *field = &info->columns[i];

		if (field->type == COLUMN_NONE)
			continue;
		name_put(&record, field->name);
		buffer_add_varint(&record, field->type);
		buffer_add_varint(&record, field->private);
	}
	if (info->subject) {
		buffer_add_varint(&record, event_describes(info) ? STATE_DESCRIBES : info->role);
		name_put(&record, info->subject);
		buffer_add_varint(&record, info->key);
	}
	buffer_add_sized(types, record.items, record.count);
}

/* Leaves each column whole in the first run that has the type. Returns whether any has differences.
 */
static bool extended_columns_join(struct extended_type *type)
{
	struct buffer *whole = NULL;
	bool differs = false;

	vec_each(&type->runs, columns) {
		for (unsigned i = 0; whole && *columns && i < type->info->column_count; i++)
			buffer_add(&whole[i], (*columns)[i].items, (*columns)[i].count);
		whole = whole ?: *columns;
	}
	for (unsigned i = 0; whole && i < type->info->column_count; i++)
		differs |= differences_apply(&whole[i], type->count);
	type->whole = whole;
	return differs;
}

static void extended_column_move(const struct extended_type *type, unsigned index,
				 struct payload *out)
{
	buffer_add_sized(&out->bytes, type->whole[index].items, type->whole[index].count);
	vec_push(&out->breaks, out->bytes.count);
}

static void extended_forget(struct encoder *encoder)
{
	vec_each(&encoder->extended, type) {
		vec_each(&(*type)->runs, columns) {
			for (unsigned i = 0; *columns && i < (*type)->info->column_count; i++)
				vec_release(&(*columns)[i]);
			free(*columns);
		}
		vec_release(&(*type)->runs);
	}
	vec_release(&encoder->extended);
	map_release_values(&encoder->extended_by_info);
	encoder->extended_bytes = 0;
}

/* EVENT_NONE stands for the shared columns. */
static struct buffer *run_column(struct run *run, enum event_type type, unsigned index)
{
	if (!run || (type && !run->fields[type]))
		return NULL;
	return type ? &run->fields[type][index] : &run->shared[index];
}

static void column_move(struct encoder *encoder, enum event_type type, unsigned index,
			struct payload *out)
{
	size_t size_bytes = 0;

	vec_each(&encoder->runs, run) {
		const struct buffer *part = run_column(*run, type, index);

		size_bytes += part ? part->count : 0;
	}
	buffer_add_varint(&out->bytes, size_bytes);
	vec_each(&encoder->runs, run) {
		struct buffer *part = run_column(*run, type, index);

		if (!part)
			continue;
		buffer_add(&out->bytes, part->items, part->count);
		/* A load that moves between many CPUs must not leave large buffers on each. */
		if (part->capacity > 4096 && part->count < part->capacity / 8)
			vec_release(part);
		part->count = 0;
	}
	vec_push(&out->breaks, out->bytes.count);
}

void encoder_close(struct encoder *encoder, bool all_types, struct payload *out)
{
	AUTO_BUFFER struct buffer features = { 0 }, types = { 0 }, runs = { 0 };
	struct buffer *definitions = &encoder->defined.pending;
	u64 counts[EVENT_TYPE_COUNT] = { 0 };
	bool has_differences = false;

	for (size_t index = 0; index < encoder->runs.count; index++) {
		struct run *run = encoder->runs.items[index];

		if (!run || !run->shared[SHARED_TAGS].count)
			continue;
		buffer_add_varint(&runs, (u16)(index - 1));
		buffer_add_varint(&runs, run->shared[SHARED_TAGS].count);
		for (unsigned type = 1; type < EVENT_TYPE_COUNT; type++)
			counts[type] += run->counts[type];
		memset(run->counts, 0, sizeof(run->counts));
		memset(run->roomy_counts, 0, sizeof(run->roomy_counts));
	}
	for (unsigned type = 1; type < EVENT_TYPE_COUNT; type++)
		if (all_types || counts[type])
			type_put(&event_infos[type], type, counts[type], &types);
	vec_each(&encoder->extended, type) {
		type_put((*type)->info, (*type)->tag, (*type)->count, &types);
		has_differences |= extended_columns_join(*type);
	}
	if (has_differences)
		name_put(&features, FEATURE_DIFFERENCES);
	if (EVENT_TYPE_COUNT + encoder->extended.count > TAG_WIDE)
		name_put(&features, FEATURE_WIDE_TAGS);

	buffer_add_sized(&out->bytes, features.items, features.count);
	buffer_add_sized(&out->bytes, types.items, types.count);
	buffer_add_sized(&out->bytes, definitions->items, definitions->count);
	buffer_add_sized(&out->bytes, runs.items, runs.count);
	vec_push(&out->breaks, out->bytes.count);
	for (unsigned index = 0; index < SHARED_COUNT; index++)
		column_move(encoder, EVENT_NONE, index, out);
	for (unsigned type = 1; type < EVENT_TYPE_COUNT; type++)
		for (unsigned index = 0;
		     (all_types || counts[type]) && index < event_infos[type].column_count; index++)
			column_move(encoder, type, index, out);
	vec_each(&encoder->extended, type)
		for (unsigned index = 0; index < (*type)->info->column_count; index++)
			if ((*type)->info->columns[index].type)
				extended_column_move(*type, index, out);
	extended_forget(encoder);
	definitions->count = 0;
	encoder->events = 0;
}

static void run_free(struct run *run)
{
	for (unsigned index = 0; index < SHARED_COUNT; index++)
		vec_release(&run->shared[index]);
	for (unsigned type = 1; type < EVENT_TYPE_COUNT; type++) {
		for (unsigned index = 0;
		     run->fields[type] && index < event_infos[type].column_count; index++)
			vec_release(&run->fields[type][index]);
		free(run->fields[type]);
	}
	free(run);
}

void encoder_release(struct encoder *encoder)
{
	vec_each(&encoder->runs, run)
		if (*run)
			run_free(*run);
	vec_release(&encoder->runs);
	extended_forget(encoder);
	defined_release(&encoder->defined);
}
