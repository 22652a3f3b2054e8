// SPDX-License-Identifier: GPL-2.0-or-later
/* The sections that are charts, flame graphs and tables. */
#include "analyze/render/flame/folds.h"
#include "analyze/reports/ioalign/sentences.h"
#include "analyze/reports/ioalign/tables.h"
#include "analyze/reports/report/charts.h"
#include "analyze/reports/report/page.h"
#include "base/units.h"

/* With these limits the page stays under 5 MB, whatever the capture. */
#define FLAME_BYTES 1100000
#define HEAT_MAPS_BYTES 1200000
#define DISKS_MAX 4
#define ALIGNED_DISKS_MAX 16

static const struct series *busy_series(const struct overview *overview, enum kind kind)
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
	enum kind running = overview_profile(overview, KIND_oncpu) ? KIND_oncpu : KIND_cpu;
	unsigned disks = 0;

	if (page_has(page, running, "CPU use"))
		chart_draw(
			&(struct chart){
				running == KIND_cpu ? "CPU use, from samples" : "CPU use",
				CHART_CPUS,
				{ { "running", busy_series(overview, running) },
				  { "waiting for a CPU", busy_series(overview, KIND_runq) } } },
			&overview->axis, page->out);
	if (!page_has(page, KIND_io, "block requests"))
		return;
	vec_each(&overview->profiles, disk) {
		if ((*disk)->kind != KIND_io || ++disks > DISKS_MAX)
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

static void summary_draw(const struct page *page, enum kind kind, const char *caption)
{
	const struct summary *summary = &page->overview->summaries[kind];
	AUTO_TABLE struct table table = { 0 };

	summary_add_columns(summary, &table);
	summary_add_rows(summary, page->overview->analysis, &table);
	page_top_rows(page, &table, "total", caption);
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
	if (!page_has(page, KIND_cpu, "CPU samples"))
		return;
	graph_draw(page, &page->overview->cpu, "Where threads ran");
	page_command(page, "flame", "-o cpu.svg");
	summary_draw(page, KIND_cpu, "The hottest functions");
}

static void longest_waits_draw(const struct page *page)
{
	static const struct table_column columns[] = {
		{ "at" },
		{ "duration" },
		{ "comm", SHOW_LEFT },
		{ "tid" },
		{ "in", SHOW_LEFT },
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
		table_add(&table, wait->reason);
		table_add(&table, wait->waker);
	}
	html_table(page->out, &table,
		   "The longest waits, stalls first, without sleeps, polls and krec's own");
}

void waits_draw(const struct page *page)
{
	struct strings apart = { 0 };

	if (page_has(page, KIND_offcpu, "waits")) {
		graph_draw(page, &page->overview->offcpu, "Where threads were blocked");
		page_command(page, "flame", "-k offcpu --waker -o waits.svg");
		longest_waits_draw(page);
	}
	apart_describe(&page->overview->analysis->apart, &apart);
	html_sentences(page->out, "p class=\"faint\"", apart);
}

static const struct latency_part {
	const char *title, *what;
	enum kind kind;
	bool usual; /* its absence is worth a line of its own */
} latency_parts[] = {
	{ "Block I/O", "block requests", KIND_io, true },
	{ "Run queue", "waits for a CPU", KIND_runq, true },
	{ "Calls", "measured calls", KIND_call },
	{ "System calls", "system calls", KIND_syscall, true },
	{ "File operations", "file operations", KIND_file, true },
	{ "Blocked", "waits", KIND_offcpu },
	{ "Kernel locks", "contended locks", KIND_lock },
	{ "Connects", "TCP connects", KIND_tcp },
	{ "Swap-ins", "swap-ins", KIND_swapin },
	{ "Interrupts", "interrupts", KIND_irq },
	{ "Softirqs", "softirqs", KIND_softirq },
	{ "Work items", "work items", KIND_work },
};

static void profile_draw(const struct page *page, const struct kind_profile *profile,
			 const char *title, size_t start_bytes)
{
	const struct histogram *durations = &profile->durations;
	u64 inexact = profile->count - durations->count;
	struct buffer *out = page->out;

	html_element(out, "h3", "%s%s%s", title, profile->name ? ": " : "",
		     profile->name ? profile->name->bytes : "");
	buffer_printf(out, "<p>%s in all", count_format(profile->count).text);
	if (durations->count)
		buffer_printf(out, "; median %s, 99th percentile %s, longest %s",
			      duration_format(histogram_percentile(durations, 500)).text,
			      duration_format(histogram_percentile(durations, 990)).text,
			      duration_format(durations->max).text);
	if (inexact)
		buffer_printf(out, ". Not drawn, as partial or slowed by krec's probes: %s",
			      count_format(inexact).text);
	buffer_add_string(out, ".</p>\n");
	if (out->count - start_bytes > HEAT_MAPS_BYTES)
		html_element(out, "p class=\"faint\"",
			     "The map is left out to keep the page small.");
	else if (durations->count)
		heat_map_draw(profile, &page->overview->axis, out);
	if (profile->kind == KIND_call)
		page_function_command(page, "explain", profile->name);
}

static void latency_part_draw(const struct page *page, const struct latency_part *part,
			      size_t start_bytes)
{
	AUTO_FREE char *options = xasprintf("-k %s%s", kind_info(part->kind)->name,
					    part->kind == KIND_io ? " --by device,op" : "");
	unsigned drawn = 0;

	vec_each(&page->overview->profiles, profile)
		if ((*profile)->kind == part->kind && drawn++ < DISKS_MAX)
			profile_draw(page, *profile, part->title, start_bytes);
	if (!drawn || part->kind == KIND_call)
		return;
	summary_draw(page, part->kind, "The largest totals");
	page_command(page, "latency", options);
}

void latencies_draw(const struct page *page)
{
	size_t start_bytes = page->out->count;

	html_element(
		page->out, "p class=\"faint\"",
		"Time runs to the right and duration upwards. A stronger colour means more, on "
		"a logarithmic scale, and the bars add up each row.");
	for (size_t i = 0; i < ARRAY_SIZE(latency_parts); i++)
		latency_part_draw(page, &latency_parts[i], start_bytes);
	for (size_t i = 0; i < ARRAY_SIZE(latency_parts); i++)
		if (latency_parts[i].usual)
			page_has(page, latency_parts[i].kind, latency_parts[i].what);
}

static void disk_draw(const struct page *page, const struct disk_report *disk)
{
	AUTO_FREE char *heading = disk_heading(&page->overview->alignment, disk);
	AUTO_TABLE struct table fits = { 0 };
	AUTO_TABLE struct table sizes = { 0 };
	AUTO_TABLE struct table latencies = { 0 };

	disk_fit_table(disk, &fits);
	disk_size_table(disk, &sizes);
	disk_latency_table(disk, &latencies);
	html_element(page->out, "h3", "%s", heading);
	html_table(page->out, &fits, "Against the physical block");
	html_sentences(page->out, "p", disk_causes(disk));
	html_table(page->out, &sizes, "Sizes, rounded down, and natural alignment");
	html_table(page->out, &latencies, "Latency of requests of like size");
	html_sentences(page->out, "p", disk_costs(disk, table_rows(&latencies)));
	html_sentences(page->out, "p", disk_others(disk));
}

void alignment_draw(const struct page *page)
{
	const struct alignment *alignment = &page->overview->alignment;
	AUTO_TABLE struct table owners = { 0 };

	if (!page_has(page, KIND_io, "block requests"))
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
