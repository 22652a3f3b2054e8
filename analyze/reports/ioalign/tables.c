// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/ioalign/tables.h"

static const struct table_column fit_columns[] = {
	{ "requests" },
	{ "bytes", SHOW_IF_ROOM },
	{ "misaligned" },
	{ "misaligned_bytes", SHOW_DATA_ONLY },
	{ "misaligned_share", SHOW_IF_ROOM, "SHARE" },
	{ "misaligned_start", 0, "BY START" },
	{ "misaligned_start_bytes", SHOW_IF_ROOM, "(BYTES)" },
	{ "misaligned_size", 0, "BY SIZE" },
	{ "misaligned_size_bytes", SHOW_IF_ROOM, "(BYTES)" },
	{ "partly_written_blocks", SHOW_DATA_ONLY },
	{ "cause_partition", SHOW_DATA_ONLY },
	{ "cause_device", SHOW_DATA_ONLY },
	{ "cause_above", SHOW_DATA_ONLY },
	{ "cause_offset", SHOW_DATA_ONLY },
	{ "cause_size", SHOW_DATA_ONLY },
	{ 0 },
};

/* It comes last, where it moves no column of a CSV file. */
static const struct table_column internal_column = { "cause_internal", SHOW_DATA_ONLY };

static void amount_add_cells(struct amount amount, struct table *table)
{
	table_add(table, value_of(FORM_COUNT, amount.requests));
	table_add(table, value_of(FORM_SIZE, amount.bytes));
}

static void fit_add_cells(const struct fit *fit, struct table *table)
{
	amount_add_cells(fit->all, table);
	amount_add_cells(fit->misaligned, table);
	table_add(table, value_share(fit->misaligned.requests, fit->all.requests));
	amount_add_cells(fit->by_start, table);
	amount_add_cells(fit->by_size, table);
	table_add(table, value_of(FORM_COUNT, fit->partly_written));
	for (enum misalignment cause = 0; cause < MISALIGNED_INTERNAL; cause++)
		table_add(table, value_of(FORM_COUNT, fit->causes[cause]));
}

void alignment_group_columns(const struct groups *groups, struct table *table)
{
	groups_add_columns(groups, table);
	table_add_column(table, (struct table_column){ "boundary", SHOW_ASCENDING });
	for (const struct table_column *column = fit_columns; column->key; column++) {
		struct table_column shown = *column;

		/* The keys need the room. */
		if (strstr(column->key, "_bytes"))
			shown.show = SHOW_DATA_ONLY;
		table_add_column(table, shown);
	}
	table_add_column(table, (struct table_column){ "misaligned_reads", SHOW_DATA_ONLY });
	table_add_column(table, (struct table_column){ "misaligned_writes", SHOW_DATA_ONLY });
	table_add_column(table, internal_column);
}

void alignment_group_rows(const struct groups *groups, struct table *table)
{
	vec_each(&groups->all, group) {
		const struct group_fits *fits = (*group)->state;

		vec_each(fits, one) {
			group_add_cells(groups, *group, table);
			table_add(table, value_of(FORM_SIZE, one->boundary));
			fit_add_cells(&one->fit, table);
			for (size_t op = 0; op < DIRECTIONS; op++)
				table_add(table, value_of(FORM_COUNT, one->misaligned_in[op]));
			table_add(table,
				  value_of(FORM_COUNT, one->fit.causes[MISALIGNED_INTERNAL]));
		}
	}
}

static const struct table_column boundary_and_op[] = { { "boundary" }, { "op", SHOW_LEFT }, { 0 } };

static void boundary_and_op_add(const struct judgement *judgement, enum io_op op,
				struct table *table)
{
	table_add(table, value_of(FORM_SIZE, judgement->boundary));
	table_add(table, value_string(io_op_name(op)));
}

static void fit_table_fill(struct judgement *const *judgements, size_t count, struct table *table)
{
	table_add_columns(table, boundary_and_op);
	table_add_columns(table, fit_columns);
	table_add_column(table, internal_column);
	for (size_t i = 0; i < count; i++)
		for (enum io_op op = 0; op < DIRECTIONS; op++) {
			const struct fit *fit = &judgements[i]->fits[op];

			if (!fit->all.requests)
				continue;
			boundary_and_op_add(judgements[i], op, table);
			fit_add_cells(fit, table);
			table_add(table, value_of(FORM_COUNT, fit->causes[MISALIGNED_INTERNAL]));
		}
}

