// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/sorter.h"
#include "analyze/query/command.h"
#include "analyze/render/table.h"
#include "analyze/render/values.h"
#include "base/units.h"

#include <assert.h>

#define SORT_MEMORY_BYTES (48 * MIB)
#define PARTIAL_MARK ">"

struct list_args {
	struct strings fields;
};

struct lister {
	struct analysis *analysis;
	struct row_stream stream;
	struct fields fields;
	bool describes; /* a last column holds span_describe() */
	bool marks_partial;
	struct value *row;
	struct sorter *sorter;
	const struct field_info *sort_field;
	size_t limit, count;
	bool begun, failed;
	struct error *err;
	struct buffer duration, description;
};

static void lister_release(struct lister *lister)
{
	sorter_free(lister->sorter);
	stream_release(&lister->stream);
	vec_release(&lister->fields);
	vec_release(&lister->duration);
	vec_release(&lister->description);
	free(lister->row);
}

static size_t usual_width(const struct field_info *field, struct kinds kinds)
{
	static const size_t by_field[FIELD_COUNT] = {
		[FIELD_time] = 11,   [FIELD_duration] = 8, [FIELD_comm] = 15, [FIELD_waker] = 15,
		[FIELD_name] = 20,   [FIELD_object] = 15,  [FIELD_cpu] = 3,   [FIELD_state] = 1,
		[FIELD_depth] = 1,   [FIELD_status] = 3,   [FIELD_id] = 16,   [FIELD_parent] = 16,
		[FIELD_sector] = 10, [FIELD_saddr] = 15,   [FIELD_peer] = 21,
	};
	size_t width = field->id < FIELD_COUNT && by_field[field->id] ? by_field[field->id] : 7;

	kinds_each(&kinds, kind)
		if (field == FIELD_OF(kind))
			width = MAX(width, strlen(kind->name));
	return width;
}

static struct value partial_duration(struct lister *lister, struct value duration)
{
	lister->duration.count = 0;
	buffer_add_string(&lister->duration, PARTIAL_MARK);
	value_add_text(&lister->duration, duration);
	tallies_add(&lister->analysis->result.tallies,
		    "Partial spans (cut by an edge or by loss), marked " PARTIAL_MARK, 1);
	return value_string(buffer_string(&lister->duration));
}

static void row_fill(struct lister *lister, const struct span *span)
{
	for (size_t i = 0; i < lister->fields.count; i++) {
		const enum field field = lister->fields.items[i]->id;

		lister->row[i] = span_field(span, field);
		if (span->partial && field == FIELD_duration && lister->marks_partial)
			lister->row[i] = partial_duration(lister, lister->row[i]);
	}
	if (!lister->describes)
		return;
	lister->description.count = 0;
	span_describe(span, &lister->description);
	lister->row[lister->fields.count] = value_string(buffer_string(&lister->description));
}

/* As late as can be, so that a failure leaves no heading. */
static void heading_print(struct lister *lister)
{
	if (!TAKE_LEAVING(lister->begun, true))
		stream_begin(&lister->stream);
}

static void on_span(void *context, const struct span *span)
{
	struct lister *lister = context;
	const struct buffer *line = &lister->stream.line;

	heading_print(lister);
	row_fill(lister, span);
	stream_render(&lister->stream, lister->row);
	if (lister->sorter) {
		lister->failed =
			!sorter_add(lister->sorter, span_field(span, lister->sort_field->id), line,
				    lister->err);
		lister->analysis->result.stopped = lister->failed;
		return;
	}
	fwrite(line->items, 1, line->count, lister->stream.doc->out->file);
	lister->analysis->result.stopped = ++lister->count >= lister->limit;
}

/* A live stream's lines must not wait in a buffer for the next chunk. */
static bool on_pause(void *context)
{
	return output_flush(((struct lister *)context)->stream.doc->out);
}

/* Those that the kind asks for; or else the time, the thread, the name and its own fields. */
static struct field_list usual_fields(struct kinds kinds)
{
	const struct kind_info *only = kinds_only(kinds);
	struct field_list list = FIELD_LIST(FIELD_OF(time), FIELD_OF(duration), FIELD_OF(comm),
					    FIELD_OF(tid), FIELD_OF(cpu));

	if (only && only->columns && kind_field_list(only, only->columns).count) {
		list = kind_field_list(only, only->columns);
		if (kind_fields(kinds.schema, only) != only->fields)
			field_list_add(&list, FIELD_OF(args));
		return list;
	}
	if (!only && kinds_are_marks(kinds) && kinds_count(kinds_having(kinds, FIELD_OF(args))))
		return FIELD_LIST(FIELD_OF(time), FIELD_OF(comm), FIELD_OF(tid), FIELD_OF(cpu),
				  FIELD_OF(kind), FIELD_OF(args));
	if (!only)
		field_list_add(&list, FIELD_OF(kind));
	field_list_add(&list, FIELD_OF(name));
	if (!only &&
	    kinds_count(kinds_having(kinds_select(kinds, PROPERTY_INSTANT), FIELD_OF(args))))
		field_list_add(&list, FIELD_OF(args));
	for (size_t i = COMMON_FIELD_COUNT; only && only->fields[i] && list.count < FIELD_LIST_MAX;
	     i++)
		if (only->fields[i]->type != VALUE_STACK)
			field_list_add(&list, only->fields[i]);
	return list;
}

