// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/findings/finding.h"

#include <inttypes.h>
#include <stdarg.h>

#define SENTENCE_MAX_BYTES 2048

struct finding *finding_add(struct findings *findings, enum severity severity, const char *type,
			    const char *section, const char *title, ...)
{
	char words[SENTENCE_MAX_BYTES];
	va_list arguments;

	va_start(arguments, title);
	vsnprintf(words, sizeof(words), title, arguments);
	va_end(arguments);
	vec_push(findings, (struct finding){ .severity = severity,
					     .type = type,
					     .section = section,
					     .title = xstrdup(words),
					     .order = findings->count });
	return &vec_last(findings);
}

void finding_say(struct finding *finding, const char *format, ...)
{
	char words[SENTENCE_MAX_BYTES];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(words, sizeof(words), format, arguments);
	va_end(arguments);
	buffer_printf(&finding->text, "%s%s", finding->text.count ? " " : "", words);
}

static void word_add(struct buffer *line, const char *option, const char *word)
{
	buffer_printf(line, "%s ", option);
	buffer_add_shell_word(line, word);
}

char *command_line(const struct query *query, const char *command, const char *options,
		   const struct time_range *window)
{
	struct buffer line = { 0 };

	buffer_printf(&line, "kanalyze %s", command);
	vec_each(&query->paths, path)
		word_add(&line, "", strcmp(*path, "-") ? *path : "CAPTURE");
	buffer_printf(&line, "%s%s", *options && *options != ' ' ? " " : "", options);
	if (!window)
		return buffer_string(&line);
	if (window_is_set(&query->window))
		buffer_printf(&line, " --time %" PRIu64 "ns,%" PRIu64 "ns", window->from_ns,
			      window->to_ns);
	vec_each(&query->filters, filter)
		word_add(&line, " --filter", *filter);
	vec_each(&query->durings, during)
		word_add(&line, " --during", *during);
	return buffer_string(&line);
}

void findings_append(struct findings *findings, struct findings *later)
{
	vec_each(later, finding) {
		finding->order = findings->count;
		vec_push(findings, *finding);
	}
	later->count = 0;
	findings->matched |= later->matched;
}

static int finding_order(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return COMPARE(a->severity, b->severity) ?: COMPARE(b->comes_first, a->comes_first) ?: COMPARE(a->comes_last, b->comes_last) ?: COMPARE(!a->cost_ns, !b->cost_ns) ?: COMPARE(a->order, b->order);
}

const char *findings_settle(struct findings *findings)
{
	vec_sort(findings, finding_order);
	if (findings->count && findings->items->severity == SEVERITY_PROBLEM)
		return NULL;
	if (findings->matched)
		return "No problem stands out in what was recorded.";
	return findings->query->filters.count || findings->query->durings.count
		       ? "Nothing matched the filter, so nothing was judged."
		       : "There are no spans to judge.";
}

void findings_release(struct findings *findings)
{
	vec_each(findings, finding) {
		free(finding->title);
		free(finding->command);
		vec_release(&finding->text);
		scene_release(&finding->scene);
	}
	vec_release(findings);
}
