// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>
#include <inttypes.h>

#include "analyze/aggregate/folding.h"
#include "analyze/query/command.h"
#include "analyze/render/escape.h"

struct folded_args {
	struct fold_args fold;
	bool annotate;
};

struct text_line {
	char *frames;
	u64 weight;
};

struct text_lines {
	VEC_MEMBERS(struct text_line);
	bool annotate;
};

/* Readers take a number after a blank at the end of the frames for a second weight. */
static void trailing_number_guard(struct buffer *text)
{
	size_t at = text->count;

	while (at && (isdigit(text->items[at - 1]) || text->items[at - 1] == '.'))
		at--;
	if (at && text->items[at - 1] == ' ')
		text->items[at - 1] = '_';
}

static void line_keep(void *context, const struct fold_line *line)
{
	static const char *const marks[] = { [ORIGIN_KERNEL] = "_[k]",
					     [ORIGIN_JIT] = "_[j]",
					     [ORIGIN_INLINED] = "_[i]",
					     [ORIGIN_WAKER] = "_[w]" };
	struct text_lines *lines = context;
	AUTO_BUFFER struct buffer text = { 0 };

	vec_each(&line->frames, frame) {
		if (frame != line->frames.items)
			buffer_add_byte(&text, ';');

		size_t start = text.count;

		escape_text(&text, frame->name->bytes, frame->name->length);
		for (size_t i = start; i < text.count; i++)
			text.items[i] = text.items[i] == ';' ? ':' : text.items[i];
		if (lines->annotate && marks[frame->origin])
			buffer_add_string(&text, marks[frame->origin]);
	}
	trailing_number_guard(&text);
	vec_push(lines, (struct text_line){ xstrdup(buffer_string(&text)), line->weight });
}

static int line_order(const void *a, const void *b)
{
	return strcmp(((const struct text_line *)a)->frames, ((const struct text_line *)b)->frames);
}

static void lines_print(struct text_lines *lines, FILE *out)
{
	vec_sort(lines, line_order);
	vec_each(lines, line) {
		if (line != &vec_last(lines) && !line_order(line, line + 1))
			line[1].weight += line->weight;
		else
			fprintf(out, "%s %" PRIu64 "\n", line->frames, line->weight);
		free(line->frames);
	}
}

static bool folded_run(struct analysis *analysis, void *args, struct document *doc,
		       struct error *err)
{
	const struct folded_args *chosen = args;
	AUTO_FOLDING struct folding folding = { 0 };
	AUTO_VEC struct text_lines lines = { .annotate = chosen->annotate };

	if (!folding_run(&folding, analysis, &chosen->fold, err))
		return false;
	folding_visit(&folding, line_keep, &lines);
	lines_print(&lines, doc->out->file);
	return true;
}

static const struct option_spec options[] = {
	FOLD_OPTIONS(struct folded_args),
	{ "annotate", 0, NULL,
	  "mark kernel frames _[k], JIT code _[j], inlined _[i] and wakers _[w]",
	  INTO(struct folded_args, annotate) },
	{ 0 },
};

const struct command folded_command = {
	.name = "folded",
	.summary = "folded stacks, for flamegraph.pl and speedscope",
	.details =
		"The default kind is cpu. Weights are samples for cpu alone, and nanoseconds for\n"
		"any other kinds. Each line starts with the --by fields, by default comm;\n"
		"--by stack gives the stacks alone.",
	.examples = EXAMPLES("kanalyze folded boot.krec > boot.folded",
			     "kanalyze folded boot.krec -k offcpu --by comm,state",
			     "kanalyze folded msg.krec -f do_msgrcv"),
	.shared = TAKES_SPANS | TAKES_IDLE | TAKES_BY,
	.default_kinds = "cpu",
	.options = options,
	.args_bytes = sizeof(struct folded_args),
	.run = folded_run,
};
