// SPDX-License-Identifier: GPL-2.0-or-later
/* Single calls, step by step. The self times of one call add up to its total exactly. */
#include <inttypes.h>

#include "analyze/render/escape.h"
#include "analyze/render/text_table.h"
#include "analyze/render/values.h"
#include "analyze/reports/stacktimes/print.h"
#include "base/units.h"

#define LABEL_MAX_WIDTH 72
/* What follows a label: two figures and their names. */
#define FIGURES_WIDTH 24

struct line {
	char *label, *figures; /* the label is escaped */
	enum style style;
	bool has_args;
};

struct lines {
	VEC_MEMBERS(struct line);
};

static void line_add(struct lines *lines, const struct step *step, int level, const char *arrow,
		     char *figures)
{
	AUTO_FREE char *name = step_key_describe(&step->key);
	AUTO_BUFFER struct buffer label = { 0 };

	buffer_printf(&label, "%*s%s", 2 * level, "", arrow);
	escape_text(&label, name, strlen(name));
	if (!figures && step->args) {
		buffer_add_byte(&label, '(');
		escape_text(&label, step->args->bytes, step->args->length);
		buffer_add_byte(&label, ')');
	}
	if (figures && step->ret.form) {
		buffer_add_string(&label, " = ");
		value_add_text(&label, step->ret);
	}
	if (!step->count && !figures)
		buffer_add_string(&label, " (not timed)");
	if (step->count > 1)
		buffer_printf(&label, " (%s merged)", count_format(step->count).text);
	vec_push(lines, (struct line){ xstrdup(buffer_string(&label)), figures,
				       *arrow ? STYLE_PLAIN : STYLE_NOTICE, step->args != NULL });
}

static void step_add_lines(struct lines *lines, const struct step *step, int level)
{
	if (step->key.type != STEP_CALL)
		return line_add(lines, step, level, "",
				xasprintf("for %s", duration_format(step->total_ns).text));
	for (size_t i = 0; step->via && i < step->via->count; i++)
		line_add(lines, &(struct step){ .key.name = step->via->functions[i]->name },
			 level++, ".. ", NULL);
	line_add(lines, step, level, "-> ", NULL);
	step_each_child(step, child)
		step_add_lines(lines, child, level + 1);
	line_add(lines, step, level, "<- ", xasprintf("Elapsed ns: %" PRIu64, step_self_ns(step)));
}

static void steps_print(const struct step *root, struct document *doc)
{
	size_t room = doc->out->width - MIN(FIGURES_WIDTH, doc->out->width / 2), width = 0;
	AUTO_VEC struct lines lines = { 0 };
	AUTO_BUFFER struct buffer text = { 0 };
	AUTO_BUFFER struct buffer label = { 0 };

	step_add_lines(&lines, root, 0);
	vec_each(&lines, line)
		if (line->figures)
			width = MAX(width, text_width(line->label, strlen(line->label)));
	width = MIN(width, LABEL_MAX_WIDTH);
	vec_each(&lines, line) {
		size_t own = text_width(line->label, strlen(line->label));

		text.count = label.count = 0;
		buffer_add_string(&label, line->label);
		cell_add_aligned(&text, &label,
				 line->figures	  ? MIN(MAX(own, width), room)
				 : line->has_args ? own
						  : MIN(own, room),
				 true);
		if (line->figures)
			buffer_printf(&text, "  %s", line->figures);
		document_escaped_line(doc, line->style, &text);
		free(line->label);
		free(line->figures);
	}
}

static void single_print(const struct single_call *single, size_t number, u64 of_calls,
			 struct document *doc)
{
	const struct identity *who = single->who;
	const struct step *root = single->steps.items;

	document_prose(doc, STYLE_HEADING,
		       "%s, call %zu of %s: %s (tid %" PRIu64 ") on CPU %u at %" PRIu64
		       ".%09" PRIu64 " s",
		       root->key.name->bytes, number, count_format(of_calls).text,
		       who->comm ? who->comm->bytes : "?", who->tid, single->cpu,
		       single->time_ns / NS_PER_S, single->time_ns % NS_PER_S);
	steps_print(root, doc);
	if (single->calibrated)
		document_line(doc, STYLE_PLAIN,
			      "Total ns: %" PRIu64 " (%s without the cost of measuring)",
			      root->total_ns, duration_format(root->corrected_ns).text);
	else
		document_line(doc, STYLE_PLAIN, "Total ns: %" PRIu64, root->total_ns);
}

void singles_print(const struct tree_view *view, const struct function_tree *entry,
		   struct document *doc)
{
	group_print_heading(&view->forest->groups, entry->group, doc);
	for (size_t i = 0; i < entry->singles.count; i++) {
		if (i)
			document_gap(doc);
		single_print(&entry->singles.items[i], i + 1, entry->merged.root.calls, doc);
	}
}

static void step_write(const struct step *step, u64 origin_ns, struct document *doc);

static void beneath_write(const struct step *step, bool calls, u64 origin_ns, struct document *doc)
{
	document_open_array(doc, calls ? "children" : "waits");
	step_each_child(step, child) {
		if ((child->key.type == STEP_CALL) != calls)
			continue;
		document_open_object(doc, NULL);
		step_write(child, origin_ns, doc);
		document_close_object(doc);
	}
	document_close_array(doc);
}

static void step_write(const struct step *step, u64 origin_ns, struct document *doc)
{
	step_key_write(&step->key, doc);
	document_number(doc, "time_ns", step->start_ns - origin_ns);
	document_number(doc, "count", step->count);
	document_number(doc, "total_ns", step->total_ns);
	if (step->key.type != STEP_CALL)
		return;
	document_number(doc, "self_ns", step_self_ns(step));
	document_value(doc, "ret", step->ret);
	if (step->args)
		document_text(doc, "args", step->args);
	document_open_array(doc, "via");
	for (size_t i = 0; step->via && i < step->via->count; i++)
		document_text(doc, NULL, step->via->functions[i]->name);
	document_close_array(doc);
	beneath_write(step, false, origin_ns, doc);
	beneath_write(step, true, origin_ns, doc);
}

void singles_write(const struct function_tree *entry, struct document *doc)
{
	document_open_array(doc, "single_calls");
	vec_each(&entry->singles, single) {
		const struct step *root = single->steps.items;
		bool has_ids = identity_has_ids(single->who);

		document_open_object(doc, NULL);
		document_text(doc, "capture", single->capture);
		document_text(doc, "comm", single->who->comm);
		document_value(doc, "pid", value_if(has_ids, FORM_INT, single->who->pid));
		document_value(doc, "tid", value_if(has_ids, FORM_INT, single->who->tid));
		document_number(doc, "cpu", single->cpu);
		document_value(doc, "corrected_total_ns",
			       value_if(single->calibrated, FORM_TIME, root->corrected_ns));
		step_write(root, root->start_ns - single->time_ns, doc);
		document_close_object(doc);
	}
	document_close_array(doc);
}
