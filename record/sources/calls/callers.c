// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/calls/callers.h"

#include "record/sources/calls/paths.h"
#include "record/sources/recording.h"
#include "symbols/kernel_roles.h"

/* Where more functions than this can have made a tail call, none is given a probe to find out. */
#define SUSPECTS_MAX 4
#define PROBE_SITE_END_BYTES 9

static const struct kernel_symbol unknown = { .name = FRAME_UNKNOWN };
static const struct kernel_symbol indirect = { .name = "[indirect call]" };

/* A function that was running, and where it is to go on. */
struct activation {
	const struct kernel_symbol *function;
	u64 return_address; /* 0 if it did not make a call, but was interrupted */
};

struct activations {
	VEC_MEMBERS(struct activation);
};

static const struct probe *probe_of(const struct callers *callers, u64 id)
{
	const struct probe *probe = callers->probes->by_id ? callers->probes->by_id[(u16)id] : NULL;

	return probe && probe->symbol ? probe : NULL;
}

/* Clones, parts and cold halves are one function. */
static bool is_same(const struct kernel_symbol *a, const struct kernel_symbol *b)
{
	size_t length = plain_length(a->name);

	return a->address == b->address ||
	       (length == plain_length(b->name) && !strncmp(a->name, b->name, length));
}

static void untimed_note(struct callers *callers, const struct kernel_symbol *symbol, u32 level)
{
	pthread_mutex_lock(&callers->lock);
	vec_push(&callers->untimed, (struct sighting){ symbol, level });
	pthread_mutex_unlock(&callers->lock);
}

/* The frames above the callee's, innermost first. False if they end before the caller is reached.
 */
static bool activations_find(const struct callers *callers, const struct event_path_walk *walk,
			     struct activations *out)
{
	const struct kallsyms *kallsyms = callers->probes->catalog->kallsyms;
	const struct probe *caller = probe_of(callers, walk->caller);
	const struct probe *outer = probe_of(callers, walk->outer);
	const struct kernel_symbol *inner = probe_of(callers, walk->function)->symbol;

	for (u32 i = 1; walk->stack && i < walk->stack->count; i++) {
		const struct frame *frame = walk->stack->frames[i];
		const struct kernel_symbol *function = frame_symbol(kallsyms, frame) ?: &unknown;
		u64 address = frame_address(kallsyms, frame) + 1;
		bool is_caller = is_same(function, caller->symbol);

		/* Then the caller has left by a tail call. */
		if (!is_caller &&
		    ((u32)address == walk->end || (outer && is_same(function, outer->symbol))))
			return true;
		vec_push(out, (struct activation){ function,
						   kernel_function_is(inner->name, KERNEL_ENTRY)
							   ? 0
							   : address });
		if (is_caller)
			return true;
		inner = function;
	}
	return false;
}

static bool has_probe(const struct callers *callers, const struct kernel_symbol *symbol)
{
	return map_get(&callers->probed, symbol->address) ||
	       (callers->wide && !catalog_refusal(callers->probes->catalog, symbol));
}

/* What an indirect call went to first, if that was not @reached. */
static const struct kernel_symbol *indirect_target(struct callers *callers,
						   const struct kernel_symbol *reached, u32 level)
{
	AUTO_VEC struct symbol_list suspects = { 0 };
	bool straight = true;
	const struct symbol_list *jumpers =
		callers->indexes && !callers->wide
			? tail_calls_into(&callers->tail_calls, reached, &straight)
			: NULL;

	for (size_t i = 0; jumpers && i < jumpers->count; i++)
		if (!has_probe(callers, jumpers->items[i]) && !is_same(jumpers->items[i], reached))
			vec_push(&suspects, jumpers->items[i]);
	if (suspects.count <= !straight)
		return suspects.count ? suspects.items[0] : NULL;
	for (size_t i = 0; suspects.count <= SUSPECTS_MAX && i < suspects.count; i++)
		untimed_note(callers, suspects.items[i], level);
	return &indirect;
}

/* The function that @frame called, and that led to @next. */
static const struct kernel_symbol *call_target(struct callers *callers,
					       const struct activation *frame,
					       const struct kernel_symbol *next, u32 level)
{
	const struct catalog *catalog = callers->probes->catalog;

	if (!frame->return_address || !frame->function->address || !next->address)
		return next;
	const struct kernel_symbol *target =
		catalog_entered(catalog, kernel_text_called(&catalog->text, frame->return_address));

	/* Its own fentry trampoline has run it, and it has left by a tail call. */
	if (!target && frame->return_address - frame->function->address <= PROBE_SITE_END_BYTES)
		return frame->function;
	if (target && !strstr(target->name, "_thunk") && !strstr(target->name, "__SCT__"))
		return target;
	return indirect_target(callers, next, level) ?: next;
}

/* Appends @entered and the functions after it that jumped on towards @reached. */
static void jumps_add(const struct callers *callers, const struct kernel_symbol *entered,
		      const struct kernel_symbol *reached, struct symbol_list *path)
{
	AUTO_VEC struct symbol_list chain = { 0 };

	vec_push(path, entered);
	if (entered->address && reached->address && entered->address != reached->address)
		tail_calls_between(&callers->tail_calls, entered, reached, &chain);
	/* One with a probe would have been seen, so the way was another. */
	vec_each(&chain, function)
		if (has_probe(callers, *function))
			return;
	vec_each(&chain, function)
		vec_push(path, *function);
}

