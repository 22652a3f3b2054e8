// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/report/page.h"

#include <inttypes.h>
#include <zlib.h>

#include "analyze/query/trust.h"
#include "analyze/render/assets.h"
#include "analyze/render/escape.h"
#include "analyze/render/values.h"
#include "base/units.h"
#include "base/version.h"

#define TABLE_ROWS 10
#define PAGE_MAX_BYTES 4900000
#define FULL_DETAIL 160000
#define LEAST_DETAIL 100
#define TEXT_MAX_LETTERS 300
#define WITHOUT_RECORDER " --filter '!(comm =~ \"^krec(-|$)\")'"

void page_command(const struct page *page, const char *command, const char *options)
{
	const struct axis *axis = &page->overview->axis;
	const struct query *query = page->overview->analysis->query;
	const bool lifts_idle = query->idle && strstr(options, "offcpu");
	AUTO_FREE char *line = command_line(
		query, command, options,
		&(struct time_range){ axis->from_ns, axis->from_ns + axis->length_ns });

	html_element(page->out, "code class=\"command\"", "%s%s%s", line,
		     lifts_idle ? " --idle" : "",
		     page->overview->recorder_spans ? WITHOUT_RECORDER : "");
}

void page_open_part(const struct page *page, const char *type)
{
	buffer_printf(page->out, "<div class=\"part %s\">", type);
	json_open_object(page->parts, NULL);
	json_value(page->parts, "type", value_string(type));
}

void page_close_part(const struct page *page)
{
	buffer_add_string(page->out, "</div>\n");
	json_close_object(page->parts);
}

void page_write_text(const struct page *page, const char *key, struct value text)
{
	AUTO_BUFFER struct buffer shown = { 0 };

	value_add_text(&shown, text);
	if (text_width(buffer_string(&shown), shown.count) > TEXT_MAX_LETTERS) {
		shown.count = text_fitting(buffer_string(&shown), shown.count, TEXT_MAX_LETTERS);
		buffer_add_string(&shown, "...");
	}
	json_value(page->parts, key, value_string(buffer_string(&shown)));
}

void page_write_columns(const struct page *page, const struct table *table, size_t count)
{
	json_open_array(page->parts, "titles");
	for (size_t i = 0; i < count; i++) {
		AUTO_BUFFER struct buffer title = { 0 };

		cell_add_text(&title, &table->columns.items[i], NULL);
		json_value(page->parts, NULL, value_string(buffer_string(&title)));
	}
	json_close_array(page->parts);
}

void page_mark_whole(const struct page *page, const char *what)
{
	html_element(page->out, "p class=\"whole\"",
		     "The selection does not apply to %s. The command gives the figures for it.",
		     what);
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
	html_element(
		page->out, "li class=\"hint\"",
		"A selection goes in steps of %s. Its counts and totals are those of the commands, but that the interrupts inside a work item or a softirq are spread evenly over it. Percentiles are then given as powers of two.",
		duration_format(page->overview->axis.step_ns).text);
	if (page->overview->recorder_spans)
		html_element(
			page->out, "li",
			"krec's own threads are left out, but for the counts above; report --with-krec shows them.");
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

static void processes_write(const struct page *page)
{
	const struct processes *processes = &page->overview->processes;
	struct json *json = page->parts;

	json_open_array(json, "processes");
	vec_each(processes, process) {
		AUTO_FREE char *label = process_label(process), *key = process_key(process),
			       *filter = process_filter(processes, process);
		AUTO_BUFFER struct buffer option = { 0 };

		buffer_add_string(&option, " --filter ");
		buffer_add_shell_word(&option, filter);
		json_open_object(json, NULL);
		page_write_text(page, "label", value_string(label));
		page_write_text(page, "key", value_string(key));
		json_value(json, "option", value_string(buffer_string(&option)));
		json_value(json, "colour", value_of(FORM_INT, process->colour));
		json_close_object(json);
	}
	json_close_array(json);
}

static void axis_write(const struct page *page)
{
	const struct axis *axis = &page->overview->axis;

	json_open_array(page->parts, "edges");
	for (unsigned column = 0; column <= axis->columns; column++)
		json_value(page->parts, NULL,
			   value_of(FORM_INT, axis->from_ns + axis_edge_ns(axis, column)));
	json_close_array(page->parts);
	json_value(page->parts, "windowed",
		   value_of(FORM_BOOL, window_is_set(&page->overview->analysis->query->window)));
}

/* Deflated, and in base 64. */
static void data_add(struct buffer *out, const char *text, size_t length)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	uLongf size_bytes = compressBound(length);
	AUTO_FREE u8 *packed = xcalloc(1, size_bytes + 1);

	/* With so much room, it can only fail for lack of memory. */
	xchecked(compress(packed, &size_bytes, (const u8 *)text, length) == Z_OK ? packed : NULL);
	buffer_add_string(out, "<script type=\"text/plain\" id=\"data\">");
	for (size_t bit = 0; bit < 8 * size_bytes; bit += 6)
		buffer_add_byte(
			out,
			(u8)digits[(packed[bit / 8] << 8 | packed[bit / 8 + 1]) >> (10 - bit % 8) &
				   63]);
	buffer_add_string(out, "</script>\n");
}

static void body_draw(const struct page *page, const char *title)
{
	struct buffer *out = page->out;

	html_head(out, title);
	buffer_add_string(out, "<header>");
	html_element(out, "h1", "%s", title);
	facts_draw(page);
	buffer_add_string(out, "</header><div id=\"top\"><nav aria-label=\"Sections\">");
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		buffer_printf(out, "<a href=\"#%s\">%s</a>", sections[i].id, sections[i].title);
	buffer_add_string(out, "<label><input type=\"checkbox\" id=\"invert\"> "
			       "<span class=\"to-dark\">Dark</span><span class=\"to-light\">Light"
			       "</span></label></nav></div><main>\n");
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		buffer_printf(out, "<section id=\"%s\"><h2>%s</h2>\n", sections[i].id,
			      sections[i].title);
		sections[i].draw(page);
		buffer_add_string(out, "</section>\n");
	}
	buffer_add_string(out, "</main>\n");
}

static void page_try(struct page page, const char *title)
{
	AUTO_FREE char *data = NULL;
	size_t length = 0;
	struct json json = { .file = xchecked(open_memstream(&data, &length)) };

	page.parts = &json;
	json_open_object(&json, NULL);
	axis_write(&page);
	processes_write(&page);
	json_open_array(&json, "parts");
	body_draw(&page, title);
	json_close_array(&json);
	json_close_object(&json);
	fclose(json.file);
	data_add(page.out, data, length);
	buffer_printf(page.out, "<script>\n%s</script></body></html>\n", page_script);
}

void page_draw(const struct overview *overview, struct findings *findings, const char *title,
	       struct buffer *out)
{
	for (size_t detail = FULL_DETAIL; !out->count; detail /= 2) {
		page_try((struct page){ overview, out, findings, .detail = detail },
			 title ?: analysis_label(overview->analysis));
		if (out->count > PAGE_MAX_BYTES && detail > LEAST_DETAIL)
			out->count = 0;
	}
}
