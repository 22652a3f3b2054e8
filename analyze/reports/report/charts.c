// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/report/charts.h"

#include <math.h>

#include "base/units.h"

/* web/page/charts.js draws the same shapes: a column is 1 wide, and so is a row of a heat map high.
 */
#define LANE_HEIGHT 1000
#define SHADES 6
#define TICKS 6
#define LEGEND_FROM_SHARE 0.005

static double column_width(const struct axis *axis, unsigned column)
{
	return (double)(axis_edge_ns(axis, column + 1) - axis_edge_ns(axis, column)) /
	       (double)axis->step_ns;
}

static void plot_open(const struct page *page, const char *label, unsigned height)
{
	const struct axis *axis = &page->overview->axis;

	buffer_printf(
		page->out,
		"<div class=\"plot\"><svg viewBox=\"0 0 %.3f %u\" preserveAspectRatio=\"none\" role=\"img\" aria-label=\"",
		(double)axis->length_ns / (double)axis->step_ns, height);
	html_text(page->out, label);
	buffer_add_string(page->out, "\">");
}

static void box_add(struct buffer *path, const struct axis *axis, unsigned column, double y,
		    double height)
{
	buffer_printf(path, "M%u %.0fh%.3gv%.0fH%uz", column, y, column_width(axis, column), height,
		      column);
}

void ticks_draw(const struct page *page)
{
	const struct axis *axis = &page->overview->axis;
	const u64 tick_ns = (u64)round_step(fmax((double)axis->length_ns / TICKS, 1));

	buffer_add_string(page->out, "<div class=\"ticks\">");
	for (u64 at_ns = 0; at_ns <= axis->length_ns - axis->length_ns / 12; at_ns += tick_ns)
		buffer_printf(page->out, "<span style=\"left:%.2f%%\">%.6g s</span>",
			      100 * (double)at_ns / (double)axis->length_ns,
			      (double)(axis->from_ns + at_ns) / NS_PER_S);
	buffer_add_string(page->out, "</div>");
}

static struct quantity rate_format(double rate, enum lane_unit unit)
{
	struct quantity text;

	if (unit == LANE_CPUS)
		snprintf(text.text, sizeof(text.text), "%.3g CPU%s", rate, rate == 1 ? "" : "s");
	else if (unit == LANE_REQUESTS && rate < 100)
		snprintf(text.text, sizeof(text.text), "%.3g/s", rate);
	else
		snprintf(text.text, sizeof(text.text), "%.24s/s",
			 (unit == LANE_BYTES ? size_format : count_format)((u64)fmin(rate, 0x1p63))
				 .text);
	return text;
}

struct lane {
	double rates[PROCESS_COLOURS + 1][COLUMNS_MAX]; /* by colour */
	double shares[PROCESS_COLOURS + 1];
	double ceiling;
};

static void lane_fill(struct lane *lane, const struct overview *overview, enum lane_unit unit,
		      const struct cube *cube)
{
	const struct axis *axis = &overview->axis;
	double sums[COLUMNS_MAX] = { 0 }, peak = 0, total = 0;

	map_each(&cube->cells, slot) {
		const struct cube_cell *cell = slot->value;
		const unsigned colour = overview->processes.items[cell->process].colour;
		const double rate = (unit == LANE_CPUS ? (double)cell->amount
						       : (double)cell->count * NS_PER_S) /
				    column_width(axis, cell->column) / (double)axis->step_ns;

		lane->rates[colour][cell->column] += rate;
		lane->shares[colour] += rate;
		sums[cell->column] += rate;
		peak = fmax(peak, sums[cell->column]);
		total += rate;
	}
	for (unsigned colour = 0; total && colour <= PROCESS_COLOURS; colour++)
		lane->shares[colour] /= total;
	/* The sums are rounded, so that two full CPUs can come to a little more. */
	peak = peak * (1 - 1e-9) ?: 1;
	lane->ceiling = unit == LANE_BYTES		? exp2(ceil(log2(peak)))
			: unit == LANE_CPUS && peak > 1 ? ceil(peak)
							: round_step(peak);
}

static void legend_draw(const struct page *page, const struct lane *lane)
{
	const struct processes *processes = &page->overview->processes;

	for (unsigned colour = 1; colour <= PROCESS_COLOURS; colour++)
		vec_each(processes, process) {
			if (process->colour != colour || lane->shares[colour] < LEGEND_FROM_SHARE)
				continue;

			AUTO_FREE char *label = process_label(process);

			buffer_printf(page->out,
				      " <span data-process=\"%td\"><i class=\"key p%u\"></i>",
				      process - processes->items, colour);
			html_text(page->out, label);
			buffer_add_string(page->out, "</span>");
		}
	if (lane->shares[0])
		buffer_add_string(page->out, " <span><i class=\"key p0\"></i>the rest</span>");
}

