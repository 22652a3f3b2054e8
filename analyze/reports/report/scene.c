// SPDX-License-Identifier: GPL-2.0-or-later
/* The small timeline of a finding. */
#include <inttypes.h>

#include "analyze/reports/report/page.h"
#include "base/units.h"

#define WIDTH 1000
#define ROW 20
#define LABELLED_FROM_WIDTH 150

static const char *const doings[] = { [ACTIVITY_RUNNING] = "running",
				      [ACTIVITY_QUEUED] = "waiting for a CPU",
				      [ACTIVITY_BLOCKED] = "blocked" };

static double x_of(const struct scene *scene, u64 time_ns)
{
	return WIDTH * (double)(time_ns - scene->range.from_ns) / (double)range_ns(scene->range);
}

static const char *thread_name(const struct scene *scene, size_t row)
{
	return name_or_unknown(scene->threads.items[row].who->comm);
}

static void bars_draw(const struct scene *scene, size_t row, struct buffer *out)
{
	vec_each(&scene->threads.items[row].bars, bar) {
		const double x = x_of(scene, bar->range.from_ns);

		buffer_printf(
			out,
			"<rect class=\"state%d\" x=\"%.1f\" y=\"%zu\" width=\"%.1f\" height=\"%d\">",
			bar->type, x, row * ROW + 2, x_of(scene, bar->range.to_ns) - x, ROW - 4);
		html_element(out, "title", "%.100s: %s", name_or(bar->label, doings[bar->type]),
			     duration_format(range_ns(bar->range)).text);
		buffer_add_string(out, "</rect>");
	}
}

/* As HTML, since text in the picture would be stretched with it. */
static void labels_draw(const struct scene *scene, size_t row, struct buffer *out)
{
	vec_each(&scene->threads.items[row].bars, bar) {
		const double x = x_of(scene, bar->range.from_ns),
			     width = x_of(scene, bar->range.to_ns) - x;
		AUTO_FREE char *tag = xasprintf("span style=\"left:%.1f%%;width:%.1f%%;top:%zupx\"",
						100 * x / WIDTH, 100 * width / WIDTH, row * ROW);

		if (width >= LABELLED_FROM_WIDTH)
			html_element(out, tag, "%.100s", name_or(bar->label, doings[bar->type]));
	}
}

/* A line from the waker's row, and a dot on that of the thread. */
static void wakeup_draw(const struct scene *scene, const struct scene_wakeup *wakeup,
			struct buffer *out)
{
	const double x = x_of(scene, wakeup->time_ns);
	const size_t y = wakeup->row * ROW + ROW / 2;

	buffer_add_string(out, "<g class=\"wakeup\">");
	html_element(out, "title", "%.100s woke %s at %.6f s", wakeup->waker->bytes,
		     thread_name(scene, wakeup->row), (double)wakeup->time_ns / NS_PER_S);
	if (wakeup->waker_row != NO_WAKER_ROW)
		buffer_printf(out, "<path d=\"M%.1f %zuV%zu\"/>", x,
			      wakeup->waker_row * ROW + ROW / 2, y);
	buffer_printf(out, "<path class=\"dot\" d=\"M%.1f %zuv.01\"/></g>", x, y);
}

void scene_draw(const struct page *page, const struct scene *scene)
{
	struct buffer *out = page->out;

	if (!scene->threads.count || !range_ns(scene->range))
		return;
	buffer_add_string(out, "<figure class=\"scene\"><div class=\"threads\">");
	for (size_t row = 0; row < scene->threads.count; row++)
		html_element(out, "div", "%s (%" PRIu64 ")", thread_name(scene, row),
			     scene->threads.items[row].who->tid);
	buffer_printf(
		out,
		"</div><div class=\"states\"><svg viewBox=\"0 0 %d %zu\" height=\"%zu\" preserveAspectRatio=\"none\" role=\"img\" "
		"aria-label=\"What these threads did during the longest wait\">",
		WIDTH, scene->threads.count * ROW, scene->threads.count * ROW);
	for (size_t row = 0; row < scene->threads.count; row++)
		bars_draw(scene, row, out);
	vec_each(&scene->wakeups, wakeup)
		wakeup_draw(scene, wakeup, out);
	buffer_add_string(out, "</svg>");
	for (size_t row = 0; row < scene->threads.count; row++)
		labels_draw(scene, row, out);
	buffer_printf(
		out,
		"</div><div class=\"ends\"><span>%.6f s</span><span>%s later</span></div><figcaption>",
		(double)scene->range.from_ns / NS_PER_S,
		duration_format(range_ns(scene->range)).text);
	for (size_t type = 0; type < ARRAY_SIZE(doings); type++)
		buffer_printf(out, "<span><i class=\"key state%zu\"></i>%s</span> ", type,
			      doings[type]);
	buffer_printf(
		out,
		"<span>&#9679; woken, with a line from the waker</span>%s</figcaption></figure>",
		scene->is_coarse ? " <span>The smallest parts are left out.</span>" : "");
}
