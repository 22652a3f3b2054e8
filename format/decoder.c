// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/decoder.h"

#include <ctype.h>

#include "base/merge.h"
#include "format/differences.h"

/* Of all the extended events of a chunk. Beyond this, what they add is skipped. */
#define ADDED_MAX_CELLS (4U << 20)

/* A payload opens with its features, types and definitions. */
#define OPENING_LISTS 3

/* One CPU's events, as a range of `unmerged`. */
struct run_range {
	struct event **at, **end;
};

struct run_ranges {
	VEC_MEMBERS(struct run_range);
};

/* Returns false at the first that is unknown. */
static bool features_read(struct decoder *decoder, struct cursor features)
{
	for (decoder->wide_tags = decoder->differences = false; cursor_left(&features);) {
		struct cursor name = cursor_sized(&features);
		bool *known = cursor_spells(name, FEATURE_WIDE_TAGS)	 ? &decoder->wide_tags
			      : cursor_spells(name, FEATURE_DIFFERENCES) ? &decoder->differences
									 : NULL;

		if (known) {
			*known = true;
			continue;
		}
		for (size_t i = 0;
		     i < cursor_left(&name) && i + 1 < sizeof(decoder->unknown_feature); i++)
			decoder->unknown_feature[i] = isprint(name.at[i]) ? (char)name.at[i] : '?';
		return false;
	}
	return true;
}

static void rows_identify(struct decoder *decoder, struct rows *rows,
			  const struct type_record *record, u64 *added_cells)
{
	enum event_type base = rows->count ? type_record_base(record) : EVENT_NONE;

	if (rows->count && type_record_extends(record, base)) {
		*added_cells += rows->count * record->field_count;
		if (*added_cells <= ADDED_MAX_CELLS)
			rows->extension = extensions_intern(decoder->extensions, record, base);
	}
	rows->type = (u16)(base | (rows->extension ? EVENT_EXTENDED : 0));
	rows->info = rows->extension ? &rows->extension->info : &event_infos[base];
	rows->row_bytes = rows->type ? event_info_size(rows->info) : 0;
	decoder->skipped_events += rows->type ? 0 : rows->count;
}

static bool types_read(struct decoder *decoder, struct cursor types, u64 events)
{
	u64 size_bytes = 0, added_cells = 0;

	decoder->rows.count = decoder->tags.count = 0;
	vec_extend(&decoder->rows, TAG_NEW_TASK);
	while (cursor_left(&types)) {
		struct cursor bytes = cursor_sized(&types);
		u16 tag = (u16)cursor_bounded(
			&bytes, (decoder->wide_tags ? CHUNK_MAX_TAGS : TAG_NEW_TASK) - 1);
		struct type_record record = { cursor_sized(&bytes) };
		u32 count = (u32)cursor_bounded(&bytes, events);

		record.field_count = cursor_bounded(&bytes, CHUNK_MAX_COLUMNS);
		record.fields = bytes;
		vec_extend(&decoder->rows, tag + 1U);

		struct rows *rows = &decoder->rows.items[tag];

		if (bytes.failed || rows->listed)
			return false;
		*rows = (struct rows){ .listed = true,
				       .count = count,
				       .fields = bytes,
				       .field_count = record.field_count };
		rows_identify(decoder, rows, &record, &added_cells);
		size_bytes += rows->row_bytes * count;
		events -= count;
		vec_push(&decoder->tags, tag);
	}
	vec_reserve(&decoder->storage, size_bytes);

	u8 *at = decoder->storage.items;

	vec_each(&decoder->tags, tag) {
		struct rows *rows = &decoder->rows.items[*tag];

		rows->start = rows->next = at;
		at += rows->row_bytes * rows->count;
	}
	return !events;
}

static union cell *first_cell(const struct rows *rows, unsigned index)
{
	return (union cell *)(rows->start + sizeof(struct event)) + index;
}

/* Most columns have only values of one byte. Returns whether this one does. */
static inline __attribute__((always_inline)) bool
narrow_column_read(struct cursor column, union cell *cell, size_t stride, bool is_signed)
{
	u8 all = 0;

	for (const u8 *at = column.at; at < column.end; at++, cell += stride) {
		all |= *at;
		cell->number = is_signed ? zigzag_decode(*at) : *at;
	}
	return all < 0x80;
}

static __attribute__((noinline)) bool column_read(const struct rows *rows, unsigned index,
						  struct cursor column, bool may_differ)
{
	bool is_signed = rows->info->columns[index].type == COLUMN_SINT;
	size_t stride = rows->row_bytes / sizeof(union cell), end = rows->count * stride;
	union cell *cells = first_cell(rows, index);

	if (cursor_left(&column) == rows->count)
		return is_signed ? narrow_column_read(column, cells, stride, true)
				 : narrow_column_read(column, cells, stride, false);
	if (UNLIKELY(may_differ) && differences_begin(&column)) {
		for (u64 at = 0, value = 0; at < end; at += stride) {
			value += zigzag_decode(cursor_varint(&column));
			cells[at].number = is_signed ? zigzag_decode(value) : value;
		}
		end = 0;
	}
	for (size_t at = 0; at < end; at += stride) {
		u64 value = cursor_varint(&column);

		cells[at].number = is_signed ? zigzag_decode(value) : value;
	}
	return !column.failed && !cursor_left(&column);
}

