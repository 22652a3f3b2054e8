// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/report/charts.h"

#include <math.h>

#include "analyze/render/html.h"
#include "base/units.h"

#define WIDTH 1100
#define LEFT 84
#define TOP 10
#define FOOT 26
#define CHART_WIDTH 990
#define CHART_HEIGHT 110
#define HEAT_WIDTH 760
#define HEAT_ROW 14
#define BAR_WIDTH 160
#define SHADES 6
#define TICKS 10

struct plot {
	const struct axis *axis;
	struct buffer *out;
	double width, height;
};

static double x_of(const struct plot *plot, u64 at_ns)
{
	u64 length_ns = plot->axis->length_ns;

	return LEFT + round(plot->width * (double)MIN(at_ns, length_ns) / (double)length_ns);
}

static u64 column_end_ns(const struct axis *axis, unsigned column)
{
	return column + 1 == axis->columns ? axis->length_ns : (column + 1) * axis->step_ns;
}

static double seconds_at(const struct axis *axis, u64 at_ns)
{
	return (double)(axis->from_ns + at_ns) / NS_PER_S;
}

static void plot_open(const struct plot *plot, const char *label)
{
	const struct axis *axis = plot->axis;
	u64 tick_ns = (u64)round_step(fmax((double)axis->length_ns / TICKS, 1));

	buffer_printf(plot->out,
		      "<div class=\"scroll\"><svg class=\"chart\" viewBox=\"0 0 %d %.0f\" "
		      "role=\"img\" aria-label=\"",
		      WIDTH, TOP + plot->height + FOOT);
	html_text(plot->out, label);
	buffer_printf(
		plot->out,
		"\"><rect class=\"ground\" x=\"%d\" y=\"%d\" width=\"%.0f\" height=\"%.0f\"/>",
		LEFT, TOP, plot->width, plot->height);
	for (u64 tick = 0; tick <= axis->length_ns / tick_ns; tick++)
		buffer_printf(plot->out,
			      "<path d=\"M%.1f %.0fv4\"/><text class=\"x\" x=\"%.1f\" y=\"%.0f\">"
			      "%.6g s</text>",
			      x_of(plot, tick * tick_ns), TOP + plot->height,
			      x_of(plot, tick * tick_ns), TOP + plot->height + 17,
			      seconds_at(axis, tick * tick_ns));
}

static void level_draw(const struct plot *plot, double y, const char *label)
{
	buffer_printf(plot->out,
		      "<path d=\"M%d %.1fh%.0f\"/><text class=\"y\" x=\"%d\" y=\"%.1f\">%s</text>",
		      LEFT, y, plot->width, LEFT - 6, y + 4, label);
}

/* Leaves the tooltip open, for the caller to continue. */
static void cell_open(const struct plot *plot, unsigned column, double y, double height,
		      const char *class, int shade)
{
	u64 at_ns = column * plot->axis->step_ns;
	double x = x_of(plot, at_ns);

	buffer_printf(plot->out,
		      "<rect class=\"%s%d\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\">"
		      "<title>%.6g s: ",
		      class, shade, x, y, x_of(plot, column_end_ns(plot->axis, column)) - x, height,
		      seconds_at(plot->axis, at_ns));
}

static struct quantity rate_format(double rate, enum chart_unit unit)
{
	struct quantity text;

	if (unit == CHART_CPUS)
		snprintf(text.text, sizeof(text.text), "%.3g CPU%s", rate, rate == 1 ? "" : "s");
	else if (unit == CHART_REQUESTS && rate < 100)
		snprintf(text.text, sizeof(text.text), "%.3g/s", rate);
	else
		snprintf(text.text, sizeof(text.text), "%.24s/s",
			 (unit == CHART_BYTES ? size_format : count_format)((u64)fmin(rate, 0x1p63))
				 .text);
	return text;
}

static double rate_of(const struct chart *chart, const struct axis *axis, size_t layer,
		      unsigned column)
{
	const struct series *series = chart->layers[layer].series;
	u64 length_ns = column_end_ns(axis, column) - column * axis->step_ns;

	if (!series)
		return 0;
	return series->sums[column] / (double)length_ns * (chart->unit == CHART_CPUS ? 1 : 1e9);
}

static double ceiling_of(const struct chart *chart, const struct axis *axis)
{
	double peak = 0;

	for (unsigned column = 0; column < axis->columns; column++)

		peak = fmax(peak,
			    rate_of(chart, axis, 0, column) + rate_of(chart, axis, 1, column));
	if (!peak)
		return 1;
	if (chart->unit == CHART_CPUS && peak > 1)
		return 2 * ceil(peak / 2);
	return chart->unit == CHART_BYTES ? exp2(ceil(log2(peak))) : round_step(peak);
}

