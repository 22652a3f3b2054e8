// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/render/bars.h"

#include <inttypes.h>

#define BAR_WIDTH 40
#define SHORTEST_BAR 4

/* Rounded to "1.02 us", a bound would put 1,023 ns outside its own bucket. */
struct quantity bound_format(u64 bound, enum form form)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	struct quantity out;
	size_t unit = 0;
	u64 scale = 1;

	if (form == FORM_SIZE)
		return size_format(bound);
	for (; unit + 1 < ARRAY_SIZE(units) && bound / scale >= 1000; unit++)
		scale *= 1000;
	if (unit)
		snprintf(out.text, sizeof(out.text), "%" PRIu64 ".%0*" PRIu64 " %s", bound / scale,
			 3 * (int)unit, bound % scale, units[unit]);
	else
		snprintf(out.text, sizeof(out.text), "%u ns", (unsigned)bound);
	return out;
}

void bars_add(struct document *doc, const struct histogram *histogram, enum form form)
{
	const struct output *out = doc->out;
	unsigned first = bucket_of(histogram->min), last = bucket_of(histogram->max);
	u64 counts[HISTOGRAM_BUCKETS], tallest = 1;
	int bound_width = (int)strlen("at least");

	histogram_buckets(histogram, counts);
	for (unsigned i = first; i <= last; i++) {
		int width = (int)strlen(bound_format(bucket_high(i), form).text);

		bound_width = MAX(bound_width, width);
		tallest = MAX(tallest, counts[i]);
	}

	int count_width = (int)MAX(strlen(count_format(tallest).text), strlen("count"));
	size_t used = 2 * (size_t)bound_width + (size_t)count_width + strlen("      100.0%  ");
	size_t room = MAX(MIN(out->width - MIN(used, out->width), BAR_WIDTH), SHORTEST_BAR);

	document_line(doc, STYLE_HEADING, "%*s  %*s  %*s  %6s", bound_width, "at least",
		      bound_width, "under", count_width, "count", "share");
	for (unsigned i = first; i <= last; i++) {
		size_t length = (size_t)((double)room * (double)counts[i] / (double)tallest);

		AUTO_BUFFER struct buffer line = { 0 };

		buffer_printf(&line, "%*s  %*s  %*s  %5.1f%%", bound_width,
			      bound_format(bucket_low(i), form).text, bound_width,
			      bound_format(bucket_high(i), form).text, count_width,
			      count_format(counts[i]).text,
			      100 * (double)counts[i] / (double)histogram->count);
		if (counts[i])
			buffer_printf(&line, "  %.*s", length ? (int)length : 1,
				      length ? "########################################" : ".");
		document_escaped_line(doc, STYLE_PLAIN, &line);
	}
}
