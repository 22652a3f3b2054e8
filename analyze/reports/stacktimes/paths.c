// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/stacktimes/paths.h"

#include "analyze/aggregate/call_paths.h"
#include "analyze/aggregate/correction.h"
#include "analyze/query/trust.h"
#include "analyze/render/values.h"
#include "analyze/reports/stacktimes/print.h"
#include "analyze/reports/stacktimes/search_note.h"
#include "base/units.h"
#include "replay/spans/frames.h"

enum question {
	ASKS_ERRORS,
	ASKS_CALLERS,
	ASKS_SAMPLED_CALLERS,
};

struct listing {
	struct call_paths paths;
	const struct query *query;
	enum question question;
	u64 depth;
	struct table people, csv;
	size_t folded;
};

static void listing_release(struct listing *listing)
{
	table_release(&listing->people);
	table_release(&listing->csv);
	call_paths_release(&listing->paths);
}

static int node_order(const void *slot_a, const void *slot_b, void *context UNUSED)
{
	const struct path_node *a = *(struct path_node *const *)slot_a,
			       *b = *(struct path_node *const *)slot_b;

	return COMPARE(b->all.count, a->all.count)
		       ?: text_compare(a->key.name, b->key.name) ?: value_compare(a->key.error, b->key.error);
}

static const struct table_column figure_columns[] = {
	{ "method" }, { "calls" },   { "samples" },
	{ "paths" },  { "share" },   { "corrected_total_ns" },
	{ "ret" },    { "origins" }, { 0 },
};

struct figures {
	struct value values[ARRAY_SIZE(figure_columns) - 1];
};

static struct figures figures_of(const struct listing *listing, const struct path_node *root,
				 const struct path_node *node)
{
	bool sampled = listing->question == ASKS_SAMPLED_CALLERS;

	return (struct figures){ {
		value_string(sampled ? "sampled" : "measured"),
		value_if(!sampled && node->timed, FORM_COUNT, node->all.count),
		value_if(sampled, FORM_COUNT, node->all.count),
		value_of(FORM_COUNT, node->all.count),
		value_share(node->all.count, root->all.count),
		value_if(!sampled, FORM_TIME, node->all.amount),
		node->ret,
		value_if(listing->question == ASKS_ERRORS, FORM_COUNT, node->ends),
	} };
}

struct place {
	const struct group *group;
	const struct path_node *root;
	u64 least; /* the paths that a node needs for a row of text */
};

static void people_row_add(struct listing *listing, const struct place *place,
			   const struct path_node *node, u64 level)
{
	struct table *table = &listing->people;
	bool errors = listing->question == ASKS_ERRORS;

	table_begin_node(table, level);
	table_add(table, value_text(node->key.name));
	table_add(table, value_of(FORM_COUNT, node->all.count));
	table_add(table, value_share(node->all.count, place->root->all.count));
	table_add(table, value_if(!errors, FORM_TIME, node->all.amount));
	table_add(table, !errors || node->ret.form ? node->ret
						   : value_string(node->timed ? "" : "not timed"));
	table_add(table, value_if(errors && node->ends, FORM_COUNT, node->ends));
}

// NOLINTNEXTLINE(misc-no-recursion): a stack, or replay, bounds the depth
static void node_write(struct listing *listing, const struct place *place,
		       const struct path_node *node, u64 level, struct document *doc)
{
	struct figures figures = figures_of(listing, place->root, node);
	size_t most_rows = listing->query->rows.given ? listing->query->rows.count ?: SIZE_MAX
						      : DEFAULT_TREE_ROWS;

	if (node->all.count >= place->least && table_rows(&listing->people) < most_rows)
		people_row_add(listing, place, node, level);
	else
		listing->folded++;
	group_add_cells(&listing->paths.groups, place->group, &listing->csv);
	table_add(&listing->csv, value_text(node->key.name));
	table_add(&listing->csv, value_of(FORM_INT, level));
	document_text(doc, "name", node->key.name);
	for (size_t i = 0; i < ARRAY_SIZE(figures.values); i++) {
		table_add(&listing->csv, figures.values[i]);
		document_value(doc, figure_columns[i].key, figures.values[i]);
	}
	if (*node->args) {
		document_open_array(doc, "args");
		for (size_t i = 0; i < PATH_EXAMPLES && node->args[i]; i++)
			document_text(doc, NULL, node->args[i]);
		document_close_array(doc);
	}
	document_open_array(doc, "children");
	for (size_t i = 0; level < listing->depth && i < node->children.count; i++) {
		document_open_object(doc, NULL);
		node_write(listing, place, node->children.items[i], level + 1, doc);
		document_close_object(doc);
	}
	document_close_array(doc);
}

