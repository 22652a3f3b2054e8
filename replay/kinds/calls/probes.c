// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/kinds/calls/probes.h"

#include "base/errno_names.h"
#include "base/units.h"
#include "symbols/demangle.h"

/* No probe takes this long; a larger figure would only overflow the sums. */
#define MAX_COST_NS NS_PER_S
#define PATH_MAX_ID 0x1ffff
#define PATH_MAX_FUNCTIONS 64

static void probe_stop(struct probes *probes, struct probe *probe, u64 now_ns)
{
	if (!probe->live)
		return;

	struct liveness *liveness = &probes->by_function.items[probe->function->index];
	u64 since_ns = MAX(liveness->since_ns, probes->replay->capture->from_ns);

	probe->live = false;
	if (!--liveness->live_probes)
		probe->function->live_ns += now_ns - MIN(since_ns, now_ns);
}

void probes_finish(struct probes *probes)
{
	vec_each(&probes->by_id, probe)
		probe_stop(probes, probe, probes->replay->capture->to_ns);
	vec_release(&probes->paths);
	vec_release(&probes->by_id);
	vec_release(&probes->by_function);
}

static struct function *function_of(struct probes *probes, struct text *symbol, struct text *object)
{
	struct replay_tables *tables = probes->replay->tables;
	struct names *pool = &tables->vocabulary.pool;
	AUTO_FREE char *readable =
		symbol && symbol->bytes[0] == '_' ? demangle(symbol->bytes) : NULL;
	AUTO_NAME struct text *name =
		symbol && !readable ? name_hold(symbol) : text_from(pool, readable ?: LOST_NAME);
	struct function *function = functions_intern(&tables->functions, name, object);

	vec_extend(&probes->by_function, function->index + 1U);
	return function;
}

static struct probe *probe_slot(struct probes *probes, u64 id)
{
	/* Ids that cannot be share one slot. */
	id = MIN(id, FUNCTION_MAX_ID + 1U);
	vec_extend(&probes->by_id, id + 1);
	return &probes->by_id.items[id];
}

const struct probe *probes_invent(struct probes *probes, u64 id)
{
	struct probe *probe = probe_slot(probes, id);

	if (!probe->function)
		*probe =
			(struct probe){ function_of(probes, NULL, NULL), .backend = BACKEND_COUNT };
	return probe;
}

void probes_define(struct probes *probes, const struct event_function *event)
{
	struct probe *probe = probe_slot(probes, event->id);
	u64 now_ns = event->head.time_ns;

	if (now_ns < probe->changed_ns)
		return;

	struct function *function = function_of(probes, event->name, event->object);
	struct liveness *liveness = &probes->by_function.items[function->index];

	function_add_alias(&probes->replay->tables->functions, function, event->alias);
	if (event->note)
		name_assign(&function->note, event->note);
	function->ever_live |= event->live != 0;
	function->flags |= event->flags;
	if (probe->function != function || probe->live != (event->live != 0)) {
		probe_stop(probes, probe, now_ns);
		if (event->live && !liveness->live_probes++)
			liveness->since_ns =
				probes->wide ? MIN(probes->wide_since_ns, now_ns) : now_ns;
		probes->changed_ns = MAX(probes->changed_ns, now_ns);
		probes->current = NULL;
	}
	*probe = (struct probe){ function,
				 now_ns,
				 event->live,
				 (u8)MIN(event->backend, BACKEND_COUNT),
				 (u8)MIN(event->return_type, UINT8_MAX),
				 (u16)MIN(event->lookup_steps, UINT16_MAX) };
}

void probes_calibrate(struct probes *probes, const struct event_calibration *event)
{
	if (event->backend < BACKEND_COUNT)
		probes->costs[event->backend] = (struct probe_cost){
			true,
			MIN(event->inside_ns, MAX_COST_NS),
			MIN(event->outside_ns, MAX_COST_NS),
			MIN(event->noise_ns, MAX_COST_NS),
			MIN(event->tail_ns, MIN(event->outside_ns, MAX_COST_NS)),
		};
}

