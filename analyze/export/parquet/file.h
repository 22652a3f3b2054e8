// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * One Parquet file. It is written under a name that readers ignore, and gets its own only when it
 * is whole. It holds no descriptor between row groups, so that thousands can be under way.
 */
#pragma once

#include "analyze/export/parquet/column.h"
#include "base/error.h"

struct parquet_file {
	char *path, *draft_path;
	VEC(struct parquet_column) columns;
	u64 rows, pending_rows;
	size_t pending_bytes; /* of memory */
	u64 size_bytes, group_count;
	struct buffer groups; /* their descriptions */
};

/* For @folder/@name.parquet. It makes that folder if need be. */
struct parquet_file *parquet_file_new(const char *folder, const char *name);
void parquet_file_add_column(struct parquet_file *file, const char *name, enum parquet_type type);
/* @row has a value for each column. */
void parquet_file_add_row(struct parquet_file *file, const struct value *row);
/* Writes the pending rows as a row group. */
bool parquet_file_flush(struct parquet_file *file, ZSTD_CCtx *zstd, struct error *err);
bool parquet_file_finish(struct parquet_file *file, ZSTD_CCtx *zstd, struct error *err);
/* Removes what is not finished. Takes NULL. */
void parquet_file_free(struct parquet_file *file);
