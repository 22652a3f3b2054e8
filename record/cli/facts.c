// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/cli/facts.h"

#include <inttypes.h>
#include <sys/utsname.h>
#include <time.h>

#include "base/units.h"
#include "base/version.h"

/* The wall clock is noted for a moment just ahead, so that the note itself comes before it. */
#define START_LEAD_NS (20 * NS_PER_US)

static void private_note(struct recorder *recorder, const char *key, const char *value)
{
	recording_note(&recorder->recording,
		       NOTE(private_fact, .key = NOTE_TEXT(key), .value = NOTE_TEXT(value)));
}

static void run_note(struct recorder *recorder)
{
	AUTO_BUFFER struct buffer line = { 0 }, sources = { 0 };
	AUTO_FREE char *scope = scope_describe(&recorder->recording.scope);

	for (char *const *word = recorder->options.argv; *word; word++) {
		if (line.count)
			buffer_add_byte(&line, ' ');
		buffer_add_shell_word(&line, *word);
		if (recorder->recording.without_args && *word == recorder->command.name)
			break;
	}
	vec_each(&recorder->recording.sources, use)
		if (use->on)
			buffer_printf(&sources, "%s%s", sources.count ? "," : "",
				      source_name(use->source->id));
	recording_fact(&recorder->recording, "recorder", "krec %s", KREC_VERSION);
	recording_fact(&recorder->recording, "sources", "%s", buffer_string(&sources));
	recording_fact(&recorder->recording, "scoped", "%d",
		       scope_is_narrowed(&recorder->recording.scope) ||
			       recorder->recording.scope.filter.filter);
	recording_fact(&recorder->recording, "ring_bytes", "%" PRIu64,
		       recorder->recording.rings.ring_bytes);
	private_note(recorder, "command_line", buffer_string(&line));
	private_note(recorder, "scope", scope);
}

static u64 start_note(struct recorder *recorder)
{
	struct timespec wall;
	char value[24];

	clock_gettime(CLOCK_REALTIME, &wall);
	u64 now_ns = clock_now_ns();

	snprintf(value, sizeof(value), "%" PRIu64,
		 (u64)wall.tv_sec * NS_PER_S + (u64)wall.tv_nsec + START_LEAD_NS);
	drain_note_at(recorder->recording.drain,
		      NOTE(fact, .key = NOTE_TEXT("wall_clock_ns"), .value = NOTE_TEXT(value)),
		      now_ns);
	while (clock_now_ns() < now_ns + START_LEAD_NS)
		continue;
	return now_ns + START_LEAD_NS;
}

u64 facts_note(struct recorder *recorder)
{
	AUTO_FREE char *build_id = kernel_build_id(NULL);
	struct utsname system;

	uname(&system);
	recording_fact(&recorder->recording, "kernel", "%s", system.release);
	recording_fact(&recorder->recording, "arch", "%s", system.machine);
	recording_fact(&recorder->recording, "cpus", "%ld", sysconf(_SC_NPROCESSORS_ONLN));
	if (build_id)
		recording_fact(&recorder->recording, "kernel_build_id", "%s", build_id);
	private_note(recorder, "host", system.nodename);
	run_note(recorder);
	return start_note(recorder);
}