/* Takes over @path. */
static void path_set(struct probes *probes, u64 id, struct call_path *path)
{
	vec_extend(&probes->paths, id + 1);
	probes->paths.items[id].via = call_path_intern(&probes->replay->tables->functions, path);
}

void probes_define_path(struct probes *probes, const struct event_call_path *event)
{
	if (event->id <= PATH_UNKNOWN || event->id > PATH_MAX_ID)
		return;
	vec_extend(&probes->paths, event->id + 1);

	struct approach *approach = &probes->paths.items[event->id];

	*approach = (struct approach){ approach->via, event->tail };
	if (!event->stack || !event->stack->count)
		return;
	size_t count = MIN(event->stack->count, PATH_MAX_FUNCTIONS);
	struct call_path *path = call_path_new(count);

	for (size_t i = 0; i < count; i++) {
		const struct frame *frame = event->stack->frames[count - 1 - i];
		struct function *function = function_of(
			probes, frame->symbol,
			frame->object->kind == OBJECT_MODULE ? frame->object->path : NULL);

		function->on_a_path = true;
		approach->in_scheduler |= text_equals(function->name, "__schedule");
		approach->unknown |= text_equals(function->name, FRAME_UNKNOWN);
		path->functions[i] = function;
	}
	path_set(probes, event->id, path);
}

const struct call_path *probes_unknown_path(struct probes *probes)
{
	AUTO_NAME struct text *name =
		text_from(&probes->replay->tables->vocabulary.pool, FRAME_UNKNOWN);
	struct call_path *path = call_path_new(1);

	path->functions[0] = function_of(probes, name, NULL);
	path_set(probes, PATH_UNKNOWN, path);
	return probes->paths.items[PATH_UNKNOWN].via;
}

void probes_follow_stage(struct probes *probes, const struct event_probing *event)
{
	u64 now_ns = event->head.time_ns;

	if (now_ns < probes->probing_ns)
		return;
	probes->probing_ns = now_ns;
	if (event->wide && !probes->wide)
		probes->wide_since_ns = now_ns;
	if (probes->changing || !event->wide)
		probes->settled_since_ns = now_ns;
	probes->wide = event->wide;
	probes->changing = event->changing;
	probes->rough = event->rough;
	probes->step_ps = (u32)MIN(event->step_ps, MAX_COST_NS);
	probes->current = NULL;
}

static const struct live_set *live_set_since(const struct probes *probes, u64 start_ns)
{
	struct functions *functions = &probes->replay->tables->functions;
	struct live_set *set = live_set_new(probes->by_function.count,
					    probes->wide && probes->wide_since_ns <= start_ns);

	for (size_t i = 0; i < probes->by_function.count; i++)
		if (probes_live_since(probes, functions->all.items[i], start_ns))
			live_set_add(set, i);
	return live_set_intern(functions, set);
}

const struct live_set *probes_live_set(struct probes *probes, u64 start_ns)
{
	if (start_ns < probes->changed_ns)
		return live_set_since(probes, start_ns);
	if (!probes->current)
		probes->current = live_set_since(probes, start_ns);
	return probes->current;
}

struct value return_value(enum return_type type, s64 ret)
{
	bool is_error = ret < 0 && ret >= -ERRNO_MAX;

	switch (type) {
	case RETURN_VOID:
		return NO_VALUE;
	case RETURN_SIGNED:
		return value_of(FORM_RESULT, (u64)ret);
	case RETURN_BOOL:
		return value_of(FORM_BOOL, ret != 0);
	case RETURN_UNSIGNED:
		/* The kernel returns errors through `unsigned long` too, as from mmap. */
		return value_of(is_error ? FORM_RESULT : ret < 0 ? FORM_HEX : FORM_INT, (u64)ret);
	case RETURN_POINTER:
		return value_of(is_error ? FORM_RESULT : FORM_HEX, (u64)ret);
	default:
		return value_of(is_error || (u64)ret <= UINT32_MAX ? FORM_RESULT : FORM_HEX,
				(u64)ret);
	}
}
