// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/file.h"
#include "filters/pattern.h"
#include "filters/program.h"

struct filter *filter_new(const struct strings *arguments, struct kinds kinds, struct error *err)
{
	AUTO_FILTER struct filter *filter = xcalloc(1, sizeof(*filter));

	filter->parts = xcalloc(arguments->count, sizeof(*filter->parts));
	vec_each(arguments, argument) {
		struct filter_part *part = &filter->parts[filter->part_count++];

		if (filter_source_load(&part->source, *argument, err))
			part->tree = syntax_parse(&part->source, kinds, err);
		if (!part->tree || !syntax_check(part->tree, kinds, err))
			return NULL;
	}
	vec_extend(&filter->steps, FILTER_FIRST_STEP);
	vec_extend(&filter->origins, FILTER_FIRST_STEP);
	filter->code.entry = FILTER_ACCEPT;
	for (size_t i = filter->part_count; i--;)
		filter->code.entry = condition_compile(filter, filter->parts[i].tree,
						       filter->code.entry, FILTER_REJECT);
	filter->code.steps = filter->steps.items;
	return TAKE(filter);
}

void filter_free(struct filter *filter)
{
	if (!filter)
		return;
	for (size_t i = 0; i < filter->part_count; i++) {
		node_free(filter->parts[i].tree);
		filter_source_release(&filter->parts[i].source);
	}
	free(filter->parts);
	vec_release(&filter->steps);
	vec_release(&filter->origins);
	free(filter);
}

struct field_set filter_fields(const struct filter *filter)
{
	return filter->fields;
}

char *filter_print(const struct filter *filter)
{
	struct buffer text = { 0 };

	for (size_t i = 0; i < filter->part_count; i++) {
		buffer_add_string(&text, i ? " && " : "");
		node_print(filter->parts[i].tree,
			   filter->part_count > 1 ? PRECEDENCE_NOT : PRECEDENCE_OR, &text);
	}
	return buffer_string(&text);
}

static bool stack_has(struct pattern *pattern, const struct filter_reader *reader, const void *span,
		      enum field field)
{
	struct filter_text name;

	for (size_t i = 0; reader->frame(span, field, i, &name); i++)
		if (pattern_matches(pattern, name.bytes, name.length))
			return true;
	return false;
}

enum filter_outcome filter_step_run(struct filter *filter, u32 at,
				    const struct filter_reader *reader, const void *span)
{
	const struct filter_step *step = &filter->steps.items[at];
	struct pattern *pattern = filter->origins.items[at]->pattern;
	s64 *slot = &filter->slots[step->slot];
	struct filter_text text, other;

	if (!step_reads_field(step))
		return filter_calculate(step, slot, slot[1]);
	if (step->opcode == FILTER_LOAD)
		return reader->number(span, step->field, slot) ? FILTER_YES : FILTER_ABSENT;
	if (step->opcode == FILTER_HAS)
		return stack_has(pattern, reader, span, step->field) ? FILTER_YES : FILTER_NO;
	if (!reader->text(span, step->field, &text))
		return FILTER_ABSENT;
	if (step->opcode == FILTER_MATCHES)
		return pattern_matches(pattern, text.bytes, text.length) ? FILTER_YES : FILTER_NO;
	if (!reader->text(span, (enum field)step->low, &other))
		return FILTER_ABSENT;
	return text.length == other.length && !memcmp(text.bytes, other.bytes, text.length)
		       ? FILTER_YES
		       : FILTER_NO;
}

bool filter_files_spare(const struct strings *arguments, const char *output_path, struct error *err)
{
	vec_each(arguments, argument)
		if (output_path && **argument == '@' &&
		    paths_are_same_file(*argument + 1, output_path))
			return fail(err, ERR_USAGE,
				    "-o %s would replace the filter %s; choose another name",
				    output_path, *argument);
	return true;
}
