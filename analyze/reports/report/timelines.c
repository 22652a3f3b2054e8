// SPDX-License-Identifier: GPL-2.0-or-later
/* The section "Over time": who used the CPUs and the disks, and when requests were slow. */
#include "analyze/reports/report/charts.h"
#include "base/units.h"

#define SLOW_MAX_SHARE 0.1

static void disk_lanes_draw(const struct page *page, const struct kind_profile *disk)
{
	AUTO_FREE char *throughput = xasprintf("%s: read and written", name_or_unknown(disk->name));
	AUTO_FREE char *requests = xasprintf("%s: requests", name_or_unknown(disk->name));

	lane_draw(page, throughput, LANE_BYTES, &disk->bytes);
	lane_draw(page, requests, LANE_REQUESTS, &disk->load);
}

/* Slow is from the power of two beneath the 99th percentile, unless that would take in many. */
static void slow_lane_draw(const struct page *page, const struct kind_profile *profile)
{
	const struct histogram *durations = &profile->stats.histogram;
	unsigned least = bucket_of(histogram_percentile(durations, 990));
	AUTO(cube_release) struct cube slow = { 0 };
	u64 counts[HISTOGRAM_BUCKETS], count = 0;

	histogram_buckets(durations, counts);
	for (unsigned bucket = least; bucket < HISTOGRAM_BUCKETS; bucket++)
		count += counts[bucket];
	least += (double)count > SLOW_MAX_SHARE * (double)durations->count;
	map_each(&profile->heat.cells, slot) {
		struct cube_cell cell = *(const struct cube_cell *)slot->value;

		if (HEAT_BUCKET(TAKE_LEAVING(cell.row, 0)) >= least)
			cube_add(&slow, cell);
	}

	AUTO_FREE char *title = xasprintf("Slow %s%s%s, of %s or more%s", profile->kind->noun,
					  profile->name ? ": " : "", name_or(profile->name, ""),
					  duration_format(bucket_low(least)).text,
					  profile->heat.overflowed ? ": too varied to draw"
					  : slow.cells.count	   ? ""
								   : ": none");

	lane_draw(page, title, LANE_REQUESTS, &slow);
}

/* For answers on sockets and for the busiest disk; or without those, for the first kind that has
 * times. */
static void slow_lanes_draw(const struct page *page)
{
	static const u32 choices[] = { PROPERTY_EXCHANGE, PROPERTY_REQUEST, PROPERTY_THREAD_BOUND };
	bool drawn = false;

	for (size_t i = 0;
	     i < ARRAY_SIZE(choices) && !(drawn && choices[i] == PROPERTY_THREAD_BOUND); i++)
		vec_each(&page->overview->profiles, profile) {
			const u32 properties = (*profile)->kind->properties;

			if (!(properties & choices[i]) ||
			    properties & (STATE_PROPERTIES | PROPERTY_INSTANT) ||
			    !(*profile)->stats.histogram.count)
				continue;
			slow_lane_draw(page, *profile);
			drawn = true;
			break;
		}
}

struct usage_column {
	const char *key, *title;
	const struct cube *cube; /* or NULL */
	enum form form;
};

static const struct cube *load_of(const struct overview *overview, const struct kind_info *kind)
{
	const struct kind_profile *profile = overview_profile(overview, kind);

	return profile ? &profile->load : NULL;
}

static u64 usage_of(const struct usage_column *column, size_t process)
{
	u64 sum = 0;

	map_each(&column->cube->cells, slot) {
		const struct cube_cell *cell = slot->value;

		if (cell->process == process)
			sum += column->form == FORM_TIME ? cell->amount : cell->count;
	}
	return sum;
}

static void usage_write(const struct page *page, const struct usage_column *column)
{
	json_open_object(page->parts, NULL);
	json_value(page->parts, "title", value_string(column->title));
	json_value(page->parts, "unit",
		   value_string(column->form == FORM_TIME   ? "ns"
				: column->form == FORM_SIZE ? "bytes"
							    : "count"));
	cube_write(column->cube,
		   column->form == FORM_TIME ? MEASURE_AMOUNT : MEASURE_COUNT | MEASURE_CARRIED,
		   page->parts, "cube");
	json_close_object(page->parts);
}

