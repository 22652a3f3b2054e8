// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/calls/uprobes/goroutines.h"

#include "record/sources/recording.h"

struct tree {
	u64 key, process;
	VEC(struct event_goroutine_enter) open;
};

static void tree_free(struct goroutines *goroutines, struct tree *tree)
{
	map_remove(&goroutines->trees, tree->key, tree);
	vec_release(&tree->open);
	free(tree);
}

static bool enter_observe(void *context, struct pipeline *pipeline UNUSED, struct event *event)
{
	struct goroutines *goroutines = context;
	const struct event_goroutine_enter *enter = EVENT_AS(goroutine_enter, event);
	struct tree *tree = map_get(&goroutines->trees, enter->goroutine);

	if (!tree) {
		tree = xmemdup(&(struct tree){ enter->goroutine, enter->process }, sizeof(*tree));
		map_add(&goroutines->trees, tree->key, tree);
	}
	vec_push(&tree->open, *enter);
	return true;
}

static bool exit_observe(void *context, struct pipeline *pipeline UNUSED, struct event *event)
{
	struct goroutines *goroutines = context;
	const struct event_goroutine_exit *exit = EVENT_AS(goroutine_exit, event);
	struct tree *tree = map_get(&goroutines->trees, exit->goroutine);

	while (tree && tree->open.count && vec_last(&tree->open).level >= exit->level)
		tree->open.count--;
	if (tree && !tree->open.count)
		tree_free(goroutines, tree);
	return true;
}

static bool program_observe(void *context, struct pipeline *pipeline, struct event *event)
{
	struct goroutines *goroutines = context;
	u64 process = event->type == EVENT_exec ? EVENT_AS(exec, event)->process
						: EVENT_AS(process_exit, event)->process;
	AUTO_VEC VEC(struct tree *) ended = { 0 };

	map_each(&goroutines->trees, slot)
		if (((struct tree *)slot->value)->process == process)
			vec_push(&ended, slot->value);
	vec_each(&ended, tree) {
		for (size_t i = (*tree)->open.count; i--;) {
			const struct event_goroutine_enter *call = &(*tree)->open.items[i];

			pipeline_emit(pipeline,
				      MAKE_EVENT(goroutine_exit, event->time_ns, event->cpu,
						 event->task, .goroutine = call->goroutine,
						 .level = call->level, .function = call->function,
						 .ending = ENDING_KILLED));
		}
		tree_free(goroutines, *tree);
	}
	return true;
}

void goroutines_observe(struct goroutines *goroutines, struct recording *recording)
{
	recording_observe(recording,
			  (struct observer){ EVENT_goroutine_enter, enter_observe, goroutines });
	recording_observe(recording,
			  (struct observer){ EVENT_goroutine_exit, exit_observe, goroutines });
	recording_observe(recording, (struct observer){ EVENT_exec, program_observe, goroutines });
	recording_observe(recording,
			  (struct observer){ EVENT_process_exit, program_observe, goroutines });
}

void goroutines_release(struct goroutines *goroutines)
{
	map_each(&goroutines->trees, slot)
		vec_release(&((struct tree *)slot->value)->open);
	map_release_values(&goroutines->trees);
}
