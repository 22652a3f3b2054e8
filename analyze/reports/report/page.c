// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/report/page.h"

#include <inttypes.h>

#include "analyze/query/trust.h"
#include "base/units.h"
#include "base/version.h"

#define TABLE_ROWS 10

void page_command(const struct page *page, const char *command, const char *options)
{
	const struct axis *axis = &page->overview->axis;
	AUTO_FREE char *line = command_line(
		page->overview->analysis->query, command, options,
		&(struct time_range){ axis->from_ns, axis->from_ns + axis->length_ns });

	html_element(page->out, "code class=\"command\"", "%s", line);
}

void page_function_command(const struct page *page, const char *command, const struct text *name)
{
	AUTO_BUFFER struct buffer options = { 0 };

	buffer_add_string(&options, "-f ");
	buffer_add_shell_word(&options, name->bytes);
	page_command(page, command, buffer_string(&options));
}

bool page_has(const struct page *page, const struct kind_info *kind)
{
	const char *what = kind->noun;
	enum source_id source = kind->source;
	const struct text *why = coverage_summarize(&page->overview->analysis->result, source).note;

	if (overview_profile(page->overview, kind))
		return true;
	if (kinds_have(&page->overview->kinds, kind)) {
		html_element(page->out, "p class=\"absent\"",
			     "No %s: the source %s was recorded, but there are none to show.", what,
			     kind->source_name);
		return false;
	}
	buffer_add_string(page->out, "<p class=\"absent\">");
	html_element(page->out, "span",
		     "No %s: the source %s was not recorded%s%s. Record it with ", what,
		     kind->source_name, why ? ": " : "", why ? why->bytes : "");
	buffer_printf(page->out, "<code>krec -e +%s -- COMMAND</code></p>\n", kind->source_name);
	return false;
}

void page_top_rows(const struct page *page, struct table *table, const char *column,
		   const char *caption)
{
	struct sort_key key = { 0 };
	struct error unused;

	if (sort_key_parse(&table->columns, column, &key, &unused))
		table_sort(table, 0, key);
	table_limit(table, 0, TABLE_ROWS);
	html_table(page->out, table, caption);
}

static void fact_draw(struct buffer *out, const char *term, const char *text)
{
	if (!text)
		return;
	buffer_printf(out, "<div><dt>%s</dt>", term);
	html_element(out, "dd", "%s", text);
	buffer_add_string(out, "</div>");
}

static void facts_draw(const struct page *page)
{
	static const char *const facts[][2] = {
		{ "Host", "host" }, { "Kernel", "kernel" }, { "CPUs", "cpus" }, { "Scope", "scope" }
	};
	const struct analysis *analysis = page->overview->analysis;
	const struct capture *first = analysis->result.captures.items[0];
	u64 wall_clock_ns;

	buffer_add_string(page->out, "<dl>");
	fact_draw(page->out, "Length", duration_format(result_duration_ns(&analysis->result)).text);
	if (analysis->result.captures.count > 1)
		fact_draw(page->out, "Captures",
			  count_format(analysis->result.captures.count).text);
	else if (capture_fact_number(first, "wall_clock_ns", &wall_clock_ns))
		fact_draw(page->out, "Began", date_format(wall_clock_ns).text);
	for (size_t i = 0; i < ARRAY_SIZE(facts); i++) {
		const struct text *value = capture_fact(first, facts[i][1]);
		bool same = true;

		vec_each(&analysis->result.captures, capture)
			same &= !text_compare(capture_fact(*capture, facts[i][1]), value);
		fact_draw(page->out, facts[i][0], !same ? "various" : value ? value->bytes : NULL);
	}
	if (window_is_set(&analysis->query->window))
		fact_draw(page->out, "From", duration_format(page->overview->axis.from_ns).text);
	vec_each(&analysis->query->filters, filter)
		fact_draw(page->out, "Only", *filter);
	vec_each(&analysis->query->durings, during)
		fact_draw(page->out, "Only during", *during);
	buffer_add_string(page->out, "</dl>\n");
}

/* The exact figures are attributes, for programs that read the page. */
static void totals_draw(const struct page *page)
{
	const struct kinds kinds =
		kinds_intersection(page->overview->analysis->query->kinds, page->overview->kinds);

	buffer_add_string(page->out, "<p class=\"faint\">In all:");
	kinds_each(&kinds, kind) {
		const struct total *all = &page->overview->by_kind.items[kind->id].all;

		buffer_printf(page->out,
			      "\n<span data-kind=\"%s\" data-count=\"%" PRIu64
			      "\" data-total-ns=\"%" PRIu64 "\">%s %s%s</span>",
			      kind->name, all->count, all->amount, count_format(all->count).text,
			      kind->name, kinds_next(&kinds, kind->id + 1) ? "," : ".");
	}
	buffer_add_string(page->out, "</p>\n");
}

static void notes_draw(const struct page *page)
{
	const struct analysis *analysis = page->overview->analysis;

	totals_draw(page);
	buffer_add_string(page->out, "<ul>");
	html_sentences(page->out, "li", trust_notes(analysis));
	if (analysis->result.captures.count > 1)
		html_element(page->out, "li",
			     "Charts add the captures up, each from its own start.");
	html_element(page->out, "li", "Made by kanalyze %s.", KREC_VERSION);
	buffer_add_string(page->out, "</ul>\n");
}

static const struct section {
	const char *id, *title;
	void (*draw)(const struct page *page);
} sections[] = {
	{ "findings", "Findings", findings_draw },
	{ "time", "Over time", timelines_draw },
	{ "cpu", "CPU", cpu_draw },
	{ "waits", "Off-CPU", waits_draw },
	{ "trees", "Stack times", trees_draw },
	{ "latency", "Latency", latencies_draw },
	{ "alignment", "Alignment", alignment_draw },
	{ "notes", "Notes", notes_draw },
};

void page_draw(const struct overview *overview, struct findings *findings, const char *title,
	       struct buffer *out)
{
	const struct page page = { overview, out, findings };

	title = title ?: analysis_label(overview->analysis);
	html_head(out, title);
	buffer_add_string(out, "<header>");
	html_element(out, "h1", "%s", title);
	facts_draw(&page);
	buffer_add_string(out, "</header><nav aria-label=\"Sections\">");
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		buffer_printf(out, "<a href=\"#%s\">%s</a>", sections[i].id, sections[i].title);
	buffer_add_string(out, "<label><input type=\"checkbox\" id=\"invert\"> "
			       "<span class=\"to-dark\">Dark</span><span class=\"to-light\">Light"
			       "</span></label></nav><main>\n");
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		buffer_printf(out, "<section id=\"%s\"><h2>%s</h2>\n", sections[i].id,
			      sections[i].title);
		sections[i].draw(&page);
		buffer_add_string(out, "</section>\n");
	}
	buffer_add_string(out, "</main></body></html>\n");
}
