// SPDX-License-Identifier: GPL-2.0-or-later
/* The numbers of fields and values are those of parquet.thrift, in apache/parquet-format. */
#include "analyze/export/parquet/column.h"

#include <endian.h>

#include "analyze/export/export.h"
#include "analyze/export/parquet/thrift.h"
#include "replay/spans/frames.h"

#define ZSTD_LEVEL 3
#define STATISTIC_MAX_BYTES 256

enum {
	TYPE_BOOLEAN = 0,
	TYPE_INT64 = 2,
	TYPE_BYTE_ARRAY = 6
};
enum {
	REQUIRED,
	OPTIONAL,
	REPEATED
};
enum {
	CONVERTED_UTF8 = 0,
	CONVERTED_LIST = 3
};
enum {
	ENCODING_PLAIN = 0,
	ENCODING_RLE = 3,
	ENCODING_RLE_DICTIONARY = 8
};
enum {
	PAGE_DATA = 0,
	PAGE_DICTIONARY = 2
};
enum {
	CODEC_ZSTD = 6
};

static unsigned physical_type(const struct parquet_column *column)
{
	return column->type == PARQUET_BOOLEAN	 ? TYPE_BOOLEAN
	       : column->type == PARQUET_INTEGER ? TYPE_INT64
						 : TYPE_BYTE_ARRAY;
}

static void fixed_add(struct buffer *out, u64 value, size_t size_bytes)
{
	value = htole64(value);
	buffer_add(out, &value, size_bytes);
}

static size_t word_bytes(const struct parquet_column *column, size_t at)
{
	u32 length;

	memcpy(&length, column->dictionary.items + at, sizeof(length));
	return le32toh(length);
}

static const u8 *word_at(const struct parquet_column *column, size_t at)
{
	return column->dictionary.items + at + sizeof(u32);
}

static int word_compare(const struct parquet_column *column, size_t a, size_t b)
{
	const size_t first = word_bytes(column, a), second = word_bytes(column, b);

	return memcmp(word_at(column, a), word_at(column, b), MIN(first, second))
		       ?: COMPARE(first, second);
}

static void word_add(struct parquet_column *column, struct text *word)
{
	u64 number = numbering_find(&column->words, word);

	if (!number) {
		const size_t at = column->dictionary.count;
		AUTO_BUFFER struct buffer escaped = { 0 };

		number = numbering_add(&column->words, word);
		export_text(&escaped, value_text(word));
		fixed_add(&column->dictionary, escaped.count, sizeof(u32));
		buffer_add(&column->dictionary, buffer_string(&escaped), escaped.count);
		column->least_at =
			word_compare(column, at, column->least_at) < 0 ? at : column->least_at;
		column->most_at =
			word_compare(column, at, column->most_at) > 0 ? at : column->most_at;
	}
	vec_push(&column->values, (s64)number - 1);
}

/* A list's levels of definition are 0 for none, 1 for an empty one, and 2 for an element. */
static void list_add(struct parquet_column *column, const struct stack *stack)
{
	for (u32 i = 0; i < MAX(stack ? stack->count : 0, 1); i++) {
		buffer_add_byte(&column->repetitions, i > 0);
		buffer_add_byte(&column->definitions, stack ? 1 + (stack->count > 0) : 0);
		if (stack && stack->count)
			word_add(column, frame_name(stack->frames[i]));
	}
}

static size_t memory_bytes(const struct parquet_column *column)
{
	return 2 * column->definitions.count + sizeof(s64) * column->values.count +
	       2 * column->dictionary.count;
}

size_t parquet_column_add(struct parquet_column *column, struct value value)
{
	const size_t before = memory_bytes(column);
	const bool is_present = column->type == PARQUET_STRING
					? value.form == FORM_TEXT
					: value_is_integer(value) || value.form == FORM_BOOL;

	if (column->type == PARQUET_STRINGS) {
		list_add(column, value.form == FORM_STACK ? stack_named(value.stack) : NULL);
	} else {
		buffer_add_byte(&column->definitions, is_present);
		if (is_present && column->type == PARQUET_STRING)
			word_add(column, value.text);
		else if (is_present)
			vec_push(&column->values, value.number);
	}
	return memory_bytes(column) - before;
}

