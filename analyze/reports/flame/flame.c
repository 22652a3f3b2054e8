// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>

#include "analyze/query/trust.h"
#include "analyze/render/flame/folds.h"
#include "analyze/reports/command.h"
#include "analyze/reports/flame/folded_file.h"
#include "base/units.h"

#define SNIFF_BYTES 512
#define LINES_REPORTED 20

struct flame_args {
	struct fold_args fold;
	const char *title, *unit;
	bool icicle;
};

struct graph {
	struct analysis *analysis;
	const struct flame_args *args;
	struct flame_tree tree;
	struct flame_look look;
	struct buffer title, subtitle;
	const char *reading; /* the folded file */
	double scale;
	u64 bad_lines;
};

static void graph_release(struct graph *graph)
{
	flame_tree_release(&graph->tree);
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

		if (fd < 0)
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
		vec_push(&graph->analysis->input_faults,
			 xasprintf("%s:%" PRIu64 ": skipped: %s", graph->reading, line, problem));
}

static bool read_folded(struct graph *graph, struct input *input, struct error *err)
{
	struct folded_file file = { &graph->tree, graph->args->fold.reverse, complain, graph,
				    graph->scale };
	AUTO_CLOSE int fd = input_open(input, true, err);

	graph->reading = input_label(input);
	if (fd < 0)
		return false;
	if (!folded_file_read(&file, fd, err)) {
		error_prepend(err, "%s: ", graph->reading);
		return false;
	}
	if (file.bad_lines > file.good_lines * 4 || !file.good_lines)
		return fail(
			err, ERR_FAILED,
			"%s is neither a capture nor folded stacks, whose lines read `main;work 12`; fold it first, as stackcollapse-perf.pl does for `perf script`",
			graph->reading);
	if (file.lines_with_two_counts == file.good_lines)
		analysis_note(
			graph->analysis,
			"Every line of %s ends with two numbers, as in a differential file. The first was taken as part of a name.",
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

	if (query->kinds != KIND_BIT(cpu) || query->by.count || window_is_set(&query->window) ||
	    analysis->tests.count || analysis->enricher.symbolizer || fold->value || fold->kernel ||
	    fold->user || fold->waker)
		return fail(err, ERR_USAGE,
			    "a folded file takes only --title, --unit, --reverse and --icicle");
	graph->scale = choose_unit(&graph->look, graph->args->unit);
	buffer_add_string(&graph->title, "Flame graph");
	vec_each(&analysis->inputs, input) {
		if (!read_folded(graph, input, err))
			return false;
		buffer_printf(&graph->subtitle, "%s%s", graph->subtitle.count ? ", " : "",
			      graph->reading);
	}
	if (graph->bad_lines) {
		char *summary =
			xasprintf("%s line%s could not be read, and %s left out.",
				  count_format(graph->bad_lines).text, plural(graph->bad_lines),
				  graph->bad_lines > 1 ? "are" : "is");

		vec_push(&graph->look.warnings, summary);
		vec_push(&analysis->input_faults, xstrdup(summary));
	}
	return true;
}

static void describe_captures(struct graph *graph, const struct folding *folding)
{
	static const struct {
		u32 kinds;
		const char *title;
	} titles[] = {
		{ KIND_BIT(cpu), "CPU" },
		{ KIND_BIT(offcpu), "Off-CPU" },
		{ KIND_BIT(runq), "Run queue" },
		{ KIND_BIT(cpu) | KIND_BIT(offcpu) | KIND_BIT(runq), "Wall clock" },
		{ KIND_BIT(io), "Block I/O" },
		{ KIND_BIT(call), "Measured calls" },
	};
	const struct analysis *analysis = graph->analysis;
	const struct capture *first = analysis->captures.items[0];

	for (size_t i = 0; i < ARRAY_SIZE(titles); i++) {
		if (titles[i].kinds == folding->kinds)
			buffer_add_string(&graph->title, titles[i].title);
	}
	if (!graph->title.count)
		buffer_add_string(&graph->title, kinds_format(folding->kinds).text);
	if (graph->args->fold.value)
		buffer_printf(&graph->title, " by %s", graph->args->fold.value);
	buffer_printf(&graph->subtitle, "%s of %s",
		      duration_format(analysis_duration_ns(analysis)).text,
		      analysis_label(analysis));
	if (analysis->captures.count == 1 && first->host)
		buffer_printf(&graph->subtitle, ", recorded on %s", first->host->bytes);
}

static bool graph_from_captures(struct graph *graph, struct error *err)
{
	AUTO_FOLDING struct folding folding = { 0 };

	if (graph->args->unit)
		return fail(err, ERR_USAGE,
			    "--unit is for folded files; a capture knows its units");
	if (!folding_run(&folding, graph->analysis, &graph->args->fold, err))
		return false;
	flame_add_folding(&graph->tree, &graph->look, &folding);
	describe_captures(graph, &folding);
	graph->look.warnings = trust_warnings(graph->analysis);
	return true;
}

static bool flame_run(struct analysis *analysis, void *args, struct output *out, struct error *err)
{
	AUTO(graph_release) struct graph graph = { analysis, args };
	AUTO_BUFFER struct buffer svg = { 0 };
	size_t folded = 0;

	if (out->terminal)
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
	fwrite(svg.items, 1, svg.count, out->file);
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

static const struct command flame_command = {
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
	.default_kinds = KIND_BIT(cpu),
	.options = options,
	.args_bytes = sizeof(struct flame_args),
	.run = flame_run,
};
COMMAND(flame_command);
