// SPDX-License-Identifier: GPL-2.0-or-later
/* Sorted runs go to one temporary file, and are merged at the end. */
#include "analyze/aggregate/sorter.h"

#include <errno.h>

#include "analyze/query/temporary.h"
#include "analyze/render/values.h"
#include "base/file.h"

#define RUN_BUFFER_BYTES 65536

/* Followed by the text of its key and then by its line, and padded to 8 bytes. */
struct record {
	u64 sequence;
	u64 number; /* a numeric key, made to order as unsigned */
	u32 absent, key_bytes;
	u64 line_bytes;
};

struct run {
	off_t next, end; /* in the file */
	struct buffer held;
	size_t at;
};

struct sorter {
	bool descending;
	size_t limit, memory_bytes;
	u64 sequence;
	struct buffer records;
	struct numbers offsets; /* in `records` */
	int fd;
	off_t file_bytes;
	VEC(struct run) runs;
};

struct sorter *sorter_new(bool descending, size_t limit, size_t memory_bytes)
{
	struct sorter sorter = { descending, limit, memory_bytes, .fd = -1 };

	return xmemdup(&sorter, sizeof(sorter));
}

void sorter_free(struct sorter *sorter)
{
	if (!sorter)
		return;
	vec_each(&sorter->runs, run)
		vec_release(&run->held);
	vec_release(&sorter->runs);
	vec_release(&sorter->records);
	vec_release(&sorter->offsets);
	guard_close(&sorter->fd);
	free(sorter);
}

static size_t record_bytes(const struct record *record)
{
	return (sizeof(*record) + record->key_bytes + record->line_bytes + 7) & ~(size_t)7;
}

static int record_compare(const struct sorter *sorter, const struct record *a,
			  const struct record *b)
{
	int order = COMPARE(a->number, b->number)
			    ?: memcmp(a + 1, b + 1, MIN(a->key_bytes, b->key_bytes))
				       ?: COMPARE(a->key_bytes, b->key_bytes);

	if (sorter->descending)
		order = COMPARE(0, order);
	return COMPARE(a->absent, b->absent) ?: order ?: COMPARE(a->sequence, b->sequence);
}

static const struct record *record_at(const struct buffer *buffer, size_t offset)
{
	return (const struct record *)(buffer->items + offset);
}

static int offset_order(const void *a, const void *b, void *context)
{
	const struct sorter *sorter = context;

	return record_compare(sorter, record_at(&sorter->records, *(const u64 *)a),
			      record_at(&sorter->records, *(const u64 *)b));
}

static void records_sort(struct sorter *sorter)
{
	if (sorter->offsets.count)
		qsort_r(sorter->offsets.items, sorter->offsets.count, sizeof(u64), offset_order,
			sorter);
	sorter->offsets.count = MIN(sorter->offsets.count, sorter->limit);
}

static bool run_spill(struct sorter *sorter, struct error *err)
{
	AUTO_BUFFER struct buffer block = { 0 };
	struct run run = { .next = sorter->file_bytes };

	if (sorter->fd < 0)
		sorter->fd = temporary_file_open(err);
	if (sorter->fd < 0)
		return false;
	records_sort(sorter);
	vec_each(&sorter->offsets, offset) {
		const struct record *record = record_at(&sorter->records, *offset);

		buffer_add(&block, record, record_bytes(record));
		if (block.count < RUN_BUFFER_BYTES && offset != &vec_last(&sorter->offsets))
			continue;
		if (!fd_write_all(sorter->fd, block.items, block.count))
			return fail_errno(err, "cannot sort through a temporary file (see TMPDIR)");
		sorter->file_bytes += (off_t)block.count;
		block.count = 0;
	}
	run.end = sorter->file_bytes;
	vec_push(&sorter->runs, run);
	sorter->records.count = sorter->offsets.count = 0;
	return true;
}

bool sorter_add(struct sorter *sorter, struct value key, const struct buffer *line,
		struct error *err)
{
	struct buffer *records = &sorter->records;
	size_t start = records->count;
	struct record record = { sorter->sequence++, 0, !key.form, 0, line->count };

	vec_extend(records, start + sizeof(record));
	if (value_is_integer(key))
		record.number = key.bits ^ 1ULL << 63;
	else
		value_add_text(records, key);
	record.key_bytes = (u32)(records->count - start - sizeof(record));
	memcpy(records->items + start, &record, sizeof(record));
	buffer_add(records, line->items, line->count);
	vec_extend(records, start + record_bytes(&record));
	vec_push(&sorter->offsets, start);
	return records->count < sorter->memory_bytes || run_spill(sorter, err);
}

/* Makes @needed bytes of @run available at `at`. */
static bool run_fill(const struct sorter *sorter, struct run *run, size_t needed)
{
	struct buffer *held = &run->held;

	if (held->count - run->at >= needed)
		return true;
	vec_reserve(held, MAX(needed, RUN_BUFFER_BYTES));
	held->count -= run->at;
	memmove(held->items, held->items + run->at, held->count);
	run->at = 0;
	while (held->count < needed) {
		size_t wanted = MIN(held->capacity - held->count, (size_t)(run->end - run->next));
		ssize_t size = pread(sorter->fd, held->items + held->count, wanted, run->next);

		if (size <= 0) {
			errno = size ? errno : EIO;
			return false;
		}
		held->count += (size_t)size;
		run->next += size;
	}
	return true;
}

static void line_write(const struct record *record, FILE *out)
{
	fwrite((const char *)(record + 1) + record->key_bytes, 1, record->line_bytes, out);
}

static bool runs_merge(struct sorter *sorter, FILE *out, struct error *err)
{
	for (size_t written = 0; written < sorter->limit; written++) {
		struct run *first = NULL;

		vec_each(&sorter->runs, run) {
			if (run->at == run->held.count && run->next == run->end)
				continue;
			if (!run_fill(sorter, run, sizeof(struct record)) ||
			    !run_fill(sorter, run, record_bytes(record_at(&run->held, run->at))))
				return fail_errno(err, "cannot read a temporary file back");
			if (!first || record_compare(sorter, record_at(&run->held, run->at),
						     record_at(&first->held, first->at)) < 0)
				first = run;
		}
		if (!first)
			break;
		line_write(record_at(&first->held, first->at), out);
		first->at += record_bytes(record_at(&first->held, first->at));
	}
	return true;
}

bool sorter_write(struct sorter *sorter, FILE *out, struct error *err)
{
	if (sorter->runs.count)
		return run_spill(sorter, err) && runs_merge(sorter, out, err);
	records_sort(sorter);
	vec_each(&sorter->offsets, offset)
		line_write(record_at(&sorter->records, *offset), out);
	return true;
}