static int count_order(const void *a, const void *b)
{
	return COMPARE(*(const u64 *)b, *(const u64 *)a);
}

/* So that the rows that fit are those of the most paths. */
static u64 least_paths(const struct listing *listing, const struct path_node *root)
{
	const struct optional_count *rows = &listing->query->rows;
	size_t most_rows = rows->given ? rows->count : DEFAULT_TREE_ROWS;
	AUTO_VEC struct tree_nodes nodes = tree_list(root);
	AUTO_VEC struct numbers counts = { 0 };

	vec_each(&nodes, node)
		vec_push(&counts, ((const struct path_node *)*node)->all.count);
	vec_sort(&counts, count_order);
	if (most_rows && counts.count > most_rows)
		return MIN(counts.items[most_rows] + 1, counts.items[MIN(most_rows - 1, 1)]);
	return rows->given || listing->question == ASKS_ERRORS ? 0 : root->all.count / SHOWN_PART;
}

static void heading_print(const struct listing *listing, const struct path_node *root,
			  struct document *doc)
{
	const char *name = root->key.name->bytes;
	struct quantity count = count_format(root->all.count);

	if (listing->question == ASKS_ERRORS) {
		AUTO_BUFFER struct buffer error = { 0 };

		value_add_text(&error, root->key.error);
		document_prose(doc, STYLE_HEADING, "%s: %s call%s failed with %s", name, count.text,
			       plural(root->all.count), buffer_string(&error));
	} else {
		document_prose(doc, STYLE_HEADING,
			       listing->question == ASKS_CALLERS
				       ? "%s: the callers of %s measured call%s"
				       : "%s: an ESTIMATE of its callers, from %s sample%s",
			       name, count.text, plural(root->all.count));
	}
}

static void tree_print(struct listing *listing, const struct group *group,
		       const struct path_node *root, struct document *doc)
{
	const struct table_column columns[] = {
		{ "function", SHOW_LEFT | SHOW_TREE },
		{ "calls", 0, listing->question == ASKS_SAMPLED_CALLERS ? "SAMPLES" : NULL },
		{ "share" },
		{ "total", SHOW_IF_ANY },
		{ "returned", listing->question == ASKS_ERRORS ? SHOW_LEFT : SHOW_DATA_ONLY },
		{ "origins", SHOW_IF_ANY, "BEGAN HERE" },
		{ 0 },
	};

	table_release(&listing->people);
	listing->people = (struct table){ 0 };
	listing->folded = 0;
	table_add_columns(&listing->people, columns);
	heading_print(listing, root, doc);
	group_print_heading(&listing->paths.groups, group, doc);
	document_open_object(doc, NULL);
	node_write(listing, &(struct place){ group, root, least_paths(listing, root) }, root, 0,
		   doc);
	document_open_object(doc, "group");
	group_write_keys(&listing->paths.groups, group, doc);
	document_close_object(doc);
	document_close_object(doc);
	document_section(doc, &listing->people, NULL, NULL, FOR_PEOPLE);
	for (size_t i = 0; i < PATH_EXAMPLES && root->args[i]; i++)
		document_line(doc, STYLE_PLAIN, "%s %s(%s)",
			      i ? "        " : "Such as:", root->key.name->bytes,
			      root->args[i]->bytes);
	if (listing->folded)
		document_prose(doc, STYLE_FAINT, "Folded: %s row%s; -n 0 shows all.",
			       count_format(listing->folded).text, plural(listing->folded));
}