/* A process ranks by its largest share of any column but the blocked time. */
static void processes_draw(const struct page *page, const struct kind_info *running)
{
	const struct overview *overview = page->overview;
	const bool has_io = overview->top_requests.cells.count;
	const struct usage_column columns[] = {
		{ running->name, "CPU", load_of(overview, running), FORM_TIME },
		{ kind_with(PROPERTY_QUEUED)->name, "RUN QUEUE",
		  load_of(overview, kind_with(PROPERTY_QUEUED)), FORM_TIME },
		{ kind_with(PROPERTY_BLOCKED)->name, "BLOCKED",
		  load_of(overview, kind_with(PROPERTY_BLOCKED)), FORM_TIME },
		{ kind_with(PROPERTY_REQUEST)->name, "DISK REQUESTS",
		  has_io ? &overview->top_requests : NULL, FORM_COUNT },
		{ "bytes", "DISK BYTES", has_io ? &overview->top_bytes : NULL, FORM_SIZE },
	};
	AUTO_TABLE struct table table = { 0 };
	AUTO_BUFFER struct buffer options = { 0 };

	page_open_part(page, "processes");
	json_open_array(page->parts, "columns");
	table_add_column(&table, (struct table_column){ "process", SHOW_LEFT });
	table_add_column(&table, (struct table_column){ "rank", SHOW_DATA_ONLY });
	for (const struct usage_column *column = columns; column < columns + ARRAY_SIZE(columns);
	     column++) {
		if (!column->cube)
			continue;
		table_add_column(&table, (struct table_column){ column->key, 0, column->title });
		usage_write(page, column);
		if (column->form != FORM_SIZE)
			buffer_printf(&options, "%s%s", options.count ? "," : "-k ", column->key);
	}
	json_close_array(page->parts);
	for (size_t i = 0; options.count && i < overview->processes.count; i++) {
		AUTO_FREE char *label = process_label(&overview->processes.items[i]);

		if (!overview->processes.items[i].share)
			continue;
		table_add(&table, table_printf(&table, "%s", label));
		table_add(&table, value_real(overview->processes.items[i].share));
		for (size_t at = 0; at < ARRAY_SIZE(columns); at++)
			if (columns[at].cube)
				table_add(&table,
					  value_of(columns[at].form, usage_of(&columns[at], i)));
	}
	page_top_rows(page, &table, "rank", "The top processes");
	page_close_part(page);
	if (!options.count)
		return;
	buffer_add_string(&options, " --by kind,comm,pid");
	page_command(page, "top", buffer_string(&options));
}

void timelines_draw(const struct page *page)
{
	const struct overview *overview = page->overview;
	const struct kind_info *running = overview_profile(overview, kind_with(PROPERTY_RUNNING))
						  ? kind_with(PROPERTY_RUNNING)
						  : kind_with(PROPERTY_SAMPLE);
	const struct cube *queued = load_of(overview, kind_with(PROPERTY_QUEUED));
	unsigned disks = 0;

	html_element(page->out, "p class=\"faint hint\"",
		     "Drag over a chart to select a time, in steps of %s, or click a process.",
		     duration_format(overview->axis.step_ns).text);
	if (load_of(overview, running))
		lane_draw(page,
			  running->properties & PROPERTY_SAMPLE ? "CPU use, from samples"
								: "CPU use",
			  LANE_CPUS, load_of(overview, running));
	if (queued)
		lane_draw(page, "Waiting for a CPU", LANE_CPUS, queued);
	vec_each(&overview->profiles, disk)
		if ((*disk)->kind == kind_with(PROPERTY_REQUEST) && ++disks <= DISKS_MAX)
			disk_lanes_draw(page, *disk);
	slow_lanes_draw(page);
	ticks_draw(page);
	page_has(page, running);
	page_has(page, kind_with(PROPERTY_REQUEST));
	if (disks > DISKS_MAX)
		html_element(page->out, "p class=\"faint\"",
			     "Charts and heat maps show the %d busiest of %u disks.", DISKS_MAX,
			     disks);
	processes_draw(page, running);
}
