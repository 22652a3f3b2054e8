// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/stacktimes/search_note.h"

#include "base/units.h"

#define NAMES_NOTED 12
/* In this long, krec finds most of what the roots call without a wide stage. */
#define SEARCH_SECONDS 10

/* The recording's own command line, made to last. */
static char *longer_command(const struct capture *capture)
{
	const struct text *line = capture_fact(capture, "command_line");
	const char *words = line && !capture->redacted ? line->bytes : "krec -f FUNC -- COMMAND";
	const char *command = strstr(words, " -- ");
	struct buffer text = { 0 };

	buffer_add(&text, words, command ? (size_t)(command - words) : strlen(words));
	if (!command) {
		buffer_printf(&text, " -d %ds", SEARCH_SECONDS);
		return buffer_string(&text);
	}
	AUTO_FREE char *loop = xasprintf("while :; do %s; done", command + strlen(" -- "));

	buffer_printf(&text, " -- timeout %d sh -c ", SEARCH_SECONDS);
	buffer_add_shell_word(&text, loop);
	return buffer_string(&text);
}

static void untimed_note(struct analysis *analysis)
{
	AUTO_BUFFER struct buffer names = { 0 };
	size_t count = 0;

	vec_each(&analysis->tables->functions.all, function)
		if ((*function)->on_a_path && !(*function)->ever_live &&
		    (*function)->name->bytes[0] != '[' && ++count <= NAMES_NOTED)
			buffer_printf(&names, "%s%.70s", names.count ? ", " : "",
				      (*function)->name->bytes);
	if (count > NAMES_NOTED)
		buffer_printf(&names, " and %s more", count_format(count - NAMES_NOTED).text);
	if (count)
		analysis_note(analysis, "Known to have run, but not timed: %s.",
			      buffer_string(&names));
}

bool search_note(struct analysis *analysis)
{
	vec_each(&analysis->result.captures, slot) {
		const struct capture *capture = *slot;

		if (!text_equals(capture_fact(capture, "calls_search"), "scan")) {
			if (capture_fact(capture, "calls_wide_ns"))
				analysis_note(
					analysis,
					"Functions that first ran after the first second were found late, or not at all.");
			continue;
		}
		AUTO_FREE char *command = longer_command(capture);

		analysis_note(
			analysis,
			"The tree is incomplete: krec probed only the functions that it had found so "
			"far, and misses many, above all behind indirect calls. Their time is in their callers'.");
		untimed_note(analysis);
		if (capture->status.end_ns - capture->status.start_ns <
		    (SEARCH_SECONDS - 1) * NS_PER_S)
			analysis_note(analysis, "A longer run finds them: %s", command);
		else
			analysis_note(analysis, "To go on from these, record again with --from %s",
				      capture->name->bytes);
		return true;
	}
	return false;
}
