// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>

#include "analyze/aggregate/counter_totals.h"
#include "analyze/query/command.h"
#include "analyze/query/trust.h"

#define DEFAULT_ROWS 20

struct counters_args {
	struct field_list by;
	bool by_program;
};

static bool is_clock(const struct text *name)
{
	return text_equals(name, "task-clock") || text_equals(name, "cpu-clock");
}

/* "page-faults" is the column "page_faults". */
static struct table_column counter_column(struct table *table, const struct text *name)
{
	AUTO_FREE char *key = xstrdup(name->bytes);

	for (char *at = key; *at; at++)
		*at = isalnum((unsigned char)*at) ? (char)tolower(*at) : '_';
	return (struct table_column){
		table_printf(table, "%s%s", key, is_clock(name) ? "_ns" : "").string
	};
}

/* Returns the column by which rows are sorted unless the user says otherwise. */
static const char *columns_add(const struct counter_totals *totals, struct table *table)
{
	static const struct table_column program_columns[] = {
		{ "runs" },
		{ "total_ns" },
		{ "mean_ns" },
		{ 0 },
	};

	groups_add_columns(&totals->groups, table);
	size_t first = table->columns.count;

	if (totals->by_program) {
		table->columns.items[first++ - 2].key = "prog";
		table_add_columns(table, program_columns);
	}
	vec_each(&totals->names, name)
		table_add_column(table, counter_column(table, *name));
	table_add_column(table, (struct table_column){ "estimated", SHOW_IF_ANY });
	return table->columns.items[first].key;
}

static void row_add(const struct counter_totals *totals, const struct group *group,
		    struct analysis *analysis, struct table *table)
{
	const struct counter_sums *sums = group->state;
	double estimated = 0;

	group_add_cells(&totals->groups, group, table);
	if (totals->by_program) {
		table_add(table, value_of(FORM_COUNT, sums->runs));
		table_add(table, value_of(FORM_TIME, sums->run_ns));
		table_add(table, value_if(sums->runs, FORM_TIME, sums->run_ns / (sums->runs ?: 1)));
	}
	for (size_t i = 0; i < totals->names.count; i++) {
		const struct counter_sum *sum = &sums->counters[i];
		u64 value = 0;
		bool known = counter_sum_scaled(sum, &value);

		table_add(table,
			  value_if(known, is_clock(totals->names.items[i]) ? FORM_TIME : FORM_COUNT,
				   value));
		estimated = MAX(estimated, value_share(sum->paused_ns, sum->enabled_ns).real);
	}
	table_add(table, (struct value){ FORM_SHARE, { .real = MIN(estimated, 1.0) } });
	if (estimated > 0)
		analysis_note(
			analysis,
			"Counters shared the hardware and are scaled. ESTIMATED is the largest "
			"share of a row's time that one of them missed.");
}

static bool answer_check(const struct counter_totals *totals, const struct analysis *analysis,
			 struct error *err)
{
	if (totals->by_program)
		return totals->groups.all.count || window_is_set(&analysis->query->window) ||
		       fail(err, ERR_FAILED,
			    "no BPF program was counted in %s; record one with `krec --bpf-prog ID`",
			    analysis_label(analysis));
	return totals->names.count ||
	       fail(err, ERR_FAILED,
		    "no counters were recorded in %s; record some with `krec --counters "
		    "task-clock,page-faults`",
		    analysis_label(analysis));
}

static bool grouping_choose(const struct counters_args *args, const struct query *query,
			    struct counter_totals *totals, struct error *err)
{
	totals->by_program = args->by_program;
	totals->groups = (struct groups){ args->by, query->interval_ns };
	if (args->by_program && (args->by.count || query->filters.count || query->durings.count))
		return fail(err, ERR_USAGE,
			    "a BPF program belongs to no task, so --by prog takes no other field, "
			    "--filter or --during");
	if (args->by_program) {
		field_list_add(&totals->groups.by, FIELD_OF(id));
		field_list_add(&totals->groups.by, FIELD_OF(name));
	} else if (!args->by.count) {
		field_list_add(&totals->groups.by, FIELD_OF(comm));
	}
	return true;
}

static bool counters_run(struct analysis *analysis, void *args, struct document *doc,
			 struct error *err)
{
	const struct query *query = analysis->query;
	const size_t sections = query->interval_ns != 0;
	AUTO(counter_totals_release) struct counter_totals totals = { 0 };
	AUTO_TABLE struct table table = { 0 };
	struct sort_key key;

	if (!grouping_choose(args, query, &totals, err) ||
	    !counter_totals_collect(&totals, analysis, err) ||
	    !answer_check(&totals, analysis, err))
		return false;
	const char *first = columns_add(&totals, &table);

	if (!sort_key_parse(&table.columns, query->sort ?: first, &key, err))
		return false;
	vec_each(&totals.groups.all, group)
		row_add(&totals, *group, analysis, &table);
	table_sort(&table, sections, key);
	table_limit(&table, sections, query_row_limit(query, DEFAULT_ROWS));
	document_begin(doc);
	document_table(doc, &table, "rows", FOR_ALL);
	document_number(doc, "omitted_rows", table.omitted);
	report_end(analysis, doc);
	return true;
}

static bool option_grouping(const char *value, void *into, struct error *err)
{
	const struct field_set known = FIELD_SET(HAS(pid), HAS(tid), HAS(comm), HAS(cpu),
						 HAS(cgroup), HAS(host), HAS(capture));
	AUTO_LIST struct strings names = list_split(value);
	struct counters_args *args = into;
	const struct field_info *field;

	if (!names.count)
		return fail(err, ERR_USAGE, "the list is empty");
	vec_each(&names, name) {
		if (!strcmp(*name, "prog"))
			args->by_program = true;
		else if (field_parse(kinds_all(NULL), *name, &field, err) &&
			 field_set_has(&known, field))
			field_list_add(&args->by, field);
		else
			return fail(err, ERR_USAGE,
				    "counters have no '%s'; use comm, pid, tid, cgroup, cpu, host, "
				    "capture or prog",
				    *name);
	}
	return true;
}

static const struct option_spec options[] = {
	{ "by", 0, "FIELDS", "comm (the default), pid, tid, cgroup, cpu, host, capture; or prog",
	  option_grouping, 0 },
	{ 0 },
};

const struct command counters_command = {
	.name = "counters",
	.summary = "event counters by task, cgroup or BPF program",
	.details =
		"It needs a capture from `krec --counters` or `krec --bpf-prog`. A filter sees the\n"
		"fields of an oncpu span.",
	.examples = EXAMPLES("kanalyze counters db.krec --by cgroup --interval 1s",
			     "kanalyze counters db.krec --by comm,tid --sort page_faults",
			     "kanalyze counters xdp.krec --by prog"),
	.shared = TAKES_TIME | TAKES_FILTER | TAKES_INTERVAL | TAKES_TABLE,
	.default_kinds = "oncpu",
	.options = options,
	.args_bytes = sizeof(struct counters_args),
	.sort_columns = "task_clock page_faults context_switches cycles instructions",
	.run = counters_run,
};