void chart_draw(const struct chart *chart, const struct axis *axis, struct buffer *out)
{
	const struct plot plot = { axis, out, CHART_WIDTH, CHART_HEIGHT };
	double ceiling = ceiling_of(chart, axis);

	buffer_add_string(out, "<figure><figcaption>");
	html_element(out, "b", "%s", chart->title);
	for (size_t layer = 0; layer < ARRAY_SIZE(chart->layers); layer++)
		if (chart->layers[layer].series)
			buffer_printf(out, " <i class=\"key layer%zu\"></i>%s", layer,
				      chart->layers[layer].name);
	buffer_add_string(out, "</figcaption>");
	plot_open(&plot, chart->title);
	level_draw(&plot, TOP, rate_format(ceiling, chart->unit).text);
	level_draw(&plot, TOP + plot.height / 2, rate_format(ceiling / 2, chart->unit).text);
	level_draw(&plot, TOP + plot.height, "0");
	for (unsigned column = 0; column < axis->columns; column++) {
		double y = TOP + plot.height;

		for (size_t layer = 0; layer < ARRAY_SIZE(chart->layers); layer++) {
			double rate = rate_of(chart, axis, layer, column);
			double height = plot.height * rate / ceiling;

			if (!rate)
				continue;
			y -= height;
			cell_open(&plot, column, y, height, "layer", (int)layer);
			buffer_printf(out, "%s %s</title></rect>",
				      rate_format(rate, chart->unit).text,
				      chart->layers[layer].name);
		}
	}
	buffer_add_string(out, "</svg></div></figure>\n");
}

struct heat_scale {
	u64 counts[HISTOGRAM_BUCKETS];
	u64 fullest_bucket;
	u32 fullest_cell;
};

static void heat_row_draw(const struct plot *plot, const struct kind_profile *profile,
			  const struct heat_scale *scale, unsigned bucket, double y)
{
	struct quantity low = duration_format(bucket_low(bucket));
	struct quantity high = duration_format(bucket_high(bucket));
	u64 count = scale->counts[bucket];
	double bar = fmax(BAR_WIDTH * (double)count / (double)scale->fullest_bucket, 1);

	level_draw(plot, y + HEAT_ROW, low.text);
	for (unsigned column = 0; column < plot->axis->columns; column++) {
		u32 here = profile->heat[column][bucket];

		if (!here)
			continue;
		cell_open(plot, column, y, HEAT_ROW, "heat",
			  (int)((SHADES - 1) * log(here) / log(MAX(scale->fullest_cell, 2))));
		buffer_printf(plot->out, "%s</title></rect>", count_format(here).text);
	}
	if (count)
		buffer_printf(plot->out,
			      "<rect class=\"layer0 bar\" x=\"%d\" y=\"%.0f\" width=\"%.1f\" "
			      "height=\"%d\"><title>%s to %s</title></rect>"
			      "<text class=\"count\" x=\"%.1f\" y=\"%.0f\">%s</text>",
			      LEFT + HEAT_WIDTH + 16, y + 1, bar, HEAT_ROW - 2, low.text, high.text,
			      LEFT + HEAT_WIDTH + 20 + bar, y + HEAT_ROW - 3,
			      count_format(count).text);
}

void heat_map_draw(const struct kind_profile *profile, const struct axis *axis, struct buffer *out)
{
	unsigned first = bucket_of(profile->stats.histogram.min),
		 last = bucket_of(profile->stats.histogram.max);
	const struct plot plot = { axis, out, HEAT_WIDTH, (last - first + 1) * HEAT_ROW };
	struct heat_scale scale = { 0 };

	histogram_buckets(&profile->stats.histogram, scale.counts);
	for (unsigned bucket = first; bucket <= last; bucket++) {
		scale.fullest_bucket = MAX(scale.fullest_bucket, scale.counts[bucket]);
		for (unsigned column = 0; column < axis->columns; column++)
			scale.fullest_cell = MAX(scale.fullest_cell, profile->heat[column][bucket]);
	}
	plot_open(&plot, "Durations over time, and their histogram");
	level_draw(&plot, TOP, duration_format(bucket_high(last)).text);
	for (unsigned bucket = first; bucket <= last; bucket++)
		heat_row_draw(&plot, profile, &scale, bucket, TOP + (last - bucket) * HEAT_ROW);
	buffer_add_string(out, "</svg></div>\n");
}
