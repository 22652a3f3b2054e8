// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The graph is in the file twice: drawn, for viewers that run no scripts, and as a compact list
 * with the frames that are too narrow to see, from which its script redraws it at each zoom.
 */
#include "analyze/render/flame/svg.h"

#include <math.h>

#include "analyze/render/assets.h"
#include "analyze/render/escape.h"
#include "analyze/render/flame/layout.h"
#include "base/units.h"

#define WIDTH 1200
#define MARGIN 10
#define ROW 16
#define LETTER_WIDTH 7.25
#define NARROWEST 0.3
#define LINE_LETTERS 170

#define FRAMES_BYTES 4700000
#define DRAWN_PART 3
#define NAME_MAX_BYTES 4096
#define TOOLTIP_LETTERS 300 /* browsers cut a longer one, and with it the figures at its end */
#define WARNINGS_MAX 8

static const struct palette {
	const char *legend;
	u8 darkest[3], range[3];
} palettes[TINT_COUNT] = {
	[TINT_USER] = { "user", { 240, 125, 60 }, { 15, 95, 40 } },
	[TINT_KERNEL] = { "kernel", { 105, 160, 225 }, { 55, 50, 30 } },
	[TINT_JIT] = { "JIT", { 110, 195, 100 }, { 60, 35, 40 } },
	[TINT_INLINED] = { "inlined", { 245, 205, 165 }, { 10, 25, 35 } },
	[TINT_WAKER] = { "waker", { 185, 150, 220 }, { 35, 35, 25 } },
	[TINT_MUCH_MORE] = { "much more", { 240, 110, 100 } },
	[TINT_MORE] = { "more", { 250, 185, 175 } },
	[TINT_LESS] = { "less", { 180, 210, 245 } },
	[TINT_MUCH_LESS] = { "much less", { 105, 160, 235 } },
	[TINT_GROUP] = { NULL, { 200, 200, 200 }, { 20, 20, 20 } },
};

struct drawing {
	const struct flame_tree *tree;
	const struct flame_look *look;
	struct buffer *out;
	struct buffer scratch;
	u32 *label_numbers; /* in the list, from 1, by the label's index */
	double scale; /* pixels for each unit of weight */
	u32 top, rows;
};

/* Adds at most @letters characters of @text, with ".." in place of the rest. */
static void add_text(struct buffer *out, const char *text, size_t letters)
{
	AUTO_BUFFER struct buffer plain = { 0 };
	size_t total = 0, shown = 0;

	escape_text(&plain, text, strlen(text));
	vec_each(&plain, byte)
		total += (*byte & 0xc0) != 0x80;
	for (const char *at = buffer_string(&plain); *at; at++) {
		if ((*at & 0xc0) != 0x80 && total > letters && ++shown + 2 > letters) {
			buffer_add_string(out, "..");
			return;
		}
		if (!strncmp(at, "\xef\xbf\xbe", 3) || !strncmp(at, "\xef\xbf\xbf", 3)) {
			buffer_printf(out, "\\xef\\xbf\\x%02x",
				      (u8)at[2]); /* XML forbids these two */
			at += 2;
		} else if (strchr("<>&\"", *at)) {
			buffer_add_string(out, *at == '<'   ? "&lt;"
					       : *at == '>' ? "&gt;"
					       : *at == '&' ? "&amp;"
							    : "&quot;");
		} else {
			buffer_add_byte(out, (u8)*at);
		}
	}
}

static void add_weight(struct buffer *out, const struct flame_look *look, double weight)
{
	bool fits = weight < 0x1p63;

	if (look->unit == UNIT_NS && fits) {
		buffer_add_string(out, duration_format((u64)weight).text);
	} else if (look->unit == UNIT_BYTES && fits) {
		buffer_add_string(out, size_format((u64)weight).text);
	} else {
		if (fits && weight == floor(weight))
			buffer_printf(out, "%s ", count_format((u64)weight).text);
		else
			buffer_printf(out, "%.10g ", weight);
		add_text(out, look->counted, LINE_LETTERS);
		out->count -= weight == 1 && vec_last(out) == 's';
	}
}

/* A name keeps its colour from graph to graph. */
static u32 colour(const char *name, enum tint tint)
{
	const struct palette *palette = &palettes[tint];
	u32 shade = hash_bytes(name, strlen(name)) >> 20 & 0xff, rgb = 0;

	for (int i = 0; i < 3; i++)
		rgb = rgb << 8 | (palette->darkest[i] + palette->range[i] * shade / 0xff);
	return rgb;
}

u32 flame_colour(const struct flame_label *label)
{
	return label ? colour(label->name, label->tint) : colour("all", TINT_GROUP);
}

