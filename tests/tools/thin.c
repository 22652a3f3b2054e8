// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * thin SEED N < CAPTURE > CAPTURE: drops one event in N, at random, and leaves no note of the loss.
 * It keeps those that only describe something: tasks, probes, disks, facts and late strings.
 */
#include <unistd.h>

#include "base/map.h"
#include "base/units.h"
#include "format/excerpt.h"
#include "format/origin.h"

const int out_of_memory_status = 1;

struct dice {
	u64 seed, one_in, throws;
};

static void event_edit(void *context, struct excerpt *excerpt, const struct event *event)
{
	struct dice *dice = context;

	if (event_describes(event_info(event)) || event->type == EVENT_task ||
	    event->type == EVENT_syscall_strings ||
	    hash_mix(hash_mix(dice->seed, 1), dice->throws++) % dice->one_in)
		excerpt_put(excerpt, event);
}

int main(int argc, char **argv)
{
	AUTO(names_release) struct names names = { 0 };
	struct dice dice = { 0 };
	int out = STDOUT_FILENO;
	struct excerpt_options options = { .names = &names,
					   .to_ns = UINT64_MAX,
					   .sink = { writer_sink_fd, &out },
					   .edit = event_edit,
					   .context = &dice };
	struct error err = { .text = "usage: thin SEED N < CAPTURE > CAPTURE" };
	struct excerpt_totals totals;

	if (argc == 3 && count_parse(argv[1], &dice.seed, &err) &&
	    count_parse(argv[2], &dice.one_in, &err) && dice.one_in &&
	    excerpt_write(STDIN_FILENO, &options, &totals, &err))
		return 0;
	fprintf(stderr, "thin: %s\n", err.text);
	return 1;
}
