// SPDX-License-Identifier: GPL-2.0-or-later
/* The findings, at the top of the page. */
#include "analyze/reports/report/page.h"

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
		html_element(page->out, "code class=\"command\"", "%s", finding->command);
		buffer_add_string(page->out, "</article>\n");
	}
}
