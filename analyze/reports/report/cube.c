// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/report/cube.h"

#define CUBE_MAX_CELLS (1U << 20)
/* A row's name takes the room of this many cells. */
#define CELLS_PER_ROW 3

static bool cell_is(const void *known, const void *wanted)
{
	const struct cube_cell *a = known, *b = wanted;

	return a->row == b->row && a->process == b->process && a->column == b->column;
}

void cube_add(struct cube *cube, struct cube_cell cell)
{
	const u64 key = cell.row << 16 | (u64)cell.process << 8 | cell.column;
	struct cube_cell *known = map_find(&cube->cells, key, cell_is, &cell);

	if (known) {
		known->count += cell.count;
		known->carried += cell.carried;
		known->amount += cell.amount;
	} else if (cube->cells.count == CUBE_MAX_CELLS) {
		cube_release(cube);
		cube->overflowed = true;
	} else if (!cube->overflowed) {
		map_add(&cube->cells, key, xmemdup(&cell, sizeof(cell)));
	}
}

/* It is not known when interrupts ran inside a span, so each column gets its share of those. */
void cube_add_span(struct cube *cube, const struct axis *axis, const struct span *span,
		   struct cube_cell model)
{
	const unsigned last = span_last_column(axis, span);
	const u64 start_ns = span_offset_ns(span), whole = model.amount ?: span_counted_ns(span);
	u64 given = 0;

	for (unsigned column = axis_column(axis, start_ns); column <= last; column++) {
		const u64 due = column == last ? whole
					       : (u64)((unsigned __int128)whole *
						       (axis_edge_ns(axis, column + 1) - start_ns) /
						       span->duration_ns);

		model.column = (u8)column;
		model.amount = due - TAKE_LEAVING(given, due);
		cube_add(cube, model);
		model.carried += TAKE_LEAVING(model.count, 0);
	}
}

struct cube cube_numbered(const struct cube *cube, const struct map *numbers)
{
	struct cube copy = { .overflowed = cube->overflowed };

	map_each(&cube->cells, slot) {
		struct cube_cell cell = *(const struct cube_cell *)slot->value;

		cell.row = ((uintptr_t)map_get(numbers, cell.row) ?: 1) - 1;
		cube_add(&copy, cell);
	}
	return copy;
}

/* For each row, the sum of its own largest cell and those of all beneath it. So a spike counts. */
static u64 *peaks_find(const struct cube *cube, const struct numbers *parents,
		       enum cube_measure weight)
{
	u64 *peaks = xcalloc(parents->count, sizeof(u64));

	map_each(&cube->cells, slot) {
		const struct cube_cell *cell = slot->value;

		peaks[cell->row] =
			MAX(peaks[cell->row], weight == MEASURE_COUNT ? cell->count : cell->amount);
	}
	for (size_t row = parents->count; row-- > 1;)
		peaks[parents->items[row]] += peaks[row];
	return peaks;
}

/* @targets has a row for each row. */
static void rows_move(struct cube *cube, const u64 *targets)
{
	AUTO(cube_release) struct cube old = *cube;

	cube->cells = (struct map){ 0 };
	map_each(&old.cells, slot) {
		struct cube_cell cell = *(const struct cube_cell *)slot->value;

		cell.row = targets[cell.row];
		cube_add(cube, cell);
	}
}

struct numbers cube_prune(struct cube *cube, const struct numbers *parents,
			  enum cube_measure weight, size_t most_cells)
{
	AUTO_FREE u64 *peaks = peaks_find(cube, parents, weight);
	AUTO_FREE u64 *targets = xcalloc(parents->count, sizeof(u64));
	struct numbers kept = { 0 };

	for (u64 least = 0;; least = MAX(least + least / 2 + 1, peaks[0] / most_cells / 64)) {
		kept.count = 0;
		for (size_t row = 0; row < parents->count; row++) {
			targets[row] =
				!row || peaks[row] >= least ? row : targets[parents->items[row]];
			if (targets[row] == row)
				vec_push(&kept, row);
		}
		if (kept.count > 1 && CELLS_PER_ROW * kept.count > most_cells)
			continue;
		rows_move(cube, targets);
		if (kept.count == 1 || cube->cells.count + CELLS_PER_ROW * kept.count <= most_cells)
			break;
	}
	for (size_t place = 0; place < kept.count; place++)
		targets[kept.items[place]] = place;
	rows_move(cube, targets);
	return kept;
}

static int cell_order(const void *left, const void *right)
{
	const struct cube_cell *a = left, *b = right;

	return COMPARE(a->row, b->row) ?: COMPARE(a->process, b->process) ?: COMPARE(a->column, b->column);
}

#define MEMBER_WRITE(json, cells, name, expression) \
	do { \
		json_open_array(json, name); \
		vec_each(cells, cell) \
			json_value(json, NULL, value_of(FORM_INT, (u64)(expression))); \
		json_close_array(json); \
	} while (0)

/* Differences and columns side by side are what deflate does best with. */
void cube_write(const struct cube *cube, u32 measures, struct json *json, const char *key)
{
	AUTO_VEC VEC(struct cube_cell) cells = { 0 };

	map_each(&cube->cells, slot)
		vec_push(&cells, *(const struct cube_cell *)slot->value);
	vec_sort(&cells, cell_order);
	json_open_object(json, key);
	MEMBER_WRITE(json, &cells, "row", cell->row - (cell == cells.items ? 0 : cell[-1].row));
	MEMBER_WRITE(json, &cells, "process", cell->process);
	MEMBER_WRITE(json, &cells, "column",
		     cell->column - (cell == cells.items ? 0 : cell[-1].column));
	if (measures & MEASURE_COUNT)
		MEMBER_WRITE(json, &cells, "count", cell->count);
	if (measures & MEASURE_CARRIED)
		MEMBER_WRITE(json, &cells, "carried", cell->carried);
	if (measures & MEASURE_AMOUNT)
		MEMBER_WRITE(json, &cells, "amount", cell->amount);
	json_close_object(json);
}

void cube_release(struct cube *cube)
{
	map_release_values(&cube->cells);
}
