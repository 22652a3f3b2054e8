// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/source.h"

#include "base/suggest.h"
#include "model/schema.h"

#define SOURCE_ROW(name, summary) &name##_source,
static const struct source *const sources[SOURCE_COUNT] = { SOURCES(SOURCE_ROW) };

struct source_uses sources_new(void)
{
	struct source_uses uses = { 0 };

	for (unsigned id = 0; id < SOURCE_COUNT; id++)
		vec_push(&uses,
			 (struct source_use){ sources[id], xcalloc(1, sources[id]->state_bytes) });
	return uses;
}

struct source_use *sources_find(const struct source_uses *uses, enum source_id id)
{
	vec_each(uses, use)
		if (use->source->id == id)
			return use;
	return NULL;
}

bool sources_imply(const struct source_uses *uses, enum source_id id)
{
	const struct source_use *use = sources_find(uses, id);

	return use->source->implied && use->source->implied(use->self);
}

uint32_t sources_mask(const struct source_uses *uses)
{
	uint32_t mask = 0;

	vec_each(uses, use)
		mask |= (uint32_t)use->on << use->source->id;
	return mask;
}

/* `sys:openat` and `./app:main` are functions. */
static bool names_events(const char *pattern)
{
	return !strncmp(pattern, "usdt:", strlen("usdt:")) ||
	       (strchr(pattern, ':') && !strchr(pattern, '/') &&
		strncmp(pattern, "sys:", strlen("sys:")) != 0);
}

struct source_use *sources_find_lister(const struct source_uses *uses, const char *pattern)
{
	return sources_find(uses, names_events(pattern) ? SOURCE_events : SOURCE_calls);
}

static struct source_use *use_named(const struct source_uses *uses, const char *name,
				    struct error *err)
{
	struct suggestions near = { .wanted = name };

	vec_each(uses, use) {
		if (!strcmp(name, source_name(use->source->id)))
			return use;
		suggest_consider(&near, source_name(use->source->id));
	}
	for (unsigned kind = 0; kind < KIND_COUNT; kind++) {
		struct source_use *use = sources_find(uses, builtin_kinds[kind].source);

		if (use && !strcmp(name, builtin_kinds[kind].name))
			return use;
	}
	error_set(err, ERR_USAGE, "-e: '%s' is not a source or a kind", name);
	if (strchr(name, ':')) {
		error_append(err, "; a function is measured with -f");
	} else if (!suggest_append(&near, err)) {
		error_append(err,
			     "; a tracepoint is written SUBSYSTEM:NAME, and the sources are all");
		vec_each(uses, use)
			error_append(err, ", %s", source_name(use->source->id));
	}
	return NULL;
}

static bool list_apply(struct source_uses *uses, const char *list, bool first, struct error *err)
{
	AUTO_LIST struct strings items = list_split(list);
	bool adding = true;

	if (!items.count)
		return fail(err, ERR_USAGE, "-e: the list is empty");
	/* A sign holds until the next one, and a first list without one replaces the defaults. */
	if (first && !strchr("+-", *items.items[0]))
		vec_each(uses, use)
			use->on = false;
	vec_each(&items, item) {
		const char *name = *item;

		if (*name == '+' || *name == '-')
			adding = *name++ == '+';
		if (!strcmp(name, "all")) {
			/* These mean nothing without a list of what to record, so their options ask
			 * for them. */
			vec_each(uses, use)
				use->on = adding && use->source->id != SOURCE_counters &&
					  use->source->id != SOURCE_events;
			continue;
		}
		if (names_events(name)) {
			struct source_use *events = sources_find(uses, SOURCE_events);

			events->source->choose(events->self, name, adding);
			continue;
		}
		struct source_use *use = use_named(uses, name, err);

		if (!use)
			return false;
		use->on = use->named = adding;
	}
	return true;
}

bool sources_choose(struct source_uses *uses, const struct strings *lists, struct error *err)
{
	vec_each(uses, use)
		use->on = use->source->by_default;
	vec_each(lists, list)
		if (!list_apply(uses, *list, list == lists->items, err))
			return false;
	vec_each(uses, use)
		if (use->source->id == SOURCE_tasks || sources_imply(uses, use->source->id))
			use->on = use->named = true;
	return true;
}