/* From the caller to the callee, with both, and some functions twice. */
static void path_trace(struct callers *callers, const struct event_path_walk *walk,
		       struct symbol_list *path)
{
	const struct probe *caller = probe_of(callers, walk->caller);
	const struct kernel_symbol *callee = probe_of(callers, walk->function)->symbol;
	AUTO_VEC struct activations frames = { 0 };
	const struct kernel_symbol *entered = caller->symbol;

	if (!activations_find(callers, walk, &frames)) {
		vec_push(path, entered);
		entered = &unknown;
		frames.count = 0;
	}
	for (size_t i = frames.count; i--;) {
		const struct activation *frame = &frames.items[i];
		const struct kernel_symbol *next = i ? frame[-1].function : callee;

		jumps_add(callers, entered, frame->function, path);
		vec_push(path, frame->function);
		entered = call_target(callers, frame, next, caller->level + 1);
	}
	jumps_add(callers, entered, callee, path);
	vec_push(path, callee);
}

static struct frame *frame_make(struct names *pool, const struct kernel_symbol *symbol)
{
	AUTO_NAME struct text *module = text_from(pool, symbol->module ?: "vmlinux");
	AUTO_NAME struct text *name = text_intern(pool, symbol->name, plain_length(symbol->name));
	AUTO_NAME struct object *object =
		object_intern(pool, symbol->module ? OBJECT_MODULE : OBJECT_KERNEL, module, NULL);

	return frame_intern(pool, object, 0, name);
}

static void path_write(struct callers *callers, struct pipeline *pipeline,
		       const struct event_path_walk *walk)
{
	struct names *pool = pipeline_names(pipeline);
	AUTO_VEC struct symbol_list path = { 0 };
	AUTO_VEC VEC(struct frame *) frames = { 0 };
	u32 level = probe_of(callers, walk->caller)->level;
	size_t first = 1;

	path_trace(callers, walk, &path);
	while (first < path.count && is_same(path.items[first], path.items[0]))
		first++;
	for (size_t i = path.count - 1; i-- > first;) {
		if (is_same(path.items[i], path.items[i + 1]))
			continue;
		vec_push(&frames, frame_make(pool, path.items[i]));
		if (path.items[i]->address)
			untimed_note(callers, path.items[i], level + 1);
	}
	if (!frames.count && !walk->tail)
		return;
	AUTO_NAME struct stack *stack =
		frames.count ? stack_intern(pool, frames.items, (u32)frames.count, 0) : NULL;

	pipeline_emit(pipeline, MAKE_EVENT(call_path, walk->head.time_ns, CPU_NONE, 0,
					   .id = walk->path, .stack = stack, .tail = walk->tail));
	vec_each(&frames, frame)
		name_drop(*frame);
}

/* A wide probe is defined when it is first called, which is always by a new path. */
static void wide_probe_define(struct callers *callers, struct pipeline *pipeline,
			      const struct probe *probe, u64 time_ns)
{
	struct names *pool = pipeline_names(pipeline);
	AUTO_NAME struct text *name = text_from(pool, probe->name);
	AUTO_NAME struct text *object = text_from(pool, probe->symbol->module);

	map_add(&callers->probed, probe->symbol->address, (void *)probe);
	pipeline_emit(pipeline, MAKE_EVENT(function, time_ns, CPU_NONE, 0, .id = probe->id,
					   .live = true, .backend = BACKEND_MULTI,
					   .return_type = probe->signature.returns, .name = name,
					   .object = object, .lookup_steps = probe->lookup_steps));
}

static bool walk_observe(void *context, struct pipeline *pipeline, struct event *event)
{
	const struct event_path_walk *walk = EVENT_AS(path_walk, event);
	struct callers *callers = context;
	const struct probe *callee = probe_of(callers, walk->function);

	if (!callee || !probe_of(callers, walk->caller))
		return false;
	if (callers->wide && callee->is_wide && !map_get(&callers->probed, callee->symbol->address))
		wide_probe_define(callers, pipeline, callee, event->time_ns);
	path_write(callers, pipeline, walk);
	pipeline_emit(pipeline, MAKE_EVENT(probe_cost, event->time_ns, event->cpu, event->task,
					   .context = walk->context, .cost_ns = walk->cost_ns));
	return false;
}

static bool function_observe(void *context, struct pipeline *pipeline UNUSED, struct event *event)
{
	struct callers *callers = context;
	const struct probe *probe = probe_of(callers, EVENT_AS(function, event)->id);

	if (probe)
		map_remove(&callers->probed, probe->symbol->address, NULL);
	if (probe && EVENT_AS(function, event)->live)
		map_add(&callers->probed, probe->symbol->address, (void *)probe);
	return true;
}

static bool probing_observe(void *context, struct pipeline *pipeline UNUSED, struct event *event)
{
	((struct callers *)context)->wide = EVENT_AS(probing, event)->wide;
	return true;
}

void callers_observe(struct callers *callers, const struct probes *probes,
		     struct recording *recording, bool indexes)
{
	*callers = (struct callers){ probes, { probes->catalog }, indexes };
	pthread_mutex_init(&callers->lock, NULL);
	recording_observe(recording, (struct observer){ EVENT_path_walk, walk_observe, callers });
	recording_observe(recording,
			  (struct observer){ EVENT_function, function_observe, callers });
	recording_observe(recording, (struct observer){ EVENT_probing, probing_observe, callers });
}

void callers_release(struct callers *callers)
{
	tail_calls_release(&callers->tail_calls);
	map_release(&callers->probed);
	vec_release(&callers->untimed);
}

struct sightings callers_take(struct callers *callers)
{
	pthread_mutex_lock(&callers->lock);
	struct sightings taken = TAKE_LEAVING(callers->untimed, (struct sightings){ 0 });

	pthread_mutex_unlock(&callers->lock);
	return taken;
}
