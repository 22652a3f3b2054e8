// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/decoder.h"

#include <ctype.h>

#include "base/merge.h"

_Static_assert(EVENT_TYPE_COUNT <= 64, "a set of types fits a word");

/* A payload opens with its features, types and definitions. */
#define OPENING_LISTS 3

struct tag_order {
	u8 tags[TAG_NEW_TASK];
	size_t count;
};

/* One CPU's events, as a range of `unmerged`. */
struct run_range {
	struct event **at, **end;
};

struct run_ranges {
	VEC_MEMBERS(struct run_range);
};

static bool is_named(struct cursor name, const char *wanted)
{
	return cursor_left(&name) == strlen(wanted) && !memcmp(name.at, wanted, cursor_left(&name));
}

/* This version knows no feature, so any that is required is unknown. */
static bool features_read(struct decoder *decoder, struct cursor features)
{
	if (!cursor_left(&features))
		return true;
	struct cursor name = cursor_sized(&features);

	for (size_t i = 0; i < cursor_left(&name) && i + 1 < sizeof(decoder->unknown_feature); i++)
		decoder->unknown_feature[i] = isprint(name.at[i]) ? (char)name.at[i] : '?';
	return false;
}

static bool types_read(struct decoder *decoder, struct cursor types, u64 events,
		       struct tag_order *order)
{
	size_t size_bytes = 0;

	memset(decoder->rows, 0, sizeof(decoder->rows));
	while (cursor_left(&types)) {
		struct cursor record = cursor_sized(&types);
		u8 tag = (u8)cursor_bounded(&record, TAG_NEW_TASK - 1);
		struct cursor name = cursor_sized(&record);
		struct rows *rows = &decoder->rows[tag];

		rows->count = (u32)cursor_bounded(&record, events);
		rows->field_count = cursor_bounded(&record, CHUNK_MAX_COLUMNS);
		if (record.failed || rows->listed)
			return false;
		rows->listed = true;
		rows->fields = record;
		for (unsigned type = 1; type < EVENT_TYPE_COUNT && !rows->type; type++)
			if (is_named(name, event_infos[type].name))
				rows->type = type;
		rows->row_bytes = rows->type ? event_size(rows->type) : 0;
		decoder->unknown_events += rows->type ? 0 : rows->count;
		size_bytes += rows->row_bytes * rows->count;
		events -= rows->count;
		order->tags[order->count++] = tag;
	}
	vec_reserve(&decoder->storage, size_bytes);
	u8 *at = decoder->storage.items;

	for (size_t i = 0; i < order->count; i++) {
		struct rows *rows = &decoder->rows[order->tags[i]];

		rows->start = at;
		at += rows->row_bytes * rows->count;
	}
	return !events;
}

static union cell *first_cell(const struct rows *rows, unsigned index)
{
	return (union cell *)(rows->start + sizeof(struct event)) + index;
}

static bool column_read(const struct rows *rows, unsigned index, struct cursor column)
{
	bool is_signed = event_infos[rows->type].columns[index].type == COLUMN_SINT;
	size_t stride = rows->row_bytes / sizeof(union cell), end = rows->count * stride;
	union cell *cells = first_cell(rows, index);

	for (size_t at = 0; at < end; at += stride) {
		u64 value = cursor_varint(&column);

		cells[at].number = is_signed ? zigzag_decode(value) : value;
	}
	return !column.failed && !cursor_left(&column);
}

static bool fields_read(struct rows *rows, struct cursor *payload)
{
	const struct event_info *info = &event_infos[rows->type];
	u32 filled = 0;

	for (u64 i = 0; i < rows->field_count; i++) {
		struct cursor name = cursor_sized(&rows->fields);
		u64 type = cursor_varint(&rows->fields);
		struct cursor column = cursor_sized(payload);

		cursor_varint(&rows->fields); /* the flags of a known field are known too */
		for (unsigned index = 0; rows->count && index < info->column_count; index++) {
			if (type != info->columns[index].type ||
			    !is_named(name, info->columns[index].name))
				continue;
			if (filled >> index & 1 || !column_read(rows, index, column))
				return false;
			filled |= 1U << index;
		}
	}
	for (unsigned index = 0; index < info->column_count; index++)
		for (size_t row = 0; !(filled >> index & 1) && row < rows->count; row++)
			first_cell(rows, index)[row * rows->row_bytes / sizeof(union cell)].number =
				0;
	return !rows->fields.failed && !payload->failed;
}

/* Gives the next @count events their heads, and appends the known ones to `unmerged`. */
static bool run_read(struct decoder *decoder, const struct chunk_header *header,
		     struct cursor *shared, u16 cpu, u64 count)
{
	struct cursor tags = cursor_take(&shared[SHARED_TAGS], count);
	struct cursor lows = cursor_take(&shared[SHARED_TIME_LOW], count);
	struct cursor highs = shared[SHARED_TIME_HIGH];
	struct event **out = decoder->unmerged.items + decoder->unmerged.count;
	u64 time_ns = header->type == CHUNK_CARRIED ? 0 : header->from_ns, to_ns = header->to_ns;
	u32 task = 0;

	if (tags.failed || lows.failed)
		return false;
	for (u64 i = 0; i < count; i++) {
		struct rows *rows = &decoder->rows[tags.at[i] & (TAG_NEW_TASK - 1)];

		time_ns += cursor_bounded(&highs, TIME_MAX_NS >> 8) << 8 | lows.at[i];
		if (tags.at[i] & TAG_NEW_TASK)
			task = (u32)cursor_bounded(&shared[SHARED_TASKS], UINT32_MAX);
		if (UNLIKELY(rows->used == rows->count || time_ns > to_ns))
			return false;
		struct event *event =
			(struct event *)(rows->start + rows->used++ * rows->row_bytes);

		if (UNLIKELY(!rows->type))
			continue;
		*event = (struct event){
			.cpu = cpu, .type = rows->type, .task = task, .time_ns = time_ns
		};
		*out++ = event;
	}
	decoder->unmerged.count = (size_t)(out - decoder->unmerged.items);
	shared[SHARED_TIME_HIGH] = highs;
	return true;
}

