// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>

#include "analyze/aggregate/correction.h"
#include "analyze/aggregate/flame_folds.h"
#include "analyze/query/command.h"
#include "analyze/query/trust.h"
#include "analyze/render/flame/change.h"
#include "analyze/reports/flame/folded_file.h"
#include "base/units.h"

#define SNIFF_BYTES 512
#define LINES_REPORTED 20
#define CHANGE_THRESHOLD 0.1

struct flame_args {
	struct fold_args fold;
	const char *title, *unit;
	bool icicle;
};

struct graph {
	struct analysis *analysis;
	const struct flame_args *args;
	struct flame_tree tree;
	struct flame_tree before; /* from folded files with two counts on each line */
	size_t differential_files;
	struct flame_look look;
	struct buffer title, subtitle;
	const char *reading; /* the folded file */
	double scale;
	u64 bad_lines;
};

static void graph_release(struct graph *graph)
{
	flame_tree_release(&graph->tree);
	flame_tree_release(&graph->before);
	list_release(&graph->look.warnings);
	vec_release(&graph->title);
	vec_release(&graph->subtitle);
}

/* Counts the inputs that are text. A pipe is copied, so that it can be read again. */
static bool count_folded(struct analysis *analysis, size_t *count, struct error *err)
{
	vec_each(&analysis->inputs, input) {
		AUTO_CLOSE int fd = input_open(input, true, err);
		u8 start[SNIFF_BYTES];

		if (fd < 0 && !input->in_folder)
			return false;

		ssize_t got = pread(fd, start, sizeof(start), 0);

		*count += got > 0 && folded_file_is_text(start, (size_t)got);
	}
	return !*count || *count == analysis->inputs.count ||
	       fail(err, ERR_USAGE, "captures and folded files cannot be drawn together");
}

static void complain(void *context, u64 line, const char *problem)
{
	struct graph *graph = context;

	if (graph->bad_lines++ < LINES_REPORTED)
		vec_push(&graph->analysis->result.faults,
			 xasprintf("%s:%" PRIu64 ": skipped: %s", graph->reading, line, problem));
}

static void overlook(void *context UNUSED, u64 line UNUSED, const char *problem UNUSED)
{
}

/* As difffolded.pl writes it. A name can end with a number too, but hardly on every line. */
static bool is_differential(int fd)
{
	AUTO(flame_tree_release) struct flame_tree tree = { 0 };
	struct folded_file file = { &tree, .complain = overlook };
	struct error ignored;
	bool read = folded_file_read(&file, fd, &ignored);

	return !lseek(fd, 0, SEEK_SET) && read && file.good_lines &&
	       file.lines_with_two_counts == file.good_lines;
}

static void changes_paint(struct graph *graph)
{
	AUTO(flame_tree_release)
	struct flame_tree after = TAKE_LEAVING(graph->tree, (struct flame_tree){ 0 });
	struct flame_change change = { .threshold = CHANGE_THRESHOLD, .scale = 1 };

	flame_change_paint(&change, &graph->before, &after, &graph->tree);
	analysis_note(
		graph->analysis,
		"Each line has two counts, before and after. Widths are those after, and grey "
		"is within %g%%.",
		100 * CHANGE_THRESHOLD);
	if (change.gone > graph->before.root.weight * 1e-9)
		analysis_note(graph->analysis,
			      "%.1f%% of the counts before were in stacks that are gone.",
			      100 * change.gone / graph->before.root.weight);
}

static bool read_folded(struct graph *graph, struct input *input, struct error *err)
{
	struct folded_file file = { &graph->tree, graph->args->fold.reverse, complain, graph,
				    graph->scale };
	AUTO_CLOSE int fd = input_open(input, true, err);

	graph->reading = input_label(input);
	if (fd < 0)
		return false;
	file.before = is_differential(fd) ? &graph->before : NULL;
	graph->differential_files += file.before != NULL;
	if (!folded_file_read(&file, fd, err)) {
		error_prepend(err, "%s: ", graph->reading);
		return false;
	}
	if (file.bad_lines > file.good_lines * 4 || !file.good_lines)
		return fail(
			err, ERR_FAILED,
			"%s is neither a capture nor folded stacks, whose lines read `main;work 12`; fold it first, as stackcollapse-perf.pl does for `perf script`",
			graph->reading);
	return true;
}

/* Returns how many of the graph's units one count is. */
static double choose_unit(struct flame_look *look, const char *unit)
{
	static const struct {
		const char *name;
		enum flame_unit unit;
		u64 scale;
	} known[] = {
		{ "ns", UNIT_NS, 1 },	      { "us", UNIT_NS, NS_PER_US },
		{ "ms", UNIT_NS, NS_PER_MS }, { "s", UNIT_NS, NS_PER_S },
		{ "bytes", UNIT_BYTES, 1 },
	};

	look->counted = unit ?: "samples";
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (!strcmp(look->counted, known[i].name)) {
			look->unit = known[i].unit;
			return (double)known[i].scale;
		}
	}
	return 1;
}

