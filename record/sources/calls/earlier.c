// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/calls/earlier.h"

#include <fcntl.h>

#include "format/reader.h"
#include "symbols/kernel_roles.h"

struct earlier {
	struct names names;
	struct map roots; /* of texts, by address */
	struct map offered; /* the same */
	VEC(struct text *) functions; /* by id */
	struct map
		open_roots; /* by task: a u64, one more than the depth of its outermost open root */
	struct catalog *catalog;
	struct search *search;
};

static void offer(struct earlier *earlier, struct text *name, u64 level)
{
	AUTO_VEC struct symbol_list found = { 0 };

	if (!name || level > earlier->search->max_level ||
	    map_get(&earlier->offered, (uintptr_t)name) || pattern_is_glob(name->bytes))
		return;
	map_add(&earlier->offered, (uintptr_t)name, name_hold(name));
	catalog_match(earlier->catalog, name->bytes, &found);
	vec_each(&found, symbol)
		search_offer(earlier->search, *symbol, (u32)level);
}

static bool is_root(struct earlier *earlier, const struct text *name)
{
	AUTO_NAME struct text *plain =
		name ? text_intern(&earlier->names, name->bytes, plain_length(name->bytes)) : NULL;

	return map_get(&earlier->roots, (uintptr_t)plain) != NULL;
}

static void stack_learn(struct earlier *earlier, const struct stack *stack)
{
	u64 level = 0;

	for (u32 i = stack ? stack->count : 0; i--;) {
		struct text *name = stack->frames[i]->symbol;

		if (!name || !object_in_kernel(stack->frames[i]->object))
			continue;
		if (kernel_function_is(name->bytes, KERNEL_ENTRY))
			level = 0;
		if (level)
			offer(earlier, name, level++);
		if (is_root(earlier, name))
			level = 1;
	}
}

static void call_learn(struct earlier *earlier, const struct event_call_enter *call)
{
	struct text *name = call->function < earlier->functions.count
				    ? earlier->functions.items[call->function]
				    : NULL;
	u64 key = (u64)call->head.task << 2 | CALL_CONTEXT(call->level),
	    depth = CALL_DEPTH(call->level);
	u64 *root = map_get(&earlier->open_roots, key);

	if (root && depth >= *root) {
		offer(earlier, name, depth + 1 - *root);
		return;
	}
	free(map_remove(&earlier->open_roots, key, NULL));
	if (map_get(&earlier->roots, (uintptr_t)name))
		map_add(&earlier->open_roots, key, xmemdup(&(u64){ depth + 1 }, sizeof(u64)));
}

static void event_learn(struct earlier *earlier, const struct event *event)
{
	if (event->type == EVENT_sample) {
		stack_learn(earlier, EVENT_AS(sample, event)->stack);
	} else if (event->type == EVENT_call_path) {
		const struct stack *between = EVENT_AS(call_path, event)->stack;

		for (u32 i = 0; between && i < between->count; i++)
			offer(earlier, between->frames[i]->symbol, 1);
	} else if (event->type == EVENT_call_enter || event->type == EVENT_root_enter) {
		call_learn(earlier, EVENT_AS(call_enter, event));
	} else if (event->type == EVENT_function &&
		   EVENT_AS(function, event)->id <= FUNCTION_MAX_ID) {
		const struct event_function *function = EVENT_AS(function, event);

		vec_extend(&earlier->functions, function->id + 1);
		name_assign(&earlier->functions.items[function->id], function->name);
	}
}

static void texts_release(struct map *texts)
{
	map_each(texts, slot)
		name_drop(slot->value);
	map_release(texts);
}

static void earlier_release(struct earlier *earlier)
{
	vec_each(&earlier->functions, name)
		name_drop(*name);
	vec_release(&earlier->functions);
	texts_release(&earlier->roots);
	texts_release(&earlier->offered);
	map_release_values(&earlier->open_roots);
	names_release(&earlier->names);
}

bool earlier_read(const char *path, const struct probe_list *roots, struct catalog *catalog,
		  struct search *search, struct error *err)
{
	AUTO(earlier_release) struct earlier earlier = { .catalog = catalog, .search = search };
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct batch batch = { 0 };

	if (fd < 0)
		return fail_errno(err, "--from: cannot open %s", path);
	vec_each(roots, root) {
		struct text *name = text_from(&earlier.names, (*root)->name);

		map_add(&earlier.roots, (uintptr_t)name, name);
	}
	struct reader *reader =
		reader_open(fd, &(struct reader_options){ .names = &earlier.names }, err);
	bool read = reader != NULL;

	while (read && batch.type != BATCH_END && (read = reader_next(reader, &batch, err)))
		for (size_t i = 0; i < batch.count; i++)
			event_learn(&earlier, batch.events[i]);
	reader_free(reader);
	if (!read)
		error_prepend(err, "--from: %s: ", path);
	return read;
}
