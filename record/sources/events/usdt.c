// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/events/usdt.h"

#include <fcntl.h>
#include <fnmatch.h>

#include "base/file.h"
#include "base/suggest.h"
#include "record/sources/arguments/registers.h"
#include "record/sources/calls/uprobes/code.h"
#include "record/sources/events/usdt_operands.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-:"
#define KIND_NAME_MAX_BYTES 128

/* Where PATH ends. It may have colons of its own, so the last two count; one means any provider. */
static const char *path_end(const char *pattern)
{
	const char *path = pattern + strlen(USDT_PREFIX), *last = strrchr(path, ':');

	return last ? memrchr(path, ':', (size_t)(last - path)) ?: last : NULL;
}

char *usdt_kind_pattern(const char *pattern)
{
	const char *end = path_end(pattern) ?: ":*";

	return xasprintf(USDT_PREFIX "%s%s", strchr(end + 1, ':') ? "" : "*:", end + 1);
}

static char *kind_name(const struct usdt_note *note)
{
	char *name = xasprintf(USDT_PREFIX "%s:%s", note->provider, note->name);

	for (char *at = name; *(at += strspn(at, NAME_LETTERS));)
		*at = '_';
	name[MIN(strlen(name), KIND_NAME_MAX_BYTES)] = 0;
	return name;
}

static bool arguments_are_alike(const struct arguments *a, const struct arguments *b)
{
	for (size_t i = 0; a->count == b->count && i < a->count; i++)
		if (strcmp(a->items[i].column, b->items[i].column) != 0 ||
		    a->items[i].look != b->items[i].look)
			return false;
	return a->count == b->count;
}

bool usdt_merge(struct named_event *into, struct named_event *from, struct error *err)
{
	if (!arguments_are_alike(&into->arguments, &from->arguments))
		return fail(err, ERR_USAGE,
			    "%s has other arguments in %s than in %s; record one of them at a time",
			    into->name, from->sites.items->path, into->sites.items->path);
	vec_each(&from->sites, site) {
		bool is_known = false;

		vec_each(&into->sites, known)
			is_known |= known->offset == site->offset &&
				    paths_are_same_file(known->path, site->path);
		if (is_known)
			continue;
		vec_push(&into->sites, *site);
		site->path = NULL;
	}
	return true;
}

/* The sites of one probe can differ in their types, as where one passes a constant. */
static void parameters_widen(struct parameters *parameters, const struct code *code,
			     const struct usdt_notes *notes, const struct usdt_note *note)
{
	vec_each(notes, other) {
		if (other == note || strcmp(other->provider, note->provider) != 0 ||
		    strcmp(other->name, note->name) != 0)
			continue;
		AUTO_VEC struct parameters others = usdt_parameters(&code->file, other);

		for (size_t i = 0; i < others.count; i++) {
			if (i == parameters->count)
				vec_push(parameters,
					 (struct parameter){ .type = others.items[i].type,
							     .fetch = fetch_at(NO_PLACE, true),
							     .in_memory = true });
			if (others.items[i].type.class == C_UNTYPED)
				parameters->items[i].type.class = C_UNTYPED;
		}
	}
}

static struct named_event *site_read(const struct code *code, const struct usdt_notes *notes,
				     const struct usdt_note *note, const char *name,
				     struct argument_requests *requests, struct error *err)
{
	AUTO_VEC struct parameters parameters = usdt_parameters(&code->file, note);
	AUTO_BUFFER struct buffer left_out = { 0 };
	struct fetched_arguments fetched = { 0 };
	struct event_site site = { 0 };

	if (!code_offset(code, note->address, &site.offset) ||
	    (note->semaphore && !usdt_file_offset(&code->file, note->semaphore, &site.semaphore))) {
		error_set(err, ERR_USAGE, "%s places %s, or its semaphore, outside the file",
			  code->path, name);
		return NULL;
	}
	parameters_widen(&parameters, code, notes, note);
	if (!requests_apply(requests, &parameters, true, name, &fetched, &left_out, err)) {
		arguments_release(&fetched.arguments);
		return NULL;
	}
	struct named_event *event = named_event_new(HIT_USDT, name);

	event->summary = xstrdup("a hit of this USDT probe");
	event->arguments = fetched.arguments;
	site.plan.arguments = fetched.plan;
	site.path = xstrdup(code->path);
	vec_push(&event->sites, site);
	return event;
}

static bool no_match(const struct code *code, const struct usdt_notes *notes, const char *wanted,
		     struct error *err)
{
	AUTO_LIST struct strings names = { 0 };
	struct suggestions near = { .wanted = wanted + strlen(USDT_PREFIX) };

	if (!notes->count)
		return fail(
			err, ERR_USAGE,
			"%s has no USDT probes; they may be in one of its libraries, or it was built without them",
			code->path);
	vec_each(notes, note) {
		char *name = kind_name(note);
		bool is_known = false;

		vec_each(&names, known)
			is_known |= !strcmp(*known, name);
		vec_push(&names, name);
		if (!is_known)
			suggest_consider(&near, name + strlen(USDT_PREFIX));
	}
	error_set(err, ERR_USAGE, "%s has no USDT probe '%s'", code->path, near.wanted);
	suggest_append(&near, err);
	error_append(err, "\n`krec --list '" USDT_PREFIX "%s:*'` shows what there is.", code->path);
	return false;
}

static bool probes_find(const struct code *code, const char *wanted,
			struct argument_requests *requests, struct named_events *out,
			struct error *err)
{
	AUTO_VEC struct usdt_notes notes = usdt_notes_read(&code->file);
	AUTO(named_events_release) struct named_events found = { 0 };

	vec_each(&notes, note) {
		AUTO_FREE char *name = kind_name(note);

		if (fnmatch(wanted, name, 0))
			continue;
		struct named_event *event = site_read(code, &notes, note, name, requests, err),
				   *known = named_events_find(&found, name);
		const bool is_good = event && (!known || usdt_merge(known, event, err));

		if (is_good && !known)
			vec_push(&found, event);
		else
			named_event_free(event);
		if (!is_good)
			return false;
	}
	vec_each(&found, event)
		vec_push(out, *event);
	return TAKE_LEAVING(found.count, 0) || no_match(code, &notes, wanted, err);
}

bool usdt_find(const char *pattern, struct argument_requests *requests, struct named_events *out,
	       struct error *err)
{
	const char *start = pattern + strlen(USDT_PREFIX), *end = path_end(pattern);

	if (!end || end == start)
		return fail(
			err, ERR_USAGE,
			"'%s' names no USDT probe; write usdt:PATH:PROVIDER:NAME, or usdt:PATH:'*' for all",
			pattern);
	AUTO_FREE char *path = xstrndup(start, (size_t)(end - start)),
		       *wanted = usdt_kind_pattern(pattern);
	struct code *code = code_open(path, err);

	if (!code)
		return false;
	const bool found = (code_is_native(code) ||
			    fail(err, ERR_USAGE, "%s is for another kind of machine", path)) &&
			   probes_find(code, wanted, requests, out, err);

	code_close(code);
	return found;
}
