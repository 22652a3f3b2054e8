// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/events/tracepoints.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include "base/file.h"
#include "base/suggest.h"
#include "record/load/classic.h"
#include "record/sources/events/trace_fields.h"

/* These describe ftrace's own records, and never fire for a program. */
#define NOT_TRACEPOINTS "ftrace:"

/*
 * Writing a capture makes system calls, I/O, page faults and more, which would be recorded and
 * written in turn. So what fires in krec's own threads is left out, but for these subsystems: their
 * events tell of other threads too, and come no more often for being recorded.
 */
static const char *const kept_in_recorder[] = { "sched:", "irq:", "irq_vectors:", "power:" };

static int is_folder(const struct dirent *entry)
{
	return entry->d_type == DT_DIR && *entry->d_name != '.';
}

static struct strings folders_in(int parent, const char *name)
{
	struct strings folders = { 0 };
	struct dirent **entries;
	const int count = scandirat(parent, name, &entries, is_folder, alphasort);

	for (int i = 0; i < count; i++) {
		vec_push(&folders, xstrdup(entries[i]->d_name));
		free(entries[i]);
	}
	if (count >= 0)
		free((void *)entries);
	return folders;
}

static bool names_read(struct tracepoints *tracepoints, struct error *err)
{
	if (tracepoints->names.count)
		return true;
	AUTO_CLOSE int folder = tracefs_events_open();
	AUTO_LIST struct strings subsystems = folders_in(folder, ".");

	vec_each(&subsystems, subsystem) {
		AUTO_LIST struct strings events = folders_in(folder, *subsystem);

		vec_each(&events, event)
			vec_push(&tracepoints->names, xasprintf("%s:%s", *subsystem, *event));
	}
	if (!tracepoints->names.count)
		return fail(
			err, ERR_UNSUPPORTED,
			"cannot read the kernel's list of tracepoints; that takes root, or the right to read /sys/kernel/tracing/events");
	tracepoints->folder = TAKE_FD(folder);
	return true;
}

static struct named_event *tracepoint_read(struct tracepoints *tracepoints, const char *name)
{
	AUTO(trace_format_release) struct trace_format format = { 0 };
	AUTO_FREE char *path = xasprintf("%s/format", name);
	AUTO_BUFFER struct buffer text = { 0 };

	path[strcspn(path, ":")] = '/';
	AUTO_CLOSE int fd = openat(tracepoints->folder, path, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || !fd_read_all(fd, &text) || !trace_format_parse(&format, buffer_string(&text)))
		return NULL;
	struct named_event *event = named_event_new(HIT_TRACEPOINT, name);

	event->id = format.id;
	event->summary = xstrdup("a hit of this tracepoint");
	trace_fields_describe(event, &format, &tracepoints->constants);
	for (size_t i = 0; i < ARRAY_SIZE(kept_in_recorder); i++)
		event->sites.items->plan.keeps_recorder |=
			!strncmp(name, kept_in_recorder[i], strlen(kept_in_recorder[i]));
	return event;
}

static bool no_match(const struct tracepoints *tracepoints, const char *pattern, struct error *err)
{
	struct suggestions near = { .wanted = pattern };
	const char *own_name = strrchr(pattern, ':') ?: "";

	if (!strncmp(pattern, NOT_TRACEPOINTS, strlen(NOT_TRACEPOINTS)))
		return fail(
			err, ERR_USAGE,
			"%s is one of ftrace's own records, and no tracepoint; -f FUNC measures functions",
			pattern);
	if (strchr(pattern, '/'))
		return fail(
			err, ERR_USAGE,
			"'%s' is no tracepoint; a USDT probe is usdt:PATH:PROVIDER:NAME, and -f PATH:FUNC times a function",
			pattern);
	error_set(err, ERR_USAGE, "this kernel has no tracepoint '%s'", pattern);
	vec_each(&tracepoints->names, name) {
		if (!strcmp(strchr(*name, ':'), own_name)) {
			error_append(err, "; did you mean %s?", *name);
			return false;
		}
		suggest_consider(&near, *name);
	}
	suggest_append(&near, err);
	error_append(err,
		     "\nIts module may not be loaded; `krec --list '*:*'` shows what there is.");
	return false;
}

bool tracepoints_find(struct tracepoints *tracepoints, const char *pattern,
		      struct named_events *out, struct error *err)
{
	const size_t before = out->count;

	if (!names_read(tracepoints, err))
		return false;
	vec_each(&tracepoints->names, name) {
		if (fnmatch(pattern, *name, 0) ||
		    !strncmp(*name, NOT_TRACEPOINTS, strlen(NOT_TRACEPOINTS)))
			continue;
		struct named_event *event = tracepoint_read(tracepoints, *name);

		if (!event)
			return fail(err, ERR_UNSUPPORTED,
				    "cannot read the format of the tracepoint %s", *name);
		vec_push(out, event);
	}
	return out->count > before || no_match(tracepoints, pattern, err);
}

void tracepoints_release(struct tracepoints *tracepoints)
{
	if (tracepoints->names.count)
		close(tracepoints->folder);
	list_release(&tracepoints->names);
	constants_release(&tracepoints->constants);
}