/* @width is 1 or 2. It fills whole groups of eight. */
static void bits_add(struct buffer *out, const struct buffer *values, unsigned width)
{
	const size_t start = out->count;

	vec_extend(out, start + (values->count + 7) / 8 * width);
	for (size_t i = 0; i < values->count; i++)
		out->items[start + i * width / 8] |= (u8)(values->items[i] << i * width % 8);
}

/* One bit-packed run, since zstd finds the repeats. */
static void levels_add(struct buffer *page, const struct buffer *levels, unsigned width)
{
	AUTO_BUFFER struct buffer run = { 0 };

	buffer_add_varint(&run, (levels->count + 7) / 8 << 1 | 1);
	bits_add(&run, levels, width);
	fixed_add(page, run.count, sizeof(u32));
	buffer_add(page, run.items, run.count);
}

/* Places take whole bytes, so that zstd sees a stack that recurs. */
static void places_add(struct buffer *page, const struct parquet_column *column)
{
	const size_t groups = (column->values.count + 7) / 8;
	size_t width_bytes = 1;

	while (column->words.numbers.count >> 8 * width_bytes)
		width_bytes++;
	buffer_add_byte(page, (u8)(8 * width_bytes));
	buffer_add_varint(page, groups << 1 | 1);
	for (size_t i = 0; i < 8 * groups; i++)
		fixed_add(page, i < column->values.count ? (u64)column->values.items[i] : 0,
			  width_bytes);
}

static void data_add(struct buffer *page, const struct parquet_column *column)
{
	AUTO_BUFFER struct buffer truths = { 0 };

	if (column->type == PARQUET_STRINGS)
		levels_add(page, &column->repetitions, 1);
	levels_add(page, &column->definitions, 1 + (column->type == PARQUET_STRINGS));
	if (column->dictionary.count)
		return places_add(page, column);
	vec_each(&column->values, value)
		if (column->type == PARQUET_BOOLEAN)
			buffer_add_byte(&truths, *value != 0);
		else
			fixed_add(page, (u64)*value, sizeof(*value));
	bits_add(page, &truths, 1);
}

/* Returns its size uncompressed, with its header. */
static u64 page_add(struct buffer *pages, ZSTD_CCtx *zstd, const struct buffer *page, unsigned type,
		    u64 count, unsigned encoding)
{
	AUTO_FREE u8 *packed = xmalloc(ZSTD_compressBound(page->count));
	const size_t packed_bytes = ZSTD_compressCCtx(zstd, packed, ZSTD_compressBound(page->count),
						      page->items, page->count, ZSTD_LEVEL);
	const size_t start = pages->count;
	struct thrift header = { pages };

	if (ZSTD_isError(packed_bytes))
		xchecked(NULL);
	thrift_number(&header, 1, THRIFT_I32, type);
	thrift_number(&header, 2, THRIFT_I32, page->count);
	thrift_number(&header, 3, THRIFT_I32, packed_bytes);

	struct thrift details = thrift_struct(&header, type == PAGE_DATA ? 5 : 7);

	thrift_number(&details, 1, THRIFT_I32, count);
	thrift_number(&details, 2, THRIFT_I32, encoding);
	for (unsigned levels = 3; type == PAGE_DATA && levels <= 4; levels++)
		thrift_number(&details, levels, THRIFT_I32, ENCODING_RLE);
	thrift_end(&details);
	thrift_end(&header);
	buffer_add(pages, packed, packed_bytes);
	return pages->count - start - packed_bytes + page->count;
}

static void statistics_add(struct thrift statistics, const struct parquet_column *column)
{
	const size_t size_bytes = column->type == PARQUET_BOOLEAN ? 1 : sizeof(s64);
	s64 least = INT64_MAX, most = INT64_MIN;

	thrift_number(&statistics, 3, THRIFT_I64, column->definitions.count - column->values.count);
	vec_each(&column->values, value) {
		least = MIN(least, *value);
		most = MAX(most, *value);
	}
	if (column->values.count && column->type <= PARQUET_INTEGER) {
		thrift_bytes(&statistics, 5, &(u64){ htole64((u64)most) }, size_bytes);
		thrift_bytes(&statistics, 6, &(u64){ htole64((u64)least) }, size_bytes);
	} else if (column->values.count &&
		   MAX(word_bytes(column, column->most_at), word_bytes(column, column->least_at)) <=
			   STATISTIC_MAX_BYTES) {
		thrift_bytes(&statistics, 5, word_at(column, column->most_at),
			     word_bytes(column, column->most_at));
		thrift_bytes(&statistics, 6, word_at(column, column->least_at),
			     word_bytes(column, column->least_at));
	}
	thrift_end(&statistics);
}

