// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/query/trust.h"
#include "analyze/render/table.h"
#include "analyze/reports/command.h"

static void kinds_print(const struct analysis *analysis, u32 kinds, struct output *out)
{
	static const struct table_column columns[] = {
		{ "kind", SHOW_LEFT },
		{ "source", SHOW_LEFT },
		{ "recorded", SHOW_LEFT | SHOW_IF_ANY },
		{ "summary", SHOW_LEFT, "ONE SPAN IS" },
		{ 0 },
	};
	AUTO_TABLE struct table table = { 0 };
	u32 recorded = analysis_recorded_kinds(analysis);

	table_add_columns(&table, columns);
	for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
		if (!(kinds >> kind & 1))
			continue;
		table_add(&table, value_string(kind_info(kind)->name));
		table_add(&table, value_string(source_name(kind_info(kind)->source)));
		table_add(&table,
			  value_if(analysis->captures.count, FORM_BOOL, recorded >> kind & 1));
		table_add(&table, value_string(kind_info(kind)->summary));
	}
	table_print(&table, "kinds", out);
}

static void fields_print(u32 kinds, struct output *out)
{
	static const char *const types[] = {
		[VALUE_INT] = "integer",  [VALUE_TIME] = "time",   [VALUE_SIZE] = "size",
		[VALUE_BOOL] = "boolean", [VALUE_ERRNO] = "errno", [VALUE_TEXT] = "text",
		[VALUE_STACK] = "stack",
	};
	static const struct table_column columns[] = {
		{ "field", SHOW_LEFT }, { "key", SHOW_DATA_ONLY },	     { "type", SHOW_LEFT },
		{ "kinds", SHOW_LEFT }, { "summary", SHOW_LEFT, "MEANING" }, { 0 },
	};
	AUTO_TABLE struct table table = { 0 };

	table_add_columns(&table, columns);
	for (enum field field = 0; field < FIELD_COUNT; field++) {
		u32 having = kinds_having(field);

		if (!(having & kinds))
			continue;
		table_add(&table, value_string(field_info(field)->name));
		table_add(&table, value_string(field_key(field)));
		table_add(&table, value_string(types[field_info(field)->type]));
		table_add(&table,
			  table_printf(&table, "%s",
				       having == ALL_KINDS ? "all" : kinds_format(having).text));
		table_add(&table, value_string(field_info(field)->summary));
	}
	table_print(&table, "fields", out);
}

static bool fields_run(struct analysis *analysis, void *args UNUSED, struct output *out,
		       struct error *err)
{
	u32 kinds = analysis->query->kinds ?: ALL_KINDS;

	if (!analysis_run(analysis, &(struct pass){ 0 }, err))
		return false;
	report_begin(out);
	if (out->format != FORMAT_CSV)
		kinds_print(analysis, kinds, out);
	if (out->format == FORMAT_TEXT)
		fputc('\n', out->file);
	fields_print(kinds, out);
	report_end(analysis, out);
	return true;
}

static const struct command fields_command = {
	.name = "fields",
	.summary = "the kinds of span and their fields: what can be asked",
	.details = "With a capture, it also says which kinds that capture recorded.",
	.examples = EXAMPLES("kanalyze fields", "kanalyze fields boot.krec -k io"),
	.shared = TAKES_KINDS | TAKES_JSON | TAKES_CSV,
	.capture_optional = true,
	.run = fields_run,
};
COMMAND(fields_command);
