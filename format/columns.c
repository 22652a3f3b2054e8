// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/columns.h"

#include "format/differences.h"
#include "format/state_changes.h"

_Static_assert(EVENT_TYPE_COUNT <= TAG_WIDE, "a built-in type serves as its tag");

#define LEAST_ROOM_EVENTS 128

/* Its columns have room for that many events at their largest, so that no value needs a check. */
struct table {
	u32 count, room;
	u8 *ends[EVENT_MAX_BUILTIN_COLUMNS], *starts[EVENT_MAX_BUILTIN_COLUMNS];
};

struct extended_type {
	const struct event_info *info;
	u64 tag, count;
	struct buffer columns[];
};

struct columns {
	struct table tables[EVENT_TYPE_COUNT]; /* that of EVENT_NONE has the shared columns */
	VEC(struct extended_type *) extended; /* in the order of their tags */
	struct map extended_by_info;
	struct buffer runs;
	/* Of the open run: */
	u16 cpu;
	u32 task;
	u64 time_ns;
	const u8 *first_tag;
	struct state_changes changes;
};

struct columns *columns_new(void)
{
	struct columns *columns = xcalloc(1, sizeof(*columns));

	state_changes_init(&columns->changes);
	return columns;
}

void columns_free(struct columns *columns)
{
	for (unsigned type = 0; type < EVENT_TYPE_COUNT; type++)
		for (unsigned i = 0; i < EVENT_MAX_BUILTIN_COLUMNS; i++)
			free(columns->tables[type].starts[i]);
	state_changes_release(&columns->changes);
	vec_release(&columns->runs);
	free(columns);
}

static size_t column_bytes(const struct table *table, unsigned index)
{
	return (size_t)(table->ends[index] - table->starts[index]);
}

/* Most of the room is never touched, and so takes no memory. */
static __attribute__((noinline, cold)) void table_grow(struct table *table, unsigned column_count,
						       u32 least_events)
{
	table->room = MAX(MAX(4 * table->room, least_events), LEAST_ROOM_EVENTS);
	for (unsigned i = 0; i < column_count; i++) {
		const size_t size_bytes = column_bytes(table, i);
		u8 *larger = xmalloc((size_t)table->room * VARINT_MAX_BYTES);

		if (size_bytes)
			memcpy(larger, table->starts[i], size_bytes);
		free(table->starts[i]);
		table->starts[i] = larger;
		table->ends[i] = larger + size_bytes;
	}
}

void columns_begin(struct columns *columns, u32 events)
{
	struct table *shared = &columns->tables[EVENT_NONE];

	if (events >= shared->room)
		table_grow(shared, SHARED_COUNT, events);
}

void columns_begin_run(struct columns *columns, u16 cpu, u64 base_ns)
{
	columns->cpu = cpu;
	columns->task = 0;
	columns->time_ns = base_ns;
	columns->first_tag = columns->tables[EVENT_NONE].ends[SHARED_TAGS];
}

void columns_end_run(struct columns *columns)
{
	buffer_add_varint(&columns->runs, columns->cpu);
	buffer_add_varint(&columns->runs, (u64)(columns->tables[EVENT_NONE].ends[SHARED_TAGS] -
						columns->first_tag));
}

static inline __attribute__((always_inline)) u8 *varint_put(u8 *at, u64 value)
{
	for (; UNLIKELY(value >= 0x80); value >>= 7)
		*at++ = (u8)(value | 0x80);
	*at = (u8)value;
	return at + 1;
}

static inline u64 name_id(const void *name)
{
	return name ? ((const struct name *)name)->written_as : 0;
}

static struct extended_type *extended_type_of(struct columns *columns,
					      const struct event_info *info)
{
	struct extended_type *type = map_get(&columns->extended_by_info, (uintptr_t)info);

	if (type)
		return type;
	type = xcalloc(1, sizeof(*type) + info->column_count * sizeof(struct buffer));
	type->info = info;
	type->tag = EVENT_TYPE_COUNT + columns->extended.count;
	map_add(&columns->extended_by_info, (uintptr_t)info, type);
	vec_push(&columns->extended, type);
	return type;
}

/* Returns its tag, or TAG_WIDE. */
static __attribute__((noinline)) u8 extended_add(struct columns *columns, struct event *event,
						 size_t order)
{
	const struct event_info *info = event_info(event);
	struct extended_type *type = extended_type_of(columns, info);
	u8 **tasks = &columns->tables[EVENT_NONE].ends[SHARED_TASKS];

	if (type->tag >= TAG_WIDE)
		*tasks = varint_put(*tasks, type->tag);
	type->count++;
	for (unsigned i = 0; i < info->column_count; i++) {
		const union cell cell = event_cells(event)[i];

		if (column_holds_names(&info->columns[i]))
			buffer_add_varint(&type->columns[i], name_id(cell.name));
		else if (info->columns[i].type)
			buffer_add_varint(&type->columns[i], info->columns[i].type == COLUMN_SINT
								     ? zigzag_encode(cell.number)
								     : cell.number);
	}
	event->cpu = columns->cpu;
	if (info->role)
		state_changes_note(&columns->changes, event, order);
	return (u8)MIN(type->tag, TAG_WIDE);
}

static inline __attribute__((always_inline)) void
state_note(struct columns *columns, struct event *event, size_t type, size_t order,
	   enum state_role role, const char *subject UNUSED, unsigned key)
{
	if (!role)
		return;
	event->cpu = columns->cpu;
	if (key == PER_TASK)
		state_changes_note_task(&columns->changes, event, type, order);
	else
		state_changes_note(&columns->changes, event, order);
}