static void runs_merge(const struct run_ranges *runs, struct event **out)
{
	AUTO_VEC struct merge merge = { 0 };

	vec_each(runs, run)
		vec_push(&merge, (struct merge_head){ (*run->at)->time_ns, (u32)merge.count, run });
	merge_start(&merge);
	while (merge.count) {
		struct run_range *run = merge.items[0].stream;
		u64 limit_ns = merge_limit(&merge);
		struct event **at = run->at;

		do
			*out++ = *at++;
		while (at < run->end && (*at)->time_ns < limit_ns);
		run->at = at;
		if (at < run->end)
			merge_advance(&merge, (*at)->time_ns);
		else
			merge_drop(&merge);
	}
}

static bool runs_read(struct decoder *decoder, const struct chunk_header *header,
		      struct cursor runs, struct cursor *shared)
{
	AUTO_VEC struct run_ranges ranges = { 0 };
	struct event_pointers *unmerged = &decoder->unmerged;
	u64 events = header->events;

	unmerged->count = 0;
	vec_reserve(unmerged, events);
	while (cursor_left(&runs)) {
		u16 cpu = (u16)cursor_bounded(&runs, CPU_NONE);
		u64 count = cursor_bounded(&runs, events);
		size_t first = unmerged->count;

		if (runs.failed || !run_read(decoder, header, shared, cpu, count))
			return false;
		events -= count;
		if (unmerged->count > first)
			vec_push(&ranges, (struct run_range){ unmerged->items + first,
							      unmerged->items + unmerged->count });
	}
	for (unsigned i = 0; i < SHARED_COUNT; i++)
		if (events || shared[i].failed || cursor_left(&shared[i]))
			return false;
	vec_reserve(&decoder->events, unmerged->count);
	decoder->events.count = unmerged->count;
	runs_merge(&ranges, decoder->events.items);
	return true;
}

/* Reads the OPENING_LISTS of `raw`, and leaves @payload after them. */
static bool lists_read(struct decoder *decoder, const struct chunk_header *header,
		       struct cursor *payload, struct tag_order *order)
{
	*payload = cursor_over(decoder->raw.items, decoder->raw.count);
	decoder->unknown_events = 0;
	if (!features_read(decoder, cursor_sized(payload)) ||
	    !types_read(decoder, cursor_sized(payload), header->events, order))
		return false;
	decoder->definitions = cursor_sized(payload);
	return true;
}

/* Whether the chunk has none of the @wanted types. Only its definitions are then read. */
static bool chunk_skim(struct decoder *decoder, const struct chunk_header *header, const u8 *stored,
		       u64 wanted)
{
	struct tag_order order = { 0 };
	struct cursor payload;

	if (!chunk_inflate_lists(header, stored, decoder->zstd, OPENING_LISTS, &decoder->raw) ||
	    !lists_read(decoder, header, &payload, &order))
		return false;
	for (size_t i = 0; i < order.count; i++) {
		struct rows *rows = &decoder->rows[order.tags[i]];

		if (rows->count && wanted >> rows->type & 1)
			return false;
		rows->count = 0;
	}
	return true;
}

bool decoder_run(struct decoder *decoder, const struct chunk_header *header, const u8 *stored,
		 u64 wanted)
{
	struct cursor shared[SHARED_COUNT], payload;
	struct tag_order order = { 0 };

	decoder->events.count = 0;
	memset(decoder->unknown_feature, 0, sizeof(decoder->unknown_feature));
	decoder->zstd = decoder->zstd ?: ZSTD_createDCtx();
	if (!decoder->zstd)
		return false;
	if (wanted && chunk_skim(decoder, header, stored, wanted))
		return true;
	if (!chunk_inflate(header, stored, decoder->zstd, &decoder->raw) ||
	    !lists_read(decoder, header, &payload, &order))
		return false;
	struct cursor runs = cursor_sized(&payload);

	for (unsigned i = 0; i < SHARED_COUNT; i++)
		shared[i] = cursor_sized(&payload);
	for (size_t i = 0; i < order.count; i++)
		if (!fields_read(&decoder->rows[order.tags[i]], &payload))
			return false;
	return !payload.failed && runs_read(decoder, header, runs, shared);
}

void decoder_resolve(struct decoder *decoder, const struct definitions *definitions)
{
	for (const struct rows *rows = decoder->rows; rows < decoder->rows + TAG_NEW_TASK; rows++) {
		const struct event_info *info = &event_infos[rows->type];
		size_t stride = rows->row_bytes / sizeof(union cell);

		for (u32 left = info->text_columns | info->stack_columns; left; left &= left - 1) {
			unsigned index = (unsigned)__builtin_ctz(left);
			enum name_type type =
				info->text_columns >> index & 1 ? NAME_TEXT : NAME_STACK;

			for (size_t row = 0; row < rows->count; row++) {
				union cell *cell = first_cell(rows, index) + row * stride;

				cell->name = definitions_get(definitions, cell->number, type);
			}
		}
	}
}

void decoder_release(struct decoder *decoder)
{
	ZSTD_freeDCtx(decoder->zstd);
	vec_release(&decoder->events);
	vec_release(&decoder->unmerged);
	vec_release(&decoder->raw);
	vec_release(&decoder->storage);
}
