// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/stages.h"

#include "replay/modules.h"
#include "replay/tasks.h"

#define MODULE_ROW(name) &name##_module,
static const struct replay_module *const modules[] = { REPLAY_MODULES(MODULE_ROW) };

struct event_types stages_basic_events(void)
{
	struct event_types types = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(modules); i++)
		for (enum event_type type = 0; modules[i]->always && type < EVENT_TYPE_COUNT;
		     type++)
			types.has[type] |= modules[i]->on[type] != NULL;
	return types;
}

static bool module_is_needed(const struct replay *replay, const struct replay_module *module)
{
	for (size_t id = 0; id < KIND_COUNT; id++)
		if (module->kinds[id] && replay->uses[id])
			return true;
	return module->always || field_sets_meet(module->fields, replay->fields) ||
	       (module->is_asked_for && module->is_asked_for(replay->request));
}

static void needs_add(struct replay *replay, const struct replay_module *module)
{
	for (size_t id = 0; id < KIND_COUNT; id++)
		if (builtin_kinds[id].properties & module->observes)
			replay->uses[id] |= USE_MADE | USE_OBSERVED;
	replay->fields = field_set_union(replay->fields, module->observes_fields);
}

/* What one module observes can call for another. */
static void needs_settle(struct replay *replay, bool needed[ARRAY_SIZE(modules)])
{
	replay->fields = replay->request->fields;
	kinds_each(&replay->request->kinds, kind)
		replay_set_recorded(replay, kind, !kind->schema);
	for (bool grew = true; TAKE_LEAVING(grew, false);)
		for (size_t i = 0; i < ARRAY_SIZE(modules); i++)
			if (!needed[i] && module_is_needed(replay, modules[i])) {
				needs_add(replay, modules[i]);
				needed[i] = grew = true;
			}
}

bool stages_can_resume(const struct replay_request *request)
{
	struct replay replay = { .request = request };
	bool needed[ARRAY_SIZE(modules)] = { 0 };

	needs_settle(&replay, needed);
	for (size_t i = 0; i < ARRAY_SIZE(modules); i++)
		if (needed[i] && !modules[i]->resumes)
			return false;
	return true;
}

void replay_set_recorded(struct replay *replay, const struct kind_info *kind, bool recorded)
{
	u8 *use = &replay->uses[kind->id];

	if (kinds_have(&replay->request->kinds, kind))
		*use = (*use & USE_OBSERVED) | USE_MADE | (recorded ? USE_DELIVERED : 0);
}

static void stage_add(struct replay *replay, const struct replay_module *module)
{
	struct stage *stage = xcalloc(1, MAX(module->state_bytes, sizeof(*stage)));

	*stage = (struct stage){ replay, module, replay->task_bytes };
	replay->task_bytes += (module->task_bytes + 7) & ~(size_t)7;
	vec_push(&replay->stages, stage);
	for (enum event_type type = 0; type < EVENT_TYPE_COUNT; type++) {
		if (module->on[type])
			vec_push(&replay->hooks[type], (struct hook){ module->on[type], stage });
		if (module->on_any)
			vec_push(&replay->hooks[type], (struct hook){ module->on_any, stage });
	}
}

void stages_start(struct replay *replay)
{
	bool needed[ARRAY_SIZE(modules)] = { 0 };

	needs_settle(replay, needed);
	/* A task is described before any module hears of it, and is forgotten after. */
	vec_push(&replay->hooks[EVENT_task], (struct hook){ tasks_describe, replay });
	vec_push(&replay->hooks[EVENT_title], (struct hook){ tasks_entitle, replay });
	for (size_t i = 0; i < ARRAY_SIZE(modules); i++)
		if (needed[i])
			stage_add(replay, modules[i]);
	vec_push(&replay->hooks[EVENT_task_end], (struct hook){ tasks_end, replay });
	vec_each(&replay->stages, stage)
		if ((*stage)->module->start)
			(*stage)->module->start(*stage);
}

void *replay_stage(const struct replay *replay, const struct replay_module *module)
{
	vec_each(&replay->stages, stage)
		if ((*stage)->module == module)
			return *stage;
	return NULL;
}

void stages_pause(struct replay *replay)
{
	vec_each(&replay->stages, stage)
		if ((*stage)->module->pause)
			(*stage)->module->pause(*stage);
}

void stages_cut(struct replay *replay, u64 at_ns)
{
	replay->now_ns = MAX(replay->now_ns, MIN(at_ns, replay->capture->to_ns));
	vec_each(&replay->stages, stage)
		if ((*stage)->module->cut_first)
			(*stage)->module->cut_first(*stage);
	tasks_cut(replay);
	vec_each(&replay->stages, stage)
		if ((*stage)->module->cut)
			(*stage)->module->cut(*stage);
}

void stages_finish(struct replay *replay)
{
	vec_each(&replay->stages, stage)
		if ((*stage)->module->finish)
			(*stage)->module->finish(*stage);
	tasks_release(replay);
	vec_each(&replay->stages, stage)
		free(*stage);
	vec_release(&replay->stages);
	for (enum event_type type = 0; type < EVENT_TYPE_COUNT; type++)
		vec_release(&replay->hooks[type]);
	vec_release(&replay->interruptions);
	vec_release(&replay->completions);
}
