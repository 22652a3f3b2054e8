// SPDX-License-Identifier: GPL-2.0-or-later
/* The sections that are charts, flame graphs and tables. */
#include "analyze/aggregate/flame_folds.h"
#include "analyze/reports/ioalign/sentences.h"
#include "analyze/reports/ioalign/stripes.h"
#include "analyze/reports/ioalign/tables.h"
#include "analyze/reports/report/charts.h"
#include "analyze/reports/report/page.h"
#include "base/units.h"

/* With these limits the page stays under 5 MB, whatever the capture. */
#define FLAME_BYTES 1100000
#define HEAT_MAPS_BYTES 1200000
#define DISKS_MAX 4
#define ALIGNED_DISKS_MAX 16

static const struct series *busy_series(const struct overview *overview,
					const struct kind_info *kind)
{
	const struct kind_profile *profile = overview_profile(overview, kind);

	return profile ? &profile->busy_ns : NULL;
}

static void disk_chart_draw(const struct page *page, const struct kind_profile *disk,
			    enum chart_unit unit)
{
	const struct series *series = unit == CHART_BYTES ? disk->bytes : disk->requests;
	AUTO_FREE char *title = xasprintf("%s: %s", name_or_unknown(disk->name),
					  unit == CHART_BYTES ? "throughput" : "requests");

	chart_draw(&(struct chart){ title,
				    unit,
				    { { "read", &series[IO_READ] },
				      { "written", &series[IO_WRITE] } } },
		   &page->overview->axis, page->out);
}

void timelines_draw(const struct page *page)
{
	const struct overview *overview = page->overview;
	const struct kind_info *running = overview_profile(overview, kind_with(PROPERTY_RUNNING))
						  ? kind_with(PROPERTY_RUNNING)
						  : kind_with(PROPERTY_SAMPLE);
	unsigned disks = 0;

	if (page_has(page, running))
		chart_draw(
			&(struct chart){
				running->properties & PROPERTY_SAMPLE ? "CPU use, from samples"
								      : "CPU use",
				CHART_CPUS,
				{ { "running", busy_series(overview, running) },
				  { "waiting for a CPU",
				    busy_series(overview, kind_with(PROPERTY_QUEUED)) } } },
			&overview->axis, page->out);
	if (!page_has(page, kind_with(PROPERTY_REQUEST)))
		return;
	vec_each(&overview->profiles, disk) {
		if ((*disk)->kind != kind_with(PROPERTY_REQUEST) || ++disks > DISKS_MAX)
			continue;
		disk_chart_draw(page, *disk, CHART_BYTES);
		disk_chart_draw(page, *disk, CHART_REQUESTS);
	}
	if (disks > DISKS_MAX)
		html_element(page->out, "p class=\"faint\"",
			     "Charts and heat maps show the %d busiest of %u disks.", DISKS_MAX,
			     disks);
	page_command(page, "top", "-k io --by device,op --interval 1s");
}

static void summary_draw(const struct page *page, const struct kind_info *kind, const char *caption)
{
	const struct summary *summary = overview_summary(page->overview, kind);
	AUTO_TABLE struct table table = { 0 };

	summary_add_columns(summary, &table);
	summary_add_rows(summary, page->overview->analysis, &table);
	page_top_rows(page, &table, summary_is_count(summary) ? "count" : "total", caption);
}

static void graph_draw(const struct page *page, const struct folding *folding, const char *title)
{
	AUTO(flame_tree_release) struct flame_tree tree = { 0 };
	struct flame_look look = { title, .icicle = true, .most_bytes = FLAME_BYTES };

	flame_add_folding(&tree, &look, folding);
	buffer_add_string(page->out, "<div class=\"graph\">");
	flame_draw(&tree, &look, page->out);
	buffer_add_string(page->out, "</div>\n");
}

void cpu_draw(const struct page *page)
{
	if (!page_has(page, kind_with(PROPERTY_SAMPLE)))
		return;
	graph_draw(page, &page->overview->cpu, "Where threads ran");
	page_command(page, "flame", "-o cpu.svg");
	summary_draw(page, kind_with(PROPERTY_SAMPLE), "The hottest functions");
}

static void longest_waits_draw(const struct page *page)
{
	static const struct table_column columns[] = {
		{ "at" },
		{ "duration" },
		{ "comm", SHOW_LEFT },
		{ "tid" },
		{ "in", SHOW_LEFT },
		{ "site", SHOW_LEFT | SHOW_IF_ANY },
		{ "reason", SHOW_LEFT },
		{ "waker", SHOW_LEFT },
		{ 0 },
	};
	AUTO_TABLE struct table table = { 0 };

	table_add_columns(&table, columns);
	vec_each(&page->overview->waits, wait) {
		table_add(&table, value_of(FORM_MOMENT, wait->time_ns));
		table_add(&table, table_printf(&table, "%s%s", wait->partial ? "at least " : "",
					       duration_format(wait->duration_ns).text));
		table_add(&table, wait->comm);
		table_add(&table, wait->tid);
		table_add(&table, wait->place);
		table_add(&table, wait->site);
		table_add(&table, wait->reason);
		table_add(&table, wait->waker);
	}
	html_table(page->out, &table,
		   "The longest waits, stalls first, without sleeps, polls and krec's own");
}

void waits_draw(const struct page *page)
{
	const struct total *idle = &page->overview->analysis->result.left_out[DEFAULT_IDLE];
	AUTO_FREE char *sentence = default_filter_describe(DEFAULT_IDLE, idle);

	if (page_has(page, kind_with(PROPERTY_BLOCKED))) {
		graph_draw(page, &page->overview->offcpu, "Where threads were blocked");
		page_command(page, "flame", "-k offcpu --waker -o waits.svg");
		longest_waits_draw(page);
	}
	if (idle->count)
		html_element(page->out, "p class=\"faint\"", "%s", sentence);
}