static bool fields_read(struct rows *rows, struct cursor *payload, bool may_differ)
{
	const struct event_info *info = rows->info;
	bool filled[EVENT_MAX_COLUMNS] = { 0 };

	for (u64 i = 0; i < rows->field_count; i++) {
		struct cursor name = cursor_sized(&rows->fields);
		u64 type = cursor_varint(&rows->fields);
		struct cursor column = cursor_sized(payload);

		cursor_varint(&rows->fields); /* the flags, which the table has too */
		for (unsigned index = 0; type && index < info->column_count; index++) {
			if (type != info->columns[index].type ||
			    !cursor_spells(name, info->columns[index].name))
				continue;
			if (filled[index] || !column_read(rows, index, column, may_differ))
				return false;
			filled[index] = true;
		}
	}
	for (unsigned index = 0; index < info->column_count; index++)
		for (size_t row = 0; !filled[index] && row < rows->count; row++)
			first_cell(rows, index)[row * rows->row_bytes / sizeof(union cell)].info =
				info->columns[index].type ? NULL : info;
	return !rows->fields.failed && !payload->failed;
}

/* Gives the next @count events their heads, and appends the known ones to `unmerged`. */
static __attribute__((noinline)) bool run_read(struct decoder *decoder,
					       const struct chunk_header *header,
					       struct cursor *shared, u16 cpu, u64 count)
{
	const struct cursor tags = cursor_take(&shared[SHARED_TAGS], count);
	const struct cursor lows = cursor_take(&shared[SHARED_TIME_LOW], count);
	struct cursor highs = shared[SHARED_TIME_HIGH];
	struct event **out = decoder->unmerged.items + decoder->unmerged.count;
	u64 time_ns = header->type == CHUNK_CARRIED ? 0 : header->from_ns;
	const u64 to_ns = header->to_ns;
	struct rows *by_tag = decoder->rows.items;
	u32 task = 0;

	if (tags.failed || lows.failed)
		return false;
	for (const u8 *tag = tags.at, *low = lows.at; tag < tags.end; tag++, low++) {
		size_t index = *tag;

		time_ns += cursor_bounded(&highs, TIME_MAX_NS >> 8) << 8 | *low;
		if (UNLIKELY(index >= TAG_WIDE)) {
			if (index & TAG_NEW_TASK)
				task = (u32)cursor_bounded(&shared[SHARED_TASKS], UINT32_MAX);
			index %= TAG_NEW_TASK;
			if (index == TAG_WIDE && decoder->wide_tags)
				index = cursor_bounded(&shared[SHARED_TASKS],
						       decoder->rows.count - 1);
		}

		struct rows *rows = &by_tag[index];
		struct event *event = (struct event *)rows->next;

		if (UNLIKELY(rows->used++ == rows->count || time_ns > to_ns))
			return false;
		if (UNLIKELY(!rows->type))
			continue;
		rows->next += rows->row_bytes;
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

		if (merge.count == 1)
			return (void)memcpy((void *)out, (void *)run->at,
					    (size_t)(run->end - run->at) * sizeof(struct event *));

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
		       struct cursor *payload)
{
	*payload = cursor_over(decoder->raw.items, decoder->raw.count);
	decoder->skipped_events = 0;
	if (!features_read(decoder, cursor_sized(payload)) ||
	    !types_read(decoder, cursor_sized(payload), header->events))
		return false;
	decoder->definitions = cursor_sized(payload);
	return true;
}

/* Whether the chunk has none of the @wanted types. Only its definitions are then read. */
static bool chunk_skim(struct decoder *decoder, const struct chunk_header *header, const u8 *stored,
		       const struct event_types *wanted)
{
	struct cursor payload;

	if (!chunk_inflate_lists(header, stored, decoder->zstd, OPENING_LISTS, &decoder->raw) ||
	    !lists_read(decoder, header, &payload))
		return false;
	vec_each(&decoder->rows, rows)
		if (rows->count && wanted->has[rows->type & ~EVENT_EXTENDED])
			return false;
	return true;
}

bool decoder_run(struct decoder *decoder, const struct chunk_header *header, const u8 *stored,
		 const struct event_types *wanted)
{
	struct cursor shared[SHARED_COUNT], payload;

	decoder->events.count = 0;
	memset(decoder->unknown_feature, 0, sizeof(decoder->unknown_feature));
	decoder->zstd = decoder->zstd ?: ZSTD_createDCtx();
	if (!decoder->zstd)
		return false;
	if (wanted && chunk_skim(decoder, header, stored, wanted))
		return true;
	if (!chunk_inflate(header, stored, decoder->zstd, &decoder->raw) ||
	    !lists_read(decoder, header, &payload))
		return false;
	struct cursor runs = cursor_sized(&payload);

	for (unsigned i = 0; i < SHARED_COUNT; i++)
		shared[i] = cursor_sized(&payload);
	vec_each(&decoder->tags, tag)
		if (!fields_read(&decoder->rows.items[*tag], &payload, decoder->differences))
			return false;
	return !payload.failed && runs_read(decoder, header, runs, shared);
}

void decoder_resolve(struct decoder *decoder, const struct definitions *definitions, bool counted)
{
	vec_each(&decoder->tags, tag) {
		const struct rows *rows = &decoder->rows.items[*tag];
		size_t stride = rows->row_bytes / sizeof(union cell);

		if (rows->extension && counted)
			rows->extension->events += rows->count;
		for (unsigned index = 0; index < rows->info->column_count; index++) {
			const struct column_info *column = &rows->info->columns[index];
			enum name_type type = column->type == COLUMN_TEXT ? NAME_TEXT : NAME_STACK;

			/* A chunk that was only skimmed has used no row. */
			for (size_t row = 0; column_holds_names(column) && row < rows->used;
			     row++) {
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
	vec_release(&decoder->rows);
	vec_release(&decoder->tags);
	vec_release(&decoder->raw);
	vec_release(&decoder->storage);
}