void disk_fit_table(const struct disk_report *report, struct table *table)
{
	fit_table_fill(report->judgements.items, report->judgements.count, table);
}

void disk_layout_table(const struct disk_report *report, struct table *table)
{
	fit_table_fill(report->layouts.items, report->layouts.count, table);
}

void disk_size_table(const struct disk_report *report, struct table *table)
{
	static const struct table_column columns[] = {
		{ "bytes", 0, "POWER OF TWO" },
		{ "reads_of_size", SHOW_IF_ANY, "READS OF SIZE" },
		{ "reads_aligned_to", SHOW_IF_ANY, "READS ALIGNED TO" },
		{ "writes_of_size", SHOW_IF_ANY, "WRITES OF SIZE" },
		{ "writes_aligned_to", SHOW_IF_ANY, "WRITES ALIGNED TO" },
		{ 0 },
	};

	table_add_columns(table, columns);
	for (unsigned size = 0; size < SIZE_CLASSES; size++) {
		const u64 counts[] = { report->sizes[IO_READ][size], report->natural[IO_READ][size],
				       report->sizes[IO_WRITE][size],
				       report->natural[IO_WRITE][size] };

		if (!(counts[0] | counts[1] | counts[2] | counts[3]))
			continue;
		table_add(table, value_of(FORM_SIZE, 1ULL << size));
		for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
			table_add(table, value_of(FORM_COUNT, counts[i]));
	}
}

static u64 median_add_cells(const struct histogram *durations, struct table *table)
{
	u64 median_ns = histogram_percentile(durations, 500);

	table_add(table, value_of(FORM_COUNT, durations->count));
	table_add(table, value_of(FORM_TIME, median_ns));
	table_add(table, value_of(FORM_TIME, histogram_percentile(durations, 990)));
	return median_ns;
}

static void latency_add_rows(const struct judgement *judgement, enum io_op op, struct table *table)
{
	for (unsigned size = 0; size < SIZE_CLASSES; size++) {
		const struct like_sized *like = &judgement->latencies[op][size];

		if (!like->aligned.count || !like->misaligned.count)
			continue;
		boundary_and_op_add(judgement, op, table);
		table_add(table, value_of(FORM_SIZE, 1ULL << size));

		u64 aligned_ns = median_add_cells(&like->aligned, table);
		u64 misaligned_ns = median_add_cells(&like->misaligned, table);

		table_add(table, aligned_ns ? value_real((double)misaligned_ns / (double)aligned_ns)
					    : NO_VALUE);
	}
}

void disk_latency_table(const struct disk_report *report, struct table *table)
{
	static const struct table_column columns[] = {
		{ "about_bytes", 0, "ABOUT" },
		{ "aligned" },
		{ "aligned_p50_ns", 0, "P50" },
		{ "aligned_p99_ns", SHOW_IF_ROOM, "P99" },
		{ "misaligned" },
		{ "misaligned_p50_ns", 0, "P50" },
		{ "misaligned_p99_ns", SHOW_IF_ROOM, "P99" },
		{ "p50_ratio", 0, "P50 RATIO" },
		{ 0 },
	};

	table_add_columns(table, boundary_and_op);
	table_add_columns(table, columns);
	vec_each(&report->judgements, judgement)
		for (enum io_op op = 0; op < DIRECTIONS; op++)
			latency_add_rows(*judgement, op, table);
}

void disk_op_table(const struct disk_report *report, struct table *table)
{
	static const struct table_column columns[] = {
		{ "op", SHOW_LEFT }, { "requests" }, { "bytes" }, { "total_ns" }, { 0 },
	};

	table_add_columns(table, columns);
	for (enum io_op op = 0; op < IO_OP_COUNT; op++) {
		if (!report->amounts[op].requests)
			continue;
		table_add(table, value_string(io_op_name(op)));
		amount_add_cells(report->amounts[op], table);
		table_add(table, value_of(FORM_TIME, report->time_ns[op]));
	}
}

void alignment_totals_hide(struct table *table)
{
	vec_each(&table->columns, column)
		if (!strcmp(column->key, "requests") || !strcmp(column->key, "misaligned_share"))
			column->show = SHOW_DATA_ONLY;
}