static void column_add(struct lister *lister, struct table_column column, size_t width)
{
	vec_push(&lister->stream.columns, column);
	vec_push(&lister->stream.widths, width);
}

/* People get the most useful fields, and programs every one. */
static void columns_choose(struct lister *lister, const struct field_list *asked)
{
	const struct kinds kinds = lister->analysis->query->kinds;
	const struct kind_info *only = kinds_only(kinds);
	const bool for_people = document_is_for(lister->stream.doc, FOR_PEOPLE);
	const struct field_list list = asked->count ? *asked : usual_fields(kinds);

	if (!asked->count && !for_people)
		lister->fields = kinds_fields(kinds);
	for (unsigned i = 0; (asked->count || for_people) && i < list.count; i++)
		vec_push(&lister->fields, list.items[i]);
	vec_each(&lister->fields, field) {
		struct table_column column = field_column(*field);

		/* Among hundreds of declared kinds, each has only a few of all their fields. */
		column.show |=
			!only && !asked->count && (*field)->id >= FIELD_COUNT ? SHOW_IF_PRESENT : 0;
		column_add(lister, column, usual_width(*field, kinds));
	}
	lister->marks_partial = for_people;
	lister->describes = for_people && !asked->count && only && only->description;
	if (lister->describes)
		column_add(lister,
			   (struct table_column){ "description", SHOW_LEFT | SHOW_WHOLE,
						  only->description },
			   0);
	lister->row = xcalloc(lister->stream.columns.count, sizeof(struct value));
}

/* By any field, shown or not. */
static bool sorter_start(struct lister *lister, const struct query *query, struct error *err)
{
	AUTO_VEC struct fields fields = kinds_fields(query->kinds);
	AUTO_VEC struct table_columns columns = { 0 };
	struct sort_key key;

	vec_each(&fields, field)
		vec_push(&columns, field_column(*field));
	if (!sort_key_parse(&columns, query->sort, &key, err))
		return false;
	assert(key.column < columns.count);
	if (!field_parse(query->kinds, columns.items[key.column].key, &lister->sort_field, err))
		return false;
	lister->sorter = sorter_new(key.descending, lister->limit, SORT_MEMORY_BYTES);
	return true;
}

static bool list_run(struct analysis *analysis, void *args, struct document *doc, struct error *err)
{
	const struct query *query = analysis->query;
	AUTO(lister_release) struct lister lister = { analysis, { doc }, .err = err };
	struct pass pass = {
		.kinds = query->kinds, .context = &lister, .span = on_span, .pause = on_pause
	};
	struct field_list asked = { 0 };

	lister.limit = query_row_limit(query, SIZE_MAX);
	if (!field_list_parse(query->kinds, &((const struct list_args *)args)->fields, &asked,
			      err)) {
		error_prepend(err, "--fields: ");
		return false;
	}
	if (query->sort && !sorter_start(&lister, query, err))
		return false;
	columns_choose(&lister, &asked);
	pass.fields = field_set_with(pass.fields, lister.sort_field);
	vec_each(&lister.fields, field)
		pass.fields = field_set_with(pass.fields, *field);
	if (!analysis_run(analysis, &pass, err) || lister.failed)
		return false;
	if (kinds_are(query->kinds, PROPERTY_NESTS) && !asked.count &&
	    document_is_for(doc, FOR_PEOPLE))
		analysis_note(
			analysis,
			"These durations include the probes' cost; the field `corrected` has it taken out.");
	heading_print(&lister);
	if (lister.sorter && !sorter_write(lister.sorter, doc->out->file, err))
		return false;
	stream_end(&lister.stream);
	return true;
}

static void args_release(void *args)
{
	vec_release(&((struct list_args *)args)->fields);
}

static const struct option_spec options[] = {
	{ "fields", 0, "FIELDS", "show these fields, with commas", INTO(struct list_args, fields) },
	{ 0 },
};

const struct command list_command = {
	.name = "list",
	.summary = "a line for each span, as it ends",
	.details =
		"JSON is one object to a line. JSON and CSV have every field; text has the most\n"
		"useful ones. --sort takes any field.",
	.examples = EXAMPLES("kanalyze list boot.krec -k exec --sort time",
			     "kanalyze list boot.krec -k offcpu --sort duration -n 5 --fields "
			     "duration,comm,stack",
			     "krec -o - | kanalyze list - -k io"),
	.shared = TAKES_SPANS | TAKES_IDLE | TAKES_TABLE,
	.habits = SHOWS_IDLE,
	.options = options,
	.args_bytes = sizeof(struct list_args),
	.args_release = args_release,
	.sort_columns = FIELDS(FIELD_WORD),
	.run = list_run,
};
