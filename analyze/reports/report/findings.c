// SPDX-License-Identifier: GPL-2.0-or-later
/* The findings, at the top of the page. */
#include "analyze/reports/report/page.h"
#include "base/units.h"

/* A link to the columns that hold @range. Only a script can follow it. */
static void range_link_draw(const struct page *page, struct time_range range)
{
	const struct axis *axis = &page->overview->axis;
	const unsigned first = axis_column(axis, range.from_ns - MIN(axis->from_ns, range.from_ns)),
		       last = axis_column(axis,
					  range.to_ns - 1 - MIN(axis->from_ns, range.to_ns - 1));
	const double from_s = (double)(axis->from_ns + axis_edge_ns(axis, first)) / NS_PER_S,
		     to_s = (double)(axis->from_ns + axis_edge_ns(axis, last + 1)) / NS_PER_S;

	buffer_printf(
		page->out,
		"<a class=\"select\" href=\"#from=%.9f&amp;to=%.9f\">Select its worst moment, %.6g s to %.6g s</a>",
		from_s, to_s, from_s, to_s);
}

void findings_draw(const struct page *page)
{
	static const char *const classes[] = { "problem", "fact", "fine" };
	static const char *const labels[] = { "Problem", "Note", "Fine" };
	const char *calm = findings_settle(page->findings);

	if (calm)
		html_element(page->out, "p", "%s", calm);
	vec_each(page->findings, finding) {
		AUTO_FREE char *link = xasprintf("a href=\"#%s\"", finding->section);

		buffer_printf(page->out, "<article class=\"finding %s\"><h3><b>%s</b> ",
			      classes[finding->severity], labels[finding->severity]);
		html_element(page->out, link, "%s", finding->title);
		buffer_add_string(page->out, "</h3>");
		html_element(page->out, "p", "%s", buffer_string(&finding->text));
		scene_draw(page, &finding->scene);
		if (range_ns(finding->worst))
			range_link_draw(page, finding->worst);
		html_element(page->out, "code class=\"command\"", "%s", finding->command);
		buffer_add_string(page->out, "</article>\n");
	}
}
