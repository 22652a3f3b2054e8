// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/calls/paths.h"

#include "record/sources/recording.h"
#include "symbols/kernel_roles.h"

/* Beyond this, further samples would only repeat what is known. */
#define WAITING_MAX_FUNCTIONS 200000

u64 frame_address(const struct kallsyms *kallsyms, const struct frame *frame)
{
	const struct object *object = frame->object;
	const struct kernel_module *module =
		object->kind == OBJECT_MODULE ? kallsyms_module(kallsyms, object->path->bytes)
					      : NULL;

	if (!frame->symbol || (object->kind != OBJECT_KERNEL && !module))
		return 0;
	return (module ? module->base : kallsyms->text_start) + frame->offset;
}

const struct kernel_symbol *frame_symbol(const struct kallsyms *kallsyms, const struct frame *frame)
{
	u64 address = frame_address(kallsyms, frame);
	const struct kernel_symbol *symbol = address ? kallsyms_at(kallsyms, address) : NULL;

	/* A module may have been loaded again, elsewhere, since these symbols were read. */
	return symbol && !strcmp(symbol->name, frame->symbol->bytes) ? symbol : NULL;
}

static void path_end(struct symbol_list *list)
{
	if (list->count && vec_last(list))
		vec_push(list, NULL);
}

static bool sample_observe(void *context, struct pipeline *pipeline UNUSED, struct event *event)
{
	const struct stack *stack = EVENT_AS(sample, event)->stack;
	struct paths *paths = context;

	if (!stack || !stack->count || !object_in_kernel(stack->frames[0]->object))
		return true;
	const struct kallsyms *kallsyms = recording_kallsyms(paths->recording);

	pthread_mutex_lock(&paths->lock);
	for (u32 i = stack->count; i-- && paths->waiting.count < WAITING_MAX_FUNCTIONS;) {
		const struct kernel_symbol *symbol = frame_symbol(kallsyms, stack->frames[i]);

		if (symbol && kernel_function_is(symbol->name, KERNEL_ENTRY))
			path_end(&paths->waiting);
		if (symbol && symbol_is_function(symbol))
			vec_push(&paths->waiting, symbol);
	}
	path_end(&paths->waiting);
	pthread_mutex_unlock(&paths->lock);
	return true;
}

void paths_init(struct paths *paths, struct recording *recording)
{
	paths->recording = recording;
	pthread_mutex_init(&paths->lock, NULL);
	recording_observe(recording, (struct observer){ EVENT_sample, sample_observe, paths });
}

void paths_release(struct paths *paths)
{
	vec_release(&paths->waiting);
}

struct symbol_list paths_take(struct paths *paths)
{
	pthread_mutex_lock(&paths->lock);
	struct symbol_list taken = TAKE_LEAVING(paths->waiting, (struct symbol_list){ 0 });

	pthread_mutex_unlock(&paths->lock);
	return taken;
}

size_t path_length(const struct kernel_symbol *const *path)
{
	size_t length = 0;

	while (path[length])
		length++;
	return length;
}
