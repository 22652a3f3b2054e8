// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/query/command.h"
#include "analyze/query/trust.h"
#include "analyze/render/table.h"

static struct value properties_describe(struct table *table, const struct kind_info *kind)
{
	static const struct {
		enum kind_property property;
		const char *name;
	} names[] = {
		{ PROPERTY_INSTANT, "instant" },     { PROPERTY_THREAD_BOUND, "thread_bound" },
		{ PROPERTY_STACKLESS, "stackless" }, { PROPERTY_SAMPLE, "sample" },
		{ PROPERTY_NESTS, "nests" },	     { PROPERTY_LIFETIME, "lifetime" },
	};
	AUTO_BUFFER struct buffer text = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (kind->properties & names[i].property)
			buffer_printf(&text, "%s%s", text.count ? "," : "", names[i].name);
	return table_printf(table, "%s", buffer_string(&text));
}

static void kinds_print(const struct analysis *analysis, struct kinds kinds, struct document *doc)
{
	static const struct table_column columns[] = {
		{ "kind", SHOW_LEFT },
		{ "source", SHOW_LEFT },
		{ "recorded", SHOW_LEFT | SHOW_IF_ANY },
		{ "summary", SHOW_LEFT, "ONE SPAN IS" },
		{ "properties", SHOW_DATA_ONLY },
		{ 0 },
	};
	AUTO_TABLE struct table table = { 0 };
	const struct kinds recorded = result_kinds(&analysis->result);

	table_add_columns(&table, columns);
	kinds_each(&kinds, kind) {
		table_add(&table, value_string(kind->name));
		table_add(&table, value_string(kind->source_name));
		table_add(&table, value_if(analysis->result.captures.count, FORM_BOOL,
					   kinds_have(&recorded, kind)));
		table_add(&table, value_string(kind->summary));
		table_add(&table, properties_describe(&table, kind));
	}
	document_table(doc, &table, "kinds", FOR_PEOPLE | FOR_JSON);
}

static void fields_print(struct kinds kinds, struct document *doc)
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
	AUTO_VEC struct fields fields = kinds_fields(kinds);
	AUTO_TABLE struct table table = { 0 };

	table_add_columns(&table, columns);
	vec_each(&fields, slot) {
		const struct field_info *field = *slot;
		const struct kinds having = kinds_having(kinds_all(kinds.schema), field);

		table_add(&table, value_string(field->name));
		table_add(&table, value_string(field->key));
		table_add(&table, value_string(types[field->type]));
		table_add(&table,
			  table_printf(&table, "%s",
				       field_is_common(field) ? "all" : kinds_format(having).text));
		table_add(&table, value_string(field->summary));
	}
	document_section(doc, &table, "fields", NULL, FOR_ALL);
}

static bool fields_run(struct analysis *analysis, void *args UNUSED, struct document *doc,
		       struct error *err)
{
	struct kinds kinds = analysis->query->kinds;

	if (!analysis_run(analysis, &(struct pass){ 0 }, err))
		return false;
	document_begin(doc);
	kinds_print(analysis, kinds, doc);
	fields_print(kinds, doc);
	report_end(analysis, doc);
	return true;
}

const struct command fields_command = {
	.name = "fields",
	.summary = "the kinds of span and their fields: what can be asked",
	.details = "With a capture, it also says which kinds that capture recorded, and adds\n"
		   "those that it declares itself.",
	.examples = EXAMPLES("kanalyze fields", "kanalyze fields boot.krec -k io"),
	.shared = TAKES_KINDS | TAKES_JSON | TAKES_CSV,
	.default_kinds = "all",
	.capture_optional = true,
	.run = fields_run,
};
