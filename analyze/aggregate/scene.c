// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/scene.h"

#define MARGIN_PART 10
/* The finest step that is drawn is this part of the scene. */
#define FINEST_PART 300
#define WAKEUPS_MAX 60
#define CANDIDATES_MAX 256

static void path_note(void *context, const struct path *path)
{
	struct scene *scene = context;

	for (const struct hop *hop = path->hops; hop < path->hops + path->count; hop++) {
		size_t row = 0;

		while (row < scene->threads.count && scene->threads.items[row].key != hop->task)
			row++;
		if (!hop->task || row == CANDIDATES_MAX)
			continue;
		if (row == scene->threads.count)
			vec_push(&scene->threads, (struct scene_thread){ hop->task, hop->key.who });
		scene->threads.items[row].weight_ns += path->duration_ns;
	}
}

static int thread_order(const void *left, const void *right)
{
	const struct scene_thread *a = left, *b = right;

	return COMPARE(b->weight_ns, a->weight_ns) ?: COMPARE(a->key, b->key);
}

static void bar_add(struct scene *scene, struct scene_thread *thread, struct scene_bar bar)
{
	const u64 finest_ns = range_ns(scene->range) / FINEST_PART;
	struct scene_bar *last = thread->bars.count ? &vec_last(&thread->bars) : NULL;

	bar.range.from_ns = MAX(bar.range.from_ns, scene->range.from_ns);
	bar.range.to_ns = MIN(bar.range.to_ns, scene->range.to_ns);
	if (!range_ns(bar.range))
		return;
	/* Of brief states, the one that passes each finest step stands for all, as in sampling. */
	if (finest_ns && bar.range.from_ns / finest_ns == bar.range.to_ns / finest_ns) {
		scene->is_coarse = true;
		return;
	}
	if (last && bar.range.from_ns - MIN(last->range.to_ns, bar.range.from_ns) <= finest_ns) {
		bar.range.from_ns = last->range.to_ns;
		if (last->type == bar.type && last->label == bar.label) {
			last->range.to_ns = bar.range.to_ns;
			return;
		}
	}
	name_hold(bar.label);
	vec_push(&thread->bars, bar);
}

static void wakeup_add(struct scene *scene, size_t row, const struct activity *wait, u64 time_ns)
{
	struct scene_wakeup wakeup = { time_ns, NO_WAKER_ROW, row, wait->waker };

	if (wait->type != ACTIVITY_BLOCKED || !wait->waker || time_ns > scene->range.to_ns)
		return;
	if (scene->wakeups.count == WAKEUPS_MAX ||
	    wait->end_ns - wait->start_ns < range_ns(scene->range) / FINEST_PART) {
		scene->is_coarse = true;
		return;
	}
	for (size_t other = 0; other < scene->threads.count; other++)
		if (scene->threads.items[other].key == wait->task)
			wakeup.waker_row = other;
	if (time_ns <= scene->episode.from_ns && wakeup.waker_row == NO_WAKER_ROW)
		return;
	name_hold(wakeup.waker);
	vec_push(&scene->wakeups, wakeup);
}

static void row_fill(struct scene *scene, const struct capture *capture, size_t row)
{
	struct scene_thread *thread = &scene->threads.items[row];
	const struct thread_history history = history_of_thread(capture, thread->key);
	const struct activities *states = &history.timeline->states;
	const u64 start_ns = capture->status.start_ns;

	for (size_t i = activities_after(states, start_ns + scene->range.from_ns);
	     i < states->count && states->items[i].start_ns < start_ns + scene->range.to_ns; i++) {
		const struct activity *state = &states->items[i];
		const struct time_range range = { MAX(state->start_ns, start_ns) - start_ns,
						  MAX(state->end_ns, start_ns) - start_ns };

		if (state->hidden)
			continue;
		bar_add(scene, thread,
			(struct scene_bar){ range, (enum activity_type)state->type,
					    state->type == ACTIVITY_RUNNING ? NULL
									    : state->label });
		wakeup_add(scene, row, state, range.to_ns);
	}
	if (history.running_since_ns != UINT64_MAX)
		bar_add(scene, thread,
			(struct scene_bar){ { MAX(history.running_since_ns, start_ns) - start_ns,
					      scene->episode.to_ns },
					    ACTIVITY_RUNNING });
}

/* Nothing is known yet of what comes after it. */
static void scene_frame(struct scene *scene, struct time_range episode)
{
	scene->episode = episode;
	scene->range = (struct time_range){ episode.from_ns - MIN(range_ns(episode) / MARGIN_PART,
								  episode.from_ns),
					    episode.to_ns };
}

void scene_take(struct scene *scene, const struct capture *capture, u32 task,
		struct time_range episode)
{
	const struct thread_history victim = history_of_thread(capture, task);
	const u64 start_ns = capture->status.start_ns;

	scene_release(scene);
	scene_frame(scene, episode);
	if (!victim.key)
		return;
	vec_push(&scene->threads, (struct scene_thread){ task, victim.who });
	thread_walk(capture, task,
		    (struct time_range){ start_ns + episode.from_ns, start_ns + episode.to_ns },
		    path_note, scene);
	qsort(scene->threads.items + 1, scene->threads.count - 1, sizeof(struct scene_thread),
	      thread_order);
	scene->is_coarse = scene->threads.count > SCENE_MAX_THREADS;
	scene->threads.count = MIN(scene->threads.count, SCENE_MAX_THREADS);
	for (size_t row = 0; row < scene->threads.count; row++) {
		identity_hold(scene->threads.items[row].who);
		row_fill(scene, capture, row);
	}
}

void scene_add_state(struct scene *scene, struct identity *who, struct scene_bar bar)
{
	if (!scene->threads.count)
		scene_frame(scene, bar.range);
	vec_each(&scene->threads, thread)
		if (thread->who == who)
			return;
	scene->is_coarse |= scene->threads.count == SCENE_MAX_THREADS;
	if (scene->threads.count == SCENE_MAX_THREADS)
		return;
	vec_push(&scene->threads, (struct scene_thread){ .who = identity_hold(who) });
	bar_add(scene, &vec_last(&scene->threads), bar);
}

void scene_release(struct scene *scene)
{
	vec_each(&scene->threads, thread) {
		identity_drop(thread->who);
		vec_each(&thread->bars, bar)
			name_drop(bar->label);
		vec_release(&thread->bars);
	}
	vec_each(&scene->wakeups, wakeup)
		name_drop(wakeup->waker);
	vec_release(&scene->threads);
	vec_release(&scene->wakeups);
	*scene = (struct scene){ 0 };
}
