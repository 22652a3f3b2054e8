// SPDX-License-Identifier: GPL-2.0-or-later
/* The tables and flame graphs that follow a selection: what is drawn at first, and their data. */
#include "analyze/aggregate/flame_folds.h"
#include "analyze/render/flame/layout.h"
#include "analyze/reports/report/page.h"

#define PICTURE_BYTES 300000
/* A table gets this part of the cells that a graph may have. */
#define TABLE_PART 5

/* @rows maps the address of each group to its number, for cube_numbered(). */
static void row_number(struct map *rows, const void *address, size_t number)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): the map only keeps it
	map_add(rows, (uintptr_t)address, (void *)(number + 1));
}

static void rows_write(const struct page *page, const struct kind_overview *of_kind,
		       const struct table *table)
{
	const struct summary *summary = &of_kind->summary;
	const struct groups *groups = &summary->groups;
	const bool is_count = summary_is_count(summary);
	AUTO_VEC struct numbers parents = { 0 };
	struct map rows = { 0 };

	vec_extend(&parents, groups->all.count + 1);
	for (size_t i = 0; i < groups->all.count; i++)
		row_number(&rows, groups->all.items[i], i + 1);

	AUTO(cube_release) struct cube cube = cube_numbered(&of_kind->cube, &rows);
	AUTO_VEC struct numbers kept =
		cube_prune(&cube, &parents, is_count ? MEASURE_COUNT : MEASURE_AMOUNT,
			   page->detail / TABLE_PART);

	map_release(&rows);
	page_write_columns(page, table, groups->by.count);
	json_value(page->parts, "unit",
		   value_string(is_count			     ? NULL
				: summary->value->type == VALUE_TIME ? "ns"
								     : "count"));
	json_open_array(page->parts, "keys");
	for (size_t row = 1; row < kept.count; row++) {
		json_open_array(page->parts, NULL);
		for (unsigned i = 0; i < groups->by.count; i++)
			page_write_text(page, NULL,
					groups->all.items[kept.items[row] - 1]->keys[i]);
		json_close_array(page->parts);
	}
	json_close_array(page->parts);
	cube_write(&cube, MEASURE_ALL, page->parts, "cube");
}

void summary_draw(const struct page *page, const struct kind_info *kind, const char *caption)
{
	const struct kind_overview *of_kind = &page->overview->by_kind.items[kind->id];
	const struct summary *summary = &of_kind->summary;
	AUTO_TABLE struct table table = { 0 };

	summary_add_columns(summary, &table);
	summary_add_rows(summary, page->overview->analysis, &table);
	page_open_part(page, "table");
	json_value(page->parts, "caption", value_string(caption));
	if (!of_kind->cube.overflowed)
		rows_write(page, of_kind, &table);
	page_top_rows(page, &table, summary_is_count(summary) ? "count" : "total", caption);
	page_close_part(page);
	if (of_kind->cube.overflowed)
		page_mark_whole(page, "this table, which has too many rows");
}

struct graph {
	struct flame_tree tree;
	struct map leaves; /* by the address of a group, the last frame of its stack */
};

static void line_add(void *context, const struct fold_line *line)
{
	struct graph *graph = context;

	map_add(&graph->leaves, (uintptr_t)line->group, flame_add_line(&graph->tree, line));
}

/* Without the selection's dimensions, if those did not fit. */
static struct cube frames_cube(const struct graph *graph, const struct flame_layout *layout,
			       const struct cube *by_group, struct numbers *parents)
{
	struct map places = { 0 }, rows = { 0 };

	for (size_t i = 0; i < layout->count; i++) {
		const struct flame_node *node = layout->items[i].node;

		row_number(&places, node, i);
		vec_push(parents, i ? (uintptr_t)map_get(&places, (uintptr_t)node->parent) - 1 : 0);
	}
	map_each(&graph->leaves, slot)
		map_add(&rows, slot->key, map_get(&places, (uintptr_t)slot->value));

	struct cube cube = cube_numbered(by_group, &rows);

	for (size_t i = 0; cube.overflowed && i < layout->count; i++) {
		double own = layout->items[i].node->weight;

		vec_each(&layout->items[i].node->children, child)
			own -= (*child)->weight;
		if (own > 0)
			map_add(&cube.cells, i << 16,
				xmemdup(&(struct cube_cell){ i, .count = (u64)own,
							     .amount = (u64)own },
					sizeof(struct cube_cell)));
	}
	cube.overflowed = false;
	map_release(&places);
	map_release(&rows);
	return cube;
}

static void frames_write(const struct page *page, const struct flame_layout *layout,
			 const struct numbers *kept, size_t label_count)
{
	AUTO_FREE u64 *numbers =
		xcalloc(label_count + 1, sizeof(u64)); /* by index, after the root's */
	struct json *json = page->parts;
	u64 listed = 0;

	json_open_array(json, "labels");
	vec_each(kept, place) {
		const struct flame_label *label = layout->items[*place].node->label;

		if (label && numbers[label->index])
			continue;
		if (label)
			numbers[label->index] = ++listed;
		json_open_object(json, NULL);
		page_write_text(page, "name", value_string(label ? label->name : "all"));
		json_value(json, "colour", value_of(FORM_INT, flame_colour(label)));
		json_close_object(json);
	}
	json_close_array(json);
	json_open_array(json, "frames");
	vec_each(kept, place) {
		const struct flame_box *box = &layout->items[*place];

		json_value(json, NULL,
			   value_of(FORM_INT,
				    box->node->label ? numbers[box->node->label->index] : 0));
		json_value(json, NULL, value_of(FORM_INT, box->depth));
	}
	json_close_array(json);
	json_value(json, "omitted", value_of(FORM_INT, layout->count - kept->count));
}

void graph_draw(const struct page *page, const struct stack_overview *stacks, const char *title)
{
	struct flame_look look = { title, .icicle = true, .picture_bytes = PICTURE_BYTES };
	const enum cube_measure weight =
		stacks->folding.weight == WEIGHT_COUNT ? MEASURE_COUNT : MEASURE_AMOUNT;
	struct graph graph = { 0 };

	flame_take_unit(&look, &stacks->folding);
	folding_visit(&stacks->folding, line_add, &graph);

	AUTO_VEC struct flame_layout layout =
		flame_lay_out(&graph.tree, &(struct flame_budget){ 0 });
	AUTO_VEC struct numbers parents = { 0 };
	AUTO(cube_release) struct cube cube = frames_cube(&graph, &layout, &stacks->cube, &parents);
	AUTO_VEC struct numbers kept = cube_prune(&cube, &parents, weight, page->detail);

	page_open_part(page, "graph");
	json_value(page->parts, "follows", value_of(FORM_BOOL, !stacks->cube.overflowed));
	frames_write(page, &layout, &kept, graph.tree.labels.count);
	cube_write(&cube, weight, page->parts, "cube");
	flame_draw(&graph.tree, &look, page->out);
	page_close_part(page);
	if (stacks->cube.overflowed)
		page_mark_whole(page, "this graph, which has too many stacks");
	map_release(&graph.leaves);
	flame_tree_release(&graph.tree);
}
