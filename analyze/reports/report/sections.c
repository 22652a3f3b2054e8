// SPDX-License-Identifier: GPL-2.0-or-later
/* The sections that are charts, flame graphs and tables. */
#include "analyze/reports/ioalign/sentences.h"
#include "analyze/reports/ioalign/stripes.h"
#include "analyze/reports/ioalign/tables.h"
#include "analyze/reports/report/charts.h"
#include "analyze/reports/report/page.h"
#include "base/units.h"

#define HEAT_MAPS_MAX 24
#define LONGEST_WAITS 8
#define ALIGNED_DISKS_MAX 16

static void summary_command_draw(const struct page *page, const struct kind_info *kind)
{
	const struct field_list *by = &overview_summary(page->overview, kind)->groups.by;
	AUTO_BUFFER struct buffer options = { 0 };

	buffer_printf(&options, "-k %s --by ", kind->name);
	for (unsigned i = 0; i < by->count; i++)
		buffer_printf(&options, "%s%s", i ? "," : "", by->items[i]->name);
	page_command(page, "top", buffer_string(&options));
}

void cpu_draw(const struct page *page)
{
	if (!page_has(page, kind_with(PROPERTY_SAMPLE)))
		return;
	graph_draw(page, &page->overview->cpu, "Where threads ran");
	page_command(page, "flame", "-o cpu.svg");
	summary_draw(page, kind_with(PROPERTY_SAMPLE), "The hottest functions");
	summary_command_draw(page, kind_with(PROPERTY_SAMPLE));
}

static void longest_waits_draw(const struct page *page)
{
	static const char caption[] = "The longest waits, stalls first, without sleeps and polls";
	const struct wait_list *waits = &page->overview->waits;
	const size_t listed = MIN(waits->count, page->detail / LONGEST_WAITS);
	AUTO_TABLE struct table table = { 0 };
	u64 dropped_ns = waits->dropped_ns;

	wait_list_tabulate(waits, &page->overview->axis, LONGEST_WAITS, &table);
	page_open_part(page, "waits");
	json_value(page->parts, "caption", value_string(caption));
	page_write_columns(page, &table, table.columns.count);
	json_open_array(page->parts, "waits");
	vec_each(waits, wait) {
		if (wait >= waits->items + listed) {
			dropped_ns = MAX(dropped_ns, wait->duration_ns);
			continue;
		}
		json_open_object(page->parts, NULL);
		json_value(page->parts, "start",
			   value_of(FORM_INT, page->overview->axis.from_ns + wait->offset_ns));
		json_value(page->parts, "duration", value_of(FORM_INT, wait->duration_ns));
		json_value(page->parts, "partial", value_of(FORM_BOOL, wait->partial));
		json_value(page->parts, "process", value_of(FORM_INT, wait->process));
		json_open_array(page->parts, "cells");
		for (size_t i = 0; i < ARRAY_SIZE(wait->cells); i++)
			page_write_text(page, NULL, wait->cells[i]);
		json_close_array(page->parts);
		json_close_object(page->parts);
	}
	json_close_array(page->parts);
	json_value(page->parts, "dropped", value_of(FORM_INT, dropped_ns));
	html_table(page->out, &table, caption);
	page_close_part(page);
}

void waits_draw(const struct page *page)
{
	const struct total *idle = &page->overview->analysis->result.left_out[DEFAULT_IDLE];
	AUTO_FREE char *sentence = default_filter_describe(DEFAULT_IDLE, idle);

	if (page_has(page, kind_with(PROPERTY_BLOCKED))) {
		graph_draw(page, &page->overview->offcpu, "Where threads were blocked");
		page_command(page, "flame", "-k offcpu -o waits.svg");
		longest_waits_draw(page);
	}
	if (idle->count)
		html_element(page->out, "p class=\"faint\"", "%s", sentence);
}

static void profile_draw(const struct page *page, const struct kind_profile *profile,
			 const char *title, unsigned *maps)
{
	const struct histogram *durations = &profile->stats.histogram;
	u64 inexact = profile->stats.all.count - durations->count;
	struct buffer *out = page->out;

	html_element(out, "h3", "%s%s%s", title, profile->name ? ": " : "",
		     profile->name ? profile->name->bytes : "");
	buffer_printf(out, "<p class=\"totals\">%s in all",
		      count_format(profile->stats.all.count).text);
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
	if (durations->count && ++*maps > HEAT_MAPS_MAX)
		html_element(out, "p class=\"faint\"",
			     "The map is left out to keep the page small.");
	else if (durations->count)
		heat_map_draw(page, profile);
	if (profile->kind->properties & PROPERTY_NESTS)
		page_function_command(page, "explain", profile->name);
}

static void latency_part_draw(const struct page *page, const struct kind_info *kind, unsigned *maps)
{
	AUTO_FREE char *options =
		xasprintf("-k %s%s", kind->name,
			  kind->properties & PROPERTY_REQUEST ? " --by device,op" : "");
	unsigned drawn = 0;

	vec_each(&page->overview->profiles, profile)
		if ((*profile)->kind == kind && drawn++ < DISKS_MAX)
			profile_draw(page, *profile, kind->title, maps);
	if (!drawn || kind->properties & PROPERTY_NESTS)
		return;
	page_command(page, "latency", options);
	summary_draw(page, kind, "The largest totals");
	summary_command_draw(page, kind);
}

static void marks_draw(const struct page *page)
{
	kinds_each(&page->overview->analysis->query->kinds, kind) {
		if (!kinds_are_marks(kinds_of(kind)) ||
		    !overview_summary(page->overview, kind)->all.count)
			continue;
		html_element(page->out, "h3", "%s", kind->title);
		summary_draw(page, kind, "Events that have no duration, the most frequent first");
		summary_command_draw(page, kind);
	}
}

void latencies_draw(const struct page *page)
{
	const struct kinds kinds = kinds_without(page->overview->analysis->query->kinds,
						 PROPERTY_INSTANT | PROPERTY_RUNNING);
	unsigned maps = 0;

	html_element(
		page->out, "p class=\"faint\"",
		"Time runs to the right and duration upwards. A stronger colour means more, on "
		"a logarithmic scale. Each row reaches up to the time of the next, and its bar adds it up.");
	for (int expected = 1; expected >= 0; expected--)
		kinds_each(&kinds, kind)
			if (kind->expected == expected)
				latency_part_draw(page, kind, &maps);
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
	page_mark_whole(page, "this section");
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