static void profile_draw(const struct page *page, const struct kind_profile *profile,
			 const char *title, size_t start_bytes)
{
	const struct histogram *durations = &profile->stats.histogram;
	u64 inexact = profile->stats.all.count - durations->count;
	struct buffer *out = page->out;

	html_element(out, "h3", "%s%s%s", title, profile->name ? ": " : "",
		     profile->name ? profile->name->bytes : "");
	buffer_printf(out, "<p>%s in all", count_format(profile->stats.all.count).text);
	if (durations->count)
		buffer_printf(out, "; median %s, 99th percentile %s, longest %s",
			      duration_format(histogram_percentile(durations, 500)).text,
			      duration_format(histogram_percentile(durations, 990)).text,
			      duration_format(durations->max).text);
	if (durations->count && profile->kind->properties & PROPERTY_NESTS)
		buffer_add_string(out, ", corrected for the cost of the probes");
	if (inexact)
		buffer_printf(out, ". Not drawn, as partial or slowed by krec's probes: %s",
			      count_format(inexact).text);
	buffer_add_string(out, ".</p>\n");
	if (out->count - start_bytes > HEAT_MAPS_BYTES)
		html_element(out, "p class=\"faint\"",
			     "The map is left out to keep the page small.");
	else if (durations->count)
		heat_map_draw(profile, &page->overview->axis, out);
	if (profile->kind->properties & PROPERTY_NESTS)
		page_function_command(page, "explain", profile->name);
}

static void latency_part_draw(const struct page *page, const struct kind_info *kind,
			      size_t start_bytes)
{
	AUTO_FREE char *options =
		xasprintf("-k %s%s", kind->name,
			  kind->properties & PROPERTY_REQUEST ? " --by device,op" : "");
	unsigned drawn = 0;

	vec_each(&page->overview->profiles, profile)
		if ((*profile)->kind == kind && drawn++ < DISKS_MAX)
			profile_draw(page, *profile, kind->title, start_bytes);
	if (!drawn || kind->properties & PROPERTY_NESTS)
		return;
	summary_draw(page, kind, "The largest totals");
	page_command(page, "latency", options);
}

static void marks_draw(const struct page *page)
{
	kinds_each(&page->overview->analysis->query->kinds, kind) {
		AUTO_FREE char *options = xasprintf("-k %s", kind->name);

		if (!kinds_are_marks(kinds_of(kind)) ||
		    !overview_summary(page->overview, kind)->all.count)
			continue;
		html_element(page->out, "h3", "%s", kind->title);
		summary_draw(page, kind, "Events that have no duration, the most frequent first");
		page_command(page, "top", options);
	}
}

void latencies_draw(const struct page *page)
{
	const struct kinds kinds = kinds_without(page->overview->analysis->query->kinds,
						 PROPERTY_INSTANT | PROPERTY_RUNNING);
	size_t start_bytes = page->out->count;

	html_element(
		page->out, "p class=\"faint\"",
		"Time runs to the right and duration upwards. A stronger colour means more, on "
		"a logarithmic scale, and the bars add up each row.");
	for (int expected = 1; expected >= 0; expected--)
		kinds_each(&kinds, kind)
			if (kind->expected == expected)
				latency_part_draw(page, kind, start_bytes);
	kinds_each(&kinds, kind)
		if (kind->expected)
			page_has(page, kind);
	marks_draw(page);
}

static void disk_draw(const struct page *page, const struct disk_report *disk)
{
	AUTO_FREE char *heading = disk_heading(&page->overview->alignment, disk);
	AUTO_TABLE struct table fits = { 0 };
	AUTO_TABLE struct table sizes = { 0 };
	AUTO_TABLE struct table latencies = { 0 };
	AUTO_TABLE struct table layouts = { 0 };
	AUTO_TABLE struct table costs = { 0 };

	disk_fit_table(disk, &fits);
	disk_size_table(disk, &sizes);
	disk_layout_table(disk, &layouts);
	stripes_cost_table(disk, &costs);
	disk_latency_table(disk, &latencies);
	html_element(page->out, "h3", "%s", heading);
	html_table(page->out, &fits, "Against the physical block");
	html_sentences(page->out, "p", disk_causes(disk));
	html_table(page->out, &layouts, "Against the chunk and stripe");
	html_table(page->out, &costs, "What its writes led to on the devices beneath");
	html_table(page->out, &sizes, "Sizes, rounded down, and natural alignment");
	html_table(page->out, &latencies, "Latency of requests of like size");
	html_sentences(page->out, "p", disk_costs(disk, table_rows(&latencies)));
	html_sentences(page->out, "p", disk_others(disk));
}

void alignment_draw(const struct page *page)
{
	const struct alignment *alignment = &page->overview->alignment;
	AUTO_TABLE struct table owners = { 0 };

	if (!page_has(page, kind_with(PROPERTY_REQUEST)))
		return;
	html_sentences(page->out, "p", alignment_verdict(alignment));
	alignment_group_columns(&alignment->owners, &owners);
	alignment_group_rows(&alignment->owners, &owners);
	alignment_totals_hide(&owners);
	page_top_rows(page, &owners, "misaligned", "Who sent the misaligned requests");
	for (size_t i = 0; i < MIN(alignment->disks.count, ALIGNED_DISKS_MAX); i++)
		disk_draw(page, alignment->disks.items[i]);
	if (alignment->disks.count > ALIGNED_DISKS_MAX)
		html_element(page->out, "p class=\"faint\"", "These are the first %d of %zu disks.",
			     ALIGNED_DISKS_MAX, alignment->disks.count);
	page_command(page, "ioalign", "--by comm,path");
}
