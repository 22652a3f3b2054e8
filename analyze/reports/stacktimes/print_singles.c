// SPDX-License-Identifier: GPL-2.0-or-later
/* Single calls, step by step. The self times of one call add up to its total exactly. */
#include <inttypes.h>

#include "analyze/render/escape.h"
#include "analyze/render/values.h"
#include "analyze/reports/stacktimes/print.h"
#include "base/units.h"

#define LABEL_MAX_WIDTH 72
/* What follows a label: two figures and their names. */
#define FIGURES_WIDTH 24

static u64 step_corrected_ns(const struct step *root)
{
	u64 cost_ns = root->inside_ns, cpu_ns = root->total_ns, recorder_ns = 0;

	for (const struct step *step = root + 1; step < root + root->size; step++) {
		if (step->key.type == STEP_CALL) {
			cost_ns += step->inside_ns + step->outside_ns;
		} else {
			cpu_ns -= MIN(step->total_ns, cpu_ns);
			recorder_ns += step->inside_ns;
		}
	}
	return root->total_ns - recorder_ns - MIN(cost_ns, cpu_ns);
}

struct line {
	char *label, *figures; /* the label is escaped */
	enum style style;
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
	if (figures && step->ret.form) {
		buffer_add_string(&label, " = ");
		value_add_text(&label, step->ret);
	}
	if (step->count > 1)
		buffer_printf(&label, " (%s merged)", count_format(step->count).text);
	vec_push(lines, (struct line){ xstrdup(buffer_string(&label)), figures,
				       *arrow ? STYLE_PLAIN : STYLE_NOTICE });
}

static void step_add_lines(struct lines *lines, const struct step *step, int level)
{
	if (step->key.type != STEP_CALL)
		return line_add(lines, step, level, "",
				xasprintf("for %s", duration_format(step->total_ns).text));
	line_add(lines, step, level, "-> ", NULL);
	step_each_child(step, child)
		step_add_lines(lines, child, level + 1);
	line_add(lines, step, level, "<- ", xasprintf("Elapsed ns: %" PRIu64, step_self_ns(step)));
}

static void steps_print(const struct step *root, struct output *out)
{
	size_t room = out->width - MIN(FIGURES_WIDTH, out->width / 2), width = 0;
	AUTO_VEC struct lines lines = { 0 };
	AUTO_BUFFER struct buffer text = { 0 };
	AUTO_BUFFER struct buffer label = { 0 };

	step_add_lines(&lines, root, 0);
	vec_each(&lines, line)
		width = MAX(width, text_width(line->label, strlen(line->label)));
	width = MIN(width, LABEL_MAX_WIDTH);
	vec_each(&lines, line) {
		size_t own = text_width(line->label, strlen(line->label));

		text.count = label.count = 0;
		buffer_add_string(&label, line->label);
		cell_add_aligned(&text, &label, MIN(line->figures ? MAX(own, width) : own, room),
				 true);
		if (line->figures)
			buffer_printf(&text, "  %s", line->figures);
		output_fitted(out, line->style, &text);
		free(line->label);
		free(line->figures);
	}
}

static void single_print(const struct single_call *single, size_t number, u64 of_calls,
			 struct output *out)
{
	const struct identity *who = single->who;
	const struct step *root = single->steps.items;

	output_prose(out, STYLE_HEADING,
		     "%s, call %zu of %s: %s (tid %" PRIu64 ") on CPU %u at %" PRIu64 ".%09" PRIu64
		     " s",
		     root->key.name->bytes, number, count_format(of_calls).text,
		     who->comm ? who->comm->bytes : "?", who->tid, single->cpu,
		     single->time_ns / NS_PER_S, single->time_ns % NS_PER_S);
	steps_print(root, out);
	if (single->calibrated)
		output_line(out, STYLE_PLAIN,
			    "Total ns: %" PRIu64 " (%s without the cost of measuring)",
			    root->total_ns, duration_format(step_corrected_ns(root)).text);
	else
		output_line(out, STYLE_PLAIN, "Total ns: %" PRIu64, root->total_ns);
}

void singles_print(const struct tree_view *view, const struct function_tree *entry,
		   struct output *out)
{
	group_print_heading(&view->forest->groups, entry->group, out);
	for (size_t i = 0; i < entry->singles.count; i++) {
		if (i)
			fputc('\n', out->file);
		single_print(&entry->singles.items[i], i + 1, entry->merged.root.calls, out);
	}
}

static void step_write(const struct step *step, u64 origin_ns, struct json *json);

static void beneath_write(const struct step *step, bool calls, u64 origin_ns, struct json *json)
{
	json_open_array(json, calls ? "children" : "waits");
	step_each_child(step, child) {
		if ((child->key.type == STEP_CALL) != calls)
			continue;
		json_open_object(json, NULL);
		step_write(child, origin_ns, json);
		json_close_object(json);
	}
	json_close_array(json);
}

static void step_write(const struct step *step, u64 origin_ns, struct json *json)
{
	step_key_write(&step->key, json);
	json_number(json, "time_ns", step->start_ns - origin_ns);
	json_number(json, "count", step->count);
	json_number(json, "total_ns", step->total_ns);
	if (step->key.type != STEP_CALL)
		return;
	json_number(json, "self_ns", step_self_ns(step));
	json_value(json, "ret", step->ret);
	beneath_write(step, false, origin_ns, json);
	beneath_write(step, true, origin_ns, json);
}

void singles_write(const struct function_tree *entry, struct json *json)
{
	json_open_array(json, "single_calls");
	vec_each(&entry->singles, single) {
		const struct step *root = single->steps.items;
		bool has_ids = identity_has_ids(single->who);

		json_open_object(json, NULL);
		json_text(json, "capture", single->capture);
		json_text(json, "comm", single->who->comm);
		json_value(json, "pid", value_if(has_ids, FORM_INT, single->who->pid));
		json_value(json, "tid", value_if(has_ids, FORM_INT, single->who->tid));
		json_number(json, "cpu", single->cpu);
		json_value(json, "corrected_total_ns",
			   value_if(single->calibrated, FORM_TIME, step_corrected_ns(root)));
		step_write(root, root->start_ns - single->time_ns, json);
		json_close_object(json);
	}
	json_close_array(json);
}
