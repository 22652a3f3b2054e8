// SPDX-License-Identifier: GPL-2.0-or-later
/* The values of one column in one row group, and the pages that they become. Any may be null. */
#pragma once

#include <zstd.h>

#include "analyze/export/numbering.h"
#include "base/buffer.h"
#include "replay/spans/value.h"

enum parquet_type {
	PARQUET_BOOLEAN,
	PARQUET_INTEGER,
	PARQUET_STRING,
	PARQUET_STRINGS, /* a list */
};

/* Set the first two members. It owns its name. */
struct parquet_column {
	char *name;
	enum parquet_type type;

	struct buffer definitions, repetitions; /* a byte for each value or null */
	VEC(s64) values; /* for strings, places in the dictionary */
	struct numbering words;
	struct buffer dictionary;
	size_t least_at, most_at; /* where the first and the last of its strings lie in that */
};

/* Returns roughly the memory that it took. A string is a FORM_TEXT, and a list a FORM_STACK. */
size_t parquet_column_add(struct parquet_column *column, struct value value);
/*
 * Appends its pages to @pages, which begin at @offset in the file, and their ColumnChunk to
 * @description. Returns their size uncompressed, and leaves the column empty.
 */
u64 parquet_column_flush(struct parquet_column *column, ZSTD_CCtx *zstd, u64 offset,
			 struct buffer *pages, struct buffer *description);
/* Appends its SchemaElements, and returns how many they are. */
size_t parquet_column_describe(const struct parquet_column *column, struct buffer *out);
void parquet_column_release(struct parquet_column *column);