static bool graph_from_folded(struct graph *graph, struct error *err)
{
	struct analysis *analysis = graph->analysis;
	const struct query *query = analysis->query;
	const struct fold_args *fold = &graph->args->fold;

	if (!kinds_are(query->kinds, PROPERTY_SAMPLE) || query->by.count ||
	    window_is_set(&query->window) || query->filters.count || query->durings.count ||
	    analysis->tables->enricher.symbolizer || fold->value || fold->kernel || fold->user ||
	    fold->waker)
		return fail(err, ERR_USAGE,
			    "a folded file takes only --title, --unit, --reverse and --icicle");
	graph->scale = choose_unit(&graph->look, graph->args->unit);
	vec_each(&analysis->inputs, input) {
		if (!read_folded(graph, input, err))
			return false;
		buffer_printf(&graph->subtitle, "%s%s", graph->subtitle.count ? ", " : "",
			      graph->reading);
	}
	if (graph->differential_files % analysis->inputs.count)
		return fail(
			err, ERR_USAGE,
			"files with one count on a line and files with two cannot be drawn together");
	buffer_add_string(&graph->title,
			  graph->differential_files ? "Differential flame graph" : "Flame graph");
	if (graph->differential_files)
		changes_paint(graph);
	if (graph->bad_lines) {
		char *summary =
			xasprintf("%s line%s could not be read, and %s left out.",
				  count_format(graph->bad_lines).text, plural(graph->bad_lines),
				  graph->bad_lines > 1 ? "are" : "is");

		vec_push(&graph->look.warnings, summary);
		vec_push(&analysis->result.faults, xstrdup(summary));
	}
	return true;
}

static void describe_captures(struct graph *graph, const struct folding *folding)
{
	const struct kind_info *only = kinds_only(folding->kinds);
	const struct kinds whole_time = kinds_with(PROPERTY_SAMPLE | WAIT_PROPERTIES);
	const struct analysis *analysis = graph->analysis;
	const struct capture *first = analysis->result.captures.items[0];

	if (only)
		buffer_add_string(&graph->title, only->title);
	else if (!strcmp(kinds_format(folding->kinds).text, kinds_format(whole_time).text))
		buffer_add_string(&graph->title, "Wall clock");
	else
		buffer_add_string(&graph->title, kinds_format(folding->kinds).text);
	if (graph->args->fold.value)
		buffer_printf(&graph->title, " by %s", graph->args->fold.value);
	buffer_printf(&graph->subtitle, "%s of %s",
		      duration_format(result_duration_ns(&analysis->result)).text,
		      analysis_label(analysis));
	if (analysis->result.captures.count == 1 && first->host)
		buffer_printf(&graph->subtitle, ", recorded on %s", first->host->bytes);
}

static bool graph_from_captures(struct graph *graph, struct error *err)
{
	AUTO_FOLDING struct folding folding = { 0 };
	struct fold_args args = graph->args->fold;

	args.locks = true;
	if (!args.value && field_is_corrected(best_duration_field(graph->analysis->query->kinds)))
		args.value = FIELD_OF(corrected)->name;
	if (graph->args->unit)
		return fail(err, ERR_USAGE,
			    "--unit is for folded files; a capture knows its units");
	if (!folding_run(&folding, graph->analysis, &args, err))
		return false;
	flame_add_folding(&graph->tree, &graph->look, &folding);
	describe_captures(graph, &folding);
	graph->look.warnings = trust_warnings(graph->analysis);
	return true;
}

static bool flame_run(struct analysis *analysis, void *args, struct document *doc,
		      struct error *err)
{
	AUTO(graph_release) struct graph graph = { analysis, args };
	AUTO_BUFFER struct buffer svg = { 0 };
	size_t folded = 0;

	if (doc->out->terminal)
		return fail(err, ERR_USAGE, "a flame graph is an SVG file; add -o flame.svg");
	if (!count_folded(analysis, &folded, err) ||
	    !(folded ? graph_from_folded(&graph, err) : graph_from_captures(&graph, err)))
		return false;

	AUTO_LIST struct strings notes = trust_notes(analysis);

	graph.look.title = graph.args->title ?: buffer_string(&graph.title);
	graph.look.subtitle = buffer_string(&graph.subtitle);
	graph.look.notes = notes;
	graph.look.icicle = graph.args->icicle;
	flame_draw(&graph.tree, &graph.look, &svg);
	fwrite(svg.items, 1, svg.count, doc->out->file);
	return true;
}

static const struct option_spec options[] = {
	FOLD_OPTIONS(struct flame_args),
	{ "icicle", 0, NULL, "draw the root at the top", INTO(struct flame_args, icicle) },
	{ "title", 0, "TEXT", "the heading", INTO(struct flame_args, title) },
	{ "unit", 0, "UNIT", "what a folded file counts: ns, us, ms, s, bytes, or any word",
	  INTO(struct flame_args, unit) },
	{ 0 },
};

const struct command flame_command = {
	.name = "flame",
	.summary = "an interactive flame graph, as one SVG file",
	.details =
		"It draws what `folded` prints, and also takes other tools' folded files in place\n"
		"of captures. In a browser, click a frame to zoom, and press / to search.",
	.examples =
		EXAMPLES("kanalyze flame boot.krec -o cpu.svg",
			 "kanalyze flame boot.krec -k offcpu --waker -o waits.svg",
			 "kanalyze flame boot.krec -k cpu,offcpu,runq --by comm,tid -o wall.svg",
			 "kanalyze flame offcputime.folded --unit us -o waits.svg"),
	.shared = TAKES_SPANS | TAKES_IDLE | TAKES_BY,
	.default_kinds = "cpu",
	.options = options,
	.args_bytes = sizeof(struct flame_args),
	.run = flame_run,
};