static void layers_draw(const struct page *page, const struct lane *lane)
{
	const struct axis *axis = &page->overview->axis;
	double sums[COLUMNS_MAX] = { 0 };

	for (unsigned layer = 1; layer <= PROCESS_COLOURS + 1; layer++) {
		const unsigned colour = layer % (PROCESS_COLOURS + 1);

		buffer_printf(page->out, "<path class=\"p%u\" d=\"", colour);
		for (unsigned column = 0; column < axis->columns; column++) {
			const double low = round(LANE_HEIGHT * sums[column] / lane->ceiling);

			sums[column] += lane->rates[colour][column];

			const double high = round(LANE_HEIGHT * sums[column] / lane->ceiling);

			if (high > low)
				box_add(page->out, axis, column, LANE_HEIGHT - high, high - low);
		}
		buffer_add_string(page->out, "\"/>");
	}
}

void lane_draw(const struct page *page, const char *title, enum lane_unit unit,
	       const struct cube *cube)
{
	static const char *const units[] = { "cpus", "bytes", "requests" };
	AUTO_FREE struct lane *lane = xcalloc(1, sizeof(*lane));

	lane_fill(lane, page->overview, unit, cube);
	page_open_part(page, "lane");
	json_value(page->parts, "unit", value_string(units[unit]));
	cube_write(cube, unit == LANE_CPUS ? MEASURE_AMOUNT : MEASURE_COUNT, page->parts, "cube");
	buffer_add_string(page->out, "<div class=\"legend\">");
	html_element(page->out, "b", "%s", title);
	legend_draw(page, lane);
	buffer_printf(page->out, "</div><div class=\"levels\"><div>%s</div><div>0</div></div>",
		      rate_format(lane->ceiling, unit).text);
	plot_open(page, title, LANE_HEIGHT);
	layers_draw(page, lane);
	buffer_add_string(page->out, "</svg></div>");
	page_close_part(page);
}

struct heat {
	u64 cells[HISTOGRAM_BUCKETS][COLUMNS_MAX];
	u64 fullest;
	unsigned first, last; /* its buckets */
};

static void cells_draw(const struct page *page, const struct heat *heat)
{
	const struct axis *axis = &page->overview->axis;

	for (int shade = 0; shade < SHADES; shade++) {
		buffer_printf(page->out, "<path class=\"heat%d\" d=\"", shade);
		for (unsigned bucket = heat->first; bucket <= heat->last; bucket++)
			for (unsigned column = 0; column < axis->columns; column++) {
				const double count = (double)heat->cells[bucket][column];

				if (count && shade == (int)((SHADES - 1) * log(count) /
							    log((double)MAX(heat->fullest, 2))))
					box_add(page->out, axis, column, heat->last - bucket, 1);
			}
		buffer_add_string(page->out, "\"/>");
	}
}

static void bars_draw(const struct histogram *durations, const struct heat *heat,
		      struct buffer *out)
{
	u64 counts[HISTOGRAM_BUCKETS], fullest = 1;

	histogram_buckets(durations, counts);
	for (unsigned bucket = heat->first; bucket <= heat->last; bucket++)
		fullest = MAX(fullest, counts[bucket]);
	buffer_add_string(out, "<div class=\"bars\">");
	for (unsigned bucket = heat->last + 1; bucket-- > heat->first;)
		buffer_printf(out, "<div class=\"count\" style=\"--share:%.1f%%\">%s</div>",
			      100 * (double)counts[bucket] / (double)fullest,
			      counts[bucket] ? count_format(counts[bucket]).text : "");
	buffer_add_string(out, "</div>");
}

void heat_map_draw(const struct page *page, const struct kind_profile *profile)
{
	AUTO_FREE struct heat *heat = xcalloc(1, sizeof(*heat));
	const bool follows = !profile->heat.overflowed && profile->heat.cells.count <= page->detail;

	heat->first = bucket_of(profile->stats.histogram.min);
	heat->last = bucket_of(profile->stats.histogram.max);
	map_each(&profile->heat.cells, slot) {
		const struct cube_cell *cell = slot->value;
		u64 *count = &heat->cells[HEAT_BUCKET(cell->row)][cell->column];

		*count += cell->count;
		heat->fullest = MAX(heat->fullest, *count);
	}
	page_open_part(page, "heat");
	json_value(page->parts, "first", value_of(FORM_INT, heat->first));
	json_value(page->parts, "last", value_of(FORM_INT, heat->last));
	page_write_text(page, "noun", value_string(profile->kind->noun));
	if (follows)
		cube_write(&profile->heat, MEASURE_COUNT, page->parts, "cube");
	buffer_add_string(page->out, "<div class=\"levels\">");
	for (unsigned bucket = heat->last + 1; bucket-- > heat->first;)
		buffer_printf(page->out, "<div>%s</div>", duration_format(bucket_low(bucket)).text);
	buffer_add_string(page->out, "</div>");
	plot_open(page, "Durations over time", heat->last - heat->first + 1);
	cells_draw(page, heat);
	buffer_add_string(page->out, "</svg></div>");
	bars_draw(&profile->stats.histogram, heat, page->out);
	ticks_draw(page);
	page_close_part(page);
	if (!follows)
		page_mark_whole(page, "this map, which has too many cells");
}