static void listing_print(struct listing *listing, struct analysis *analysis, struct document *doc)
{
	size_t trees = 0;

	groups_add_columns(&listing->paths.groups, &listing->csv);
	table_add_columns(&listing->csv,
			  (const struct table_column[]){ { "node" }, { "level" }, { 0 } });
	table_add_columns(&listing->csv, figure_columns);
	document_begin(doc);
	document_open_array(doc, "trees");
	vec_each(&listing->paths.groups.all, group) {
		struct path_node *all = (*group)->state;

		tree_sort(all, node_order, NULL);
		vec_each(&all->children, root) {
			if (trees++)
				document_gap(doc);
			tree_print(listing, *group, *root, doc);
		}
	}
	document_close_array(doc);
	document_number(doc, "count", listing->paths.calls);
	document_table(doc, &listing->csv, NULL, FOR_CSV);
	if (!trees && listing->question == ASKS_ERRORS && !listing->paths.without_path)
		document_line(doc, STYLE_PLAIN, "No error was returned by %s call%s.",
			      count_format(listing->paths.calls).text,
			      plural(listing->paths.calls));
	report_end(analysis, doc);
}

static void on_failure(void *context, const struct span *span)
{
	call_paths_add_error(&((struct listing *)context)->paths, call_of(span));
}

bool errors_report(struct analysis *analysis, u64 depth, struct document *doc, struct error *err)
{
	const struct query *query = analysis->query;
	AUTO(listing_release) struct listing listing = { .query = query, .depth = depth };
	struct pass pass = { kinds_with(PROPERTY_NESTS), field_list_set(&query->by), &listing,
			     on_failure, .trees = true };

	call_paths_init(&listing.paths, &query->by, query->interval_ns);
	if (!analysis_run(analysis, &pass, err))
		return false;
	tallies_add(&analysis->result.tallies, "Failing calls left out, as partial or broken",
		    listing.paths.without_path);
	if (listing.paths.groups.all.count && !search_note(analysis))
		analysis_note(analysis,
			      "The first function to return an error may have had it from "
			      "one that was inlined, or that has no probe.");
	listing_print(&listing, analysis, doc);
	return true;
}

static void on_call(void *context, const struct span *span)
{
	struct call_paths *paths = &((struct listing *)context)->paths;
	const struct call *call = call_of(span);

	if (call->has_callers || call->depth)
		call_paths_add_callers(paths, span,
				       stack_named(span_field(span, FIELD_stack).stack), 0);
	paths->without_path += !call->has_callers;
}

static void on_sample(void *context, const struct span *span)
{
	struct listing *listing = context;
	const struct stack *stack = stack_named(span->stack);

	for (u32 i = 0; stack && i < stack->count; i++)
		vec_each(&listing->query->functions, pattern)
			if (function_pattern_matches(*pattern, frame_name(stack->frames[i]),
						     stack->frames[i]->object->path))
				return call_paths_add_callers(&listing->paths, span, stack, i);
}

bool callers_report(struct analysis *analysis, u64 depth, bool sampled, struct document *doc,
		    struct error *err)
{
	const struct query *query = analysis->query;
	const struct field_set fields = field_set_with(field_list_set(&query->by), FIELD_OF(stack));
	AUTO(listing_release)
	struct listing listing = { .query = query, .question = ASKS_CALLERS, .depth = depth };
	struct pass calls = { kinds_with(PROPERTY_NESTS), fields,	&listing, on_call,
			      .optional = true,		  .again = true };
	struct pass samples = { kinds_with(PROPERTY_SAMPLE), fields, &listing, on_sample,
				.optional = true };

	call_paths_init(&listing.paths, &query->by, query->interval_ns);
	if (!sampled && !analysis_run(analysis, &calls, err))
		return false;
	if (listing.paths.calls) {
		correction_note(analysis, NULL);
		tallies_add(
			&analysis->result.tallies,
			"Calls with nothing known above their root (krec --stacks records that)",
			listing.paths.without_path);
	} else {
		listing.question = ASKS_SAMPLED_CALLERS;
		if (!analysis_run(analysis, &samples, err))
			return false;
		if (!listing.paths.calls)
			return fail(
				err, ERR_FAILED,
				"no stack in %s shows who calls %s\nRecord that with: krec --stacks -f %s -- COMMAND",
				analysis_label(analysis), query->functions.items[0],
				query->functions.items[0]);
		analysis_note(analysis,
			      "Samples weigh callers by time on the CPU. To count their "
			      "calls: krec --stacks -f %s -- COMMAND",
			      query->functions.items[0]);
	}
	listing_print(&listing, analysis, doc);
	return true;
}