static void draw_box(const struct drawing *drawing, const struct flame_box *box, struct buffer *out)
{
	const struct flame_node *node = box->node;
	const char *name = node->label ? node->label->name : "all";
	double x = MARGIN + box->start * drawing->scale, width = node->weight * drawing->scale;
	u32 row = drawing->look->icicle ? box->depth : drawing->rows - 1 - box->depth;
	u32 y = drawing->top + row * ROW;

	buffer_add_string(out, "<g><title>");
	add_text(out, name, TOOLTIP_LETTERS);
	buffer_add_string(out, " (");
	add_weight(out, drawing->look, node->weight);
	buffer_printf(
		out,
		", %.2f%%)</title><rect x=\"%.1f\" y=\"%u\" width=\"%.1f\" height=\"%d\" fill=\"#%06x\"/>",
		100 * node->weight / drawing->tree->root.weight, x, y, width, ROW - 1,
		flame_colour(node->label));
	if (width >= 6 + 3 * LETTER_WIDTH) {
		buffer_printf(out, "<text x=\"%.1f\" y=\"%u\">", x + 3, y + ROW - 5);
		add_text(out, name, (size_t)((width - 6) / LETTER_WIDTH));
		buffer_add_string(out, "</text>");
	}
	buffer_add_string(out, "</g>\n");
}

/* Until the rows are counted, every y is as long as any can be. */
static size_t drawn_bytes(void *context, const struct flame_box *box)
{
	struct drawing *drawing = context;

	drawing->scratch.count = 0;
	draw_box(drawing, box, &drawing->scratch);
	return drawing->scratch.count;
}

static void list_label(const struct flame_label *label, struct buffer *out)
{
	buffer_printf(out, "%06x", flame_colour(label));
	add_text(out, label->name, NAME_MAX_BYTES);
	buffer_add_byte(out, '\n');
}

/* Of the usual frame: one that follows a gap takes a little more, and the budget allows for it. */
static size_t listed_bytes(void *context, const struct flame_box *box)
{
	struct drawing *drawing = context;
	const struct flame_label *label = box->node->label;

	drawing->scratch.count = 0;
	if (label && !drawing->label_numbers[label->index]++)
		list_label(label, &drawing->scratch);
	buffer_printf(&drawing->scratch, "%zu %u %.12g,", drawing->tree->labels.count, box->depth,
		      box->node->weight);
	return drawing->scratch.count;
}

/* Each frame is "LABEL DEPTH WEIGHT", and then any GAP that missing frames leave before it. */
static void list_frames(struct drawing *drawing, const struct flame_layout *layout)
{
	AUTO_BUFFER struct buffer frames = { 0 };
	AUTO_FREE double *next_starts = xcalloc(layout->count + 1, sizeof(double)); /* by depth */
	u32 labels = 0;

	memset(drawing->label_numbers, 0, drawing->tree->labels.count * sizeof(u32));
	buffer_printf(drawing->out, "<desc class=\"labels\">%06xall\n", flame_colour(NULL));
	vec_each(layout, box) {
		const struct flame_label *label = box->node->label;

		if (label && !drawing->label_numbers[label->index]) {
			drawing->label_numbers[label->index] = ++labels;
			list_label(label, drawing->out);
		}

		buffer_printf(&frames, "%s%u %u %.12g", label ? "," : "",
			      label ? drawing->label_numbers[label->index] : 0, box->depth,
			      box->node->weight);
		if (box->start != next_starts[box->depth])
			buffer_printf(&frames, " %.12g", box->start - next_starts[box->depth]);
		next_starts[box->depth] = box->start + box->node->weight;
		next_starts[box->depth + 1] = box->start;
	}
	buffer_printf(drawing->out, "</desc>\n<desc class=\"list\">%s</desc>\n",
		      buffer_string(&frames));
}

static u32 draw_line(struct buffer *out, const char *class, const char *text, u32 y)
{
	buffer_printf(out, "<text class=\"%s\" x=\"%d\" y=\"%u\">", class, MARGIN, y);
	add_text(out, text, LINE_LETTERS);
	buffer_add_string(out, "<title>");
	add_text(out, text, NAME_MAX_BYTES);
	buffer_add_string(out, "</title></text>\n");
	return y + ROW;
}

static void draw_legend(const struct flame_tree *tree, struct buffer *out, u32 y)
{
	bool used[TINT_COUNT] = { 0 };
	int x = 0;

	map_each(&tree->labels, slot)
		used[((const struct flame_label *)slot->value)->tint] = true;
	buffer_printf(out, "<g class=\"legend\" transform=\"translate(%d)\">", WIDTH - MARGIN);
	for (int tint = TINT_COUNT; tint--;) {
		const char *legend = palettes[tint].legend;

		if (!used[tint] || !legend)
			continue;
		x -= 24 + 7 * (int)strlen(legend);
		buffer_printf(
			out,
			"<rect x=\"%d\" y=\"%u\" width=\"10\" height=\"10\" fill=\"#%06x\"/><text x=\"%d\" y=\"%u\">%s</text>",
			x, y - 9, colour("", (enum tint)tint), x + 14, y, legend);
	}
	buffer_add_string(out, "</g>\n");
}