static void path_add(struct thrift *to, const struct parquet_column *column)
{
	const char *const parts[] = { column->name, "list", "element" };
	const size_t count = column->type == PARQUET_STRINGS ? ARRAY_SIZE(parts) : 1;

	thrift_list(to, 3, THRIFT_BINARY, count);
	for (size_t i = 0; i < count; i++)
		buffer_add_sized(to->out, parts[i], strlen(parts[i]));
}

static void column_empty(struct parquet_column *column)
{
	vec_release(&column->definitions);
	vec_release(&column->repetitions);
	vec_release(&column->values);
	vec_release(&column->dictionary);
	numbering_release(&column->words);
	*column = (struct parquet_column){ column->name, column->type };
}

u64 parquet_column_flush(struct parquet_column *column, ZSTD_CCtx *zstd, u64 offset,
			 struct buffer *pages, struct buffer *description)
{
	const bool has_dictionary = column->dictionary.count;
	const u64 start = offset + pages->count;
	AUTO_BUFFER struct buffer data = { 0 };
	u64 size_bytes = has_dictionary
				 ? page_add(pages, zstd, &column->dictionary, PAGE_DICTIONARY,
					    column->words.numbers.count, ENCODING_PLAIN)
				 : 0;
	const u64 data_start = offset + pages->count;
	struct thrift chunk = { description };

	data_add(&data, column);
	size_bytes += page_add(pages, zstd, &data, PAGE_DATA, column->definitions.count,
			       has_dictionary ? ENCODING_RLE_DICTIONARY : ENCODING_PLAIN);
	thrift_number(&chunk, 2, THRIFT_I64, 0);

	struct thrift metadata = thrift_struct(&chunk, 3);

	thrift_number(&metadata, 1, THRIFT_I32, physical_type(column));
	thrift_list(&metadata, 2, THRIFT_I32, 2 + has_dictionary);
	buffer_add(description,
		   (u8[]){ 2 * ENCODING_PLAIN, 2 * ENCODING_RLE, 2 * ENCODING_RLE_DICTIONARY },
		   2 + has_dictionary);
	path_add(&metadata, column);
	thrift_number(&metadata, 4, THRIFT_I32, CODEC_ZSTD);
	thrift_number(&metadata, 5, THRIFT_I64, column->definitions.count);
	thrift_number(&metadata, 6, THRIFT_I64, size_bytes);
	thrift_number(&metadata, 7, THRIFT_I64, offset + pages->count - start);
	thrift_number(&metadata, 9, THRIFT_I64, data_start);
	if (has_dictionary)
		thrift_number(&metadata, 11, THRIFT_I64, start);
	statistics_add(thrift_struct(&metadata, 12), column);
	thrift_end(&metadata);
	thrift_end(&chunk);
	column_empty(column);
	return size_bytes;
}

static void group_describe(struct buffer *out, const char *name, unsigned repetition)
{
	struct thrift element = { out };

	thrift_number(&element, 3, THRIFT_I32, repetition);
	thrift_string(&element, 4, name);
	thrift_number(&element, 5, THRIFT_I32, 1);
	if (repetition != REPEATED)
		thrift_number(&element, 6, THRIFT_I32, CONVERTED_LIST);
	thrift_end(&element);
}

size_t parquet_column_describe(const struct parquet_column *column, struct buffer *out)
{
	const bool is_list = column->type == PARQUET_STRINGS;
	struct thrift element = { out };

	if (is_list) {
		group_describe(out, column->name, OPTIONAL);
		group_describe(out, "list", REPEATED);
	}
	thrift_number(&element, 1, THRIFT_I32, physical_type(column));
	thrift_number(&element, 3, THRIFT_I32, is_list ? REQUIRED : OPTIONAL);
	thrift_string(&element, 4, is_list ? "element" : column->name);
	if (column->type >= PARQUET_STRING)
		thrift_number(&element, 6, THRIFT_I32, CONVERTED_UTF8);
	thrift_end(&element);
	return is_list ? 3 : 1;
}

void parquet_column_release(struct parquet_column *column)
{
	column_empty(column);
	free(TAKE(column->name));
}