static inline __attribute__((always_inline)) u8 **row_add(struct columns *columns, size_t type)
{
	struct table *table = &columns->tables[type];

	if (UNLIKELY(table->count++ == table->room))
		table_grow(table, event_infos[type].column_count, 0);
	return table->ends;
}

/* Straight code for each type, since this is most of what an event costs the recorder. */
#define STORED_UINT(value) (value)
#define STORED_SINT(value) zigzag_encode((u64)(value))
#define STORED_TEXT(value) name_id(value)
#define STORED_STACK(value) name_id(value)
#define FIELD_PUT(type, name, privacy) \
	*end = varint_put(*end, STORED_##type(typed->name)); \
	end++;
#define TYPE_PUT(name, fields, ...) \
	case EVENT_##name: { \
		const struct event_##name *typed UNUSED = EVENT_AS(name, event); \
		u8 **end UNUSED = row_add(columns, EVENT_##name); \
		fields(FIELD_PUT) \
			state_note(columns, event, EVENT_##name, (uintptr_t)tag, __VA_ARGS__); \
		return; \
	}

/* The place of its @tag gives the order of events. */
// NOLINTNEXTLINE(readability-function-size): a case for each type, from one macro
static inline __attribute__((always_inline)) void fields_put(struct columns *columns,
							     struct event *event, u8 *tag)
{
	switch (event->type) {
		EVENTS(TYPE_PUT)
	default:
		*tag = (*tag & TAG_NEW_TASK) | extended_add(columns, event, (uintptr_t)tag);
	}
}

u8 *columns_add(struct columns *columns, u8 *at, const u8 *end, u64 before_ns)
{
	u8 **shared = columns->tables[EVENT_NONE].ends;
	u8 *tag = shared[SHARED_TAGS], *low = shared[SHARED_TIME_LOW],
	   *high = shared[SHARED_TIME_HIGH];
	u64 time_ns = ((const struct event *)at)->time_ns, last_ns = columns->time_ns;

	do {
		struct event *event = (struct event *)at;

		at += (size_t)event->words * 8;
		*low++ = (u8)(time_ns - last_ns);
		high = varint_put(high, (time_ns - last_ns) >> 8);
		last_ns = time_ns;
		*tag = (u8)event->type;
		if (UNLIKELY(event->task != columns->task)) {
			columns->task = event->task;
			shared[SHARED_TASKS] = varint_put(shared[SHARED_TASKS], event->task);
			*tag |= TAG_NEW_TASK;
		}
		fields_put(columns, event, tag++);
	} while (at < end && (time_ns = ((const struct event *)at)->time_ns) < before_ns);
	shared[SHARED_TAGS] = tag;
	shared[SHARED_TIME_LOW] = low;
	shared[SHARED_TIME_HIGH] = high;
	columns->time_ns = last_ns;
	return at;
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

static void column_put(const u8 *bytes, size_t size_bytes, struct payload *out)
{
	buffer_add_sized(&out->bytes, bytes, size_bytes);
	vec_push(&out->breaks, out->bytes.count);
}

static void table_move(struct table *table, unsigned column_count, struct payload *out)
{
	for (unsigned i = 0; i < column_count; i++) {
		column_put(table->starts[i], column_bytes(table, i), out);
		table->ends[i] = table->starts[i];
	}
	table->count = 0;
}

static void extended_move(struct columns *columns, struct payload *out)
{
	vec_each(&columns->extended, type)
		for (unsigned i = 0; i < (*type)->info->column_count; i++) {
			struct buffer *column = &(*type)->columns[i];

			if ((*type)->info->columns[i].type)
				column_put(column->items, column->count, out);
			vec_release(column);
		}
	vec_release(&columns->extended);
	map_release_values(&columns->extended_by_info);
}

void columns_end(struct columns *columns, struct draft *draft, struct payload *out)
{
	AUTO_BUFFER struct buffer features = { 0 }, types = { 0 };
	const bool all_types = draft->header.flags & CHUNK_OPENS_SEGMENT;
	bool has_differences = false;

	for (unsigned type = 1; type < EVENT_TYPE_COUNT; type++)
		if (all_types || columns->tables[type].count)
			type_put(&event_infos[type], type, columns->tables[type].count, &types);
	vec_each(&columns->extended, type) {
		type_put((*type)->info, (*type)->tag, (*type)->count, &types);
		for (unsigned i = 0; i < (*type)->info->column_count; i++)
			has_differences |= differences_apply(&(*type)->columns[i], (*type)->count);
	}
	if (has_differences)
		name_put(&features, FEATURE_DIFFERENCES);
	if (EVENT_TYPE_COUNT + columns->extended.count > TAG_WIDE)
		name_put(&features, FEATURE_WIDE_TAGS);

	out->bytes.count = out->breaks.count = 0;
	buffer_add_sized(&out->bytes, features.items, features.count);
	buffer_add_sized(&out->bytes, types.items, types.count);
	buffer_add_sized(&out->bytes, draft->definitions.items, draft->definitions.count);
	column_put(columns->runs.items, TAKE_LEAVING(columns->runs.count, 0), out);
	table_move(&columns->tables[EVENT_NONE], SHARED_COUNT, out);
	for (unsigned type = 1; type < EVENT_TYPE_COUNT; type++)
		if (all_types || columns->tables[type].count)
			table_move(&columns->tables[type], event_infos[type].column_count, out);
	extended_move(columns, out);
	state_changes_move(&columns->changes, &draft->state_changes);
}