/* Returns where the frames start. */
static u32 draw_heading(const struct drawing *drawing, size_t left_out, struct buffer *out)
{
	const struct flame_look *look = drawing->look;
	buffer_add_string(out, "<g class=\"heading\">\n");

	u32 y = draw_line(out, "title", look->title, 24) + 4;

	buffer_printf(out, "<text class=\"subtitle\" x=\"%d\" y=\"%u\">", MARGIN, y);
	add_weight(out, look, drawing->tree->root.weight);
	buffer_add_string(out, look->subtitle ? " in all; " : " in all");
	add_text(out, look->subtitle ?: "", LINE_LETTERS * 2 / 3);
	buffer_add_string(out, "</text>\n");
	draw_legend(drawing->tree, out, y);
	y += ROW;
	for (size_t i = 0; i < MIN(look->warnings.count, WARNINGS_MAX); i++)
		y = draw_line(out, "warning", look->warnings.items[i], y);
	if (look->warnings.count > WARNINGS_MAX)
		y = draw_line(out, "warning", "There are more warnings: see kanalyze info.", y);
	for (size_t i = 0; i < MIN(look->notes.count, WARNINGS_MAX); i++)
		y = draw_line(out, "note", look->notes.items[i], y);
	if (left_out) {
		AUTO_FREE char *note = xasprintf(
			"The narrowest %s frames are left out, also from searches, to keep this file small. Their weight stays in their callers.",
			count_format(left_out).text);

		y = draw_line(out, "note", note, y);
	}
	buffer_printf(out, "<text class=\"status\" x=\"%d\" y=\"%u\"></text></g>\n", MARGIN, y);
	return y + ROW / 2;
}

static void draw_opening(const struct drawing *drawing)
{
	static const char *const units[] = { "count", "ns", "bytes" };
	const struct flame_look *look = drawing->look;
	const u32 height = drawing->top + drawing->rows * ROW + MARGIN;
	struct buffer *out = drawing->out;

	buffer_printf(
		out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"flame\" width=\"%d\" height=\"%u\" font-family=\"sans-serif\" font-size=\"12\" viewBox=\"0 0 %d %u\" data-icicle=\"%d\" data-unit=\"%s\" data-counted=\"",
		WIDTH, height, WIDTH, height, look->icicle, units[look->unit]);
	add_text(out, look->counted, LINE_LETTERS);
	buffer_printf(
		out,
		"\">\n<style>\n%s</style>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		look->picture_bytes ? "" : flame_style);
}

void flame_draw(const struct flame_tree *tree, const struct flame_look *look, struct buffer *out)
{
	AUTO_FREE u32 *label_numbers = xcalloc(tree->labels.count + 1, sizeof(u32));
	AUTO_BUFFER struct buffer heading = { 0 };
	const size_t drawn_most = look->picture_bytes ?: FRAMES_BYTES / DRAWN_PART;
	bool empty = !(tree->root.weight > 0);
	struct drawing drawing = { tree, look, out, .label_numbers = label_numbers,
				   .scale = empty ? 1 : (WIDTH - 2 * MARGIN) / tree->root.weight };
	AUTO_VEC struct flame_layout drawn =
		flame_lay_out(tree, &(struct flame_budget){ NARROWEST / drawing.scale, drawn_most,
							    drawn_bytes, &drawing });
	AUTO_VEC struct flame_layout listed = { 0 };

	if (!look->picture_bytes)
		listed = flame_lay_out(tree, &(struct flame_budget){ 0, FRAMES_BYTES - drawn_most,
								     listed_bytes, &drawing });

	vec_release(&drawing.scratch);
	vec_each(&drawn, box)
		drawing.rows = MAX(drawing.rows, box->depth + 1);
	drawing.top = draw_heading(&drawing, listed.count ? tree->node_count + 1 - listed.count : 0,
				   &heading);
	draw_opening(&drawing);
	buffer_add(out, heading.items, heading.count);
	if (empty) {
		draw_line(out, "note", "There are no stacks to show.", drawing.top + ROW / 2);
	} else {
		buffer_add_string(out, "<g class=\"frames\" font-family=\"monospace\">\n");
		vec_each(&drawn, box)
			draw_box(&drawing, box, out);
		buffer_add_string(out, "</g>\n");
	}
	if (!empty && listed.count) {
		list_frames(&drawing, &listed);
		buffer_printf(out, "<script><![CDATA[\n%s]]></script>\n", flame_script);
	}
	buffer_add_string(out, "</svg>\n");
}
