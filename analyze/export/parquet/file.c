// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/export/parquet/file.h"

#include <endian.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyze/export/parquet/thrift.h"
#include "base/file.h"

#define MAGIC "PAR1"

struct parquet_file *parquet_file_new(const char *folder, const char *name)
{
	struct parquet_file *file = xcalloc(1, sizeof(*file));

	mkdir(folder, 0777);
	file->path = xasprintf("%s/%s.parquet", folder, name);
	file->draft_path = xasprintf("%s/.%s.%d.draft", folder, name, getpid());
	return file;
}

void parquet_file_add_column(struct parquet_file *file, const char *name, enum parquet_type type)
{
	vec_push(&file->columns, (struct parquet_column){ xstrdup(name), type });
}

void parquet_file_add_row(struct parquet_file *file, const struct value *row)
{
	vec_each(&file->columns, column)
		file->pending_bytes += parquet_column_add(column, *row++);
	file->pending_rows++;
}

static bool bytes_append(struct parquet_file *file, const struct buffer *bytes, struct error *err)
{
	const int fd = open(file->draft_path,
			    O_WRONLY | O_CLOEXEC | O_NOFOLLOW |
				    (file->size_bytes ? O_APPEND : O_CREAT | O_TRUNC),
			    0666);
	const bool is_written = fd >= 0 && fd_write_all(fd, bytes->items, bytes->count);

	file->size_bytes += bytes->count;
	return (fd >= 0 && !close(fd) && is_written) ||
	       fail_errno(err, "cannot write %s", file->path);
}

bool parquet_file_flush(struct parquet_file *file, ZSTD_CCtx *zstd, struct error *err)
{
	AUTO_BUFFER struct buffer pages = { 0 };
	struct thrift group = { &file->groups };
	u64 size_bytes = 0;

	if (!file->size_bytes)
		buffer_add_string(&pages, MAGIC);
	if (file->pending_rows) {
		thrift_list(&group, 1, THRIFT_STRUCT, file->columns.count);
		vec_each(&file->columns, column)
			size_bytes += parquet_column_flush(column, zstd, file->size_bytes, &pages,
							   &file->groups);
		thrift_number(&group, 2, THRIFT_I64, size_bytes);
		thrift_number(&group, 3, THRIFT_I64, file->pending_rows);
		thrift_end(&group);
		file->group_count++;
	}
	file->rows += TAKE_LEAVING(file->pending_rows, 0);
	file->pending_bytes = 0;
	return bytes_append(file, &pages, err);
}

static void schema_add(struct thrift *to, const struct parquet_file *file)
{
	AUTO_BUFFER struct buffer elements = { 0 };
	struct thrift root = { &elements };
	size_t count = 1;

	thrift_string(&root, 4, "span");
	thrift_number(&root, 5, THRIFT_I32, file->columns.count);
	thrift_end(&root);
	vec_each(&file->columns, column)
		count += parquet_column_describe(column, &elements);
	thrift_list(to, 2, THRIFT_STRUCT, count);
	buffer_add(to->out, elements.items, elements.count);
}

bool parquet_file_finish(struct parquet_file *file, ZSTD_CCtx *zstd, struct error *err)
{
	AUTO_BUFFER struct buffer footer = { 0 };
	struct thrift metadata = { &footer };

	if (!parquet_file_flush(file, zstd, err))
		return false;
	thrift_number(&metadata, 1, THRIFT_I32, 1);
	schema_add(&metadata, file);
	thrift_number(&metadata, 3, THRIFT_I64, file->rows);
	thrift_list(&metadata, 4, THRIFT_STRUCT, file->group_count);
	buffer_add(&footer, buffer_string(&file->groups), file->groups.count);
	/* Spark parses this, and ignores the statistics of strings without it. The version is the
	 * layout's. */
	thrift_string(&metadata, 6, "kanalyze version 1.0.0 (build 0)");
	/* Readers believe the statistics only of columns that are said to have their type's order.
	 */
	thrift_list(&metadata, 7, THRIFT_STRUCT, file->columns.count);
	for (size_t i = 0; i < file->columns.count; i++) {
		struct thrift order = { &footer }, of_type = thrift_struct(&order, 1);

		thrift_end(&of_type);
		thrift_end(&order);
	}
	thrift_end(&metadata);
	buffer_add(&footer, &(u32){ htole32((u32)footer.count) }, sizeof(u32));
	buffer_add_string(&footer, MAGIC);
	return bytes_append(file, &footer, err) && (!rename(file->draft_path, file->path) ||
						    fail_errno(err, "cannot write %s", file->path));
}

void parquet_file_free(struct parquet_file *file)
{
	if (!file)
		return;
	unlink(file->draft_path);
	vec_each(&file->columns, column)
		parquet_column_release(column);
	vec_release(&file->columns);
	vec_release(&file->groups);
	free(file->path);
	free(file->draft_path);
	free(file);
}
