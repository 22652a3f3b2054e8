// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/naming.h"

#include <assert.h>

#include "format/event_types.h"
#include "record/naming/lock_names.h"
#include "record/naming/values.h"

void naming_init(struct naming *naming, struct names *names, struct userstacks *userstacks,
		 const struct kallsyms *kallsyms)
{
	naming->names = names;
	naming->userstacks = userstacks;
	naming->kernel = kernel_frames_new(names, kallsyms, userstacks);
}

void naming_release(struct naming *naming)
{
	kernel_frames_free(TAKE(naming->kernel));
	vec_release(&naming->scratch);
	map_release(&naming->waiters);
}

static void path_join(const char *components, size_t size_bytes, struct buffer *out)
{
	if (!size_bytes)
		buffer_add_byte(out, '/');
	while (size_bytes--) {
		const char *before = memrchr(components, 0, size_bytes);
		size_t start = before ? (size_t)(before - components) + 1 : 0;

		buffer_add_byte(out, '/');
		buffer_add(out, components + start, size_bytes - start);
		size_bytes = start;
	}
}

struct text *naming_text(struct naming *naming, const char *bytes, size_t size_bytes, u8 form)
{
	struct buffer *text = &naming->scratch;
	const char *mark = form & WIRE_CUT ? WIRE_CUT_MARK : "";

	text->count = 0;
	form &= ~WIRE_CUT;
	if (form == WIRE_PATH) {
		buffer_add_string(text, mark);
		path_join(bytes, size_bytes, text);
	} else {
		wire_value_add(text, form, bytes, size_bytes);
		buffer_add_string(text, mark);
	}
	return text_intern(naming->names, buffer_string(text), text->count);
}

static struct stack *stack_name(struct naming *naming, const struct wire_stack *wire,
				size_t size_bytes, u64 time_ns)
{
	struct frame *frames[STACK_MAX_FRAMES];
	u32 flags = (wire->flags & WIRE_STACK_USER_CUT ? STACK_USER_CUT : 0) |
		    (wire->flags & WIRE_STACK_GUEST ? STACK_GUEST : 0);
	u32 kernel_count = kernel_frames_resolve(naming->kernel, wire, time_ns, frames, &flags);
	u32 count = kernel_count;

	if (wire->user_count) {
		const void *rest = wire->addresses + wire->kernel_count + wire->user_count;
		struct user_stack user = {
			.pid = wire->pid,
			.tid = wire->tid,
			.time_ns = time_ns,
			.addresses = wire->addresses + wire->kernel_count,
			.count = wire->user_count,
			.copy = wire->flags & WIRE_STACK_WITH_COPY ? rest : NULL,
			.copy_bytes =
				size_bytes - (size_t)((const char *)rest - (const char *)wire),
			.sleep = wire->flags & WIRE_STACK_WITH_SLEEP ? rest : NULL,
			.is_sample = wire->flags & WIRE_STACK_SAMPLED,
			.hurry = naming->is_behind(naming->context, time_ns),
		};

		count += userstacks_resolve(naming->userstacks, &user, frames + count,
					    STACK_MAX_FRAMES - count, &flags);
	}
	struct stack *stack = count ? stack_intern(naming->names, frames, count, flags) : NULL;

	for (u32 i = kernel_count; i < count; i++)
		name_drop(frames[i]);
	return stack;
}

void naming_apply(struct naming *naming, struct event *event, size_t size_bytes)
{
	const struct event_info *info = &event_infos[event->type];

	for (u32 left = info->text_columns | info->stack_columns; left; left &= left - 1) {
		union cell *cell = &event_cells(event)[__builtin_ctz(left)];
		u64 field = cell->number;

		if (!field)
			continue;
		if (WIRE_IS_ADDRESS(field)) {
			cell->name = kernel_frames_symbol(naming->kernel, field);
			continue;
		}
		const void *bytes = (const char *)event + WIRE_OFFSET(field);

		assert((size_t)WIRE_OFFSET(field) + WIRE_SIZE(field) <= size_bytes);
		if (WIRE_FORM(field) == WIRE_STACK)
			cell->name = stack_name(naming, bytes, WIRE_SIZE(field), event->time_ns);
		else if (WIRE_FORM(field) == WIRE_LOCK)
			cell->name = lock_name(naming, bytes, event->time_ns);
		else
			cell->name = naming_text(naming, bytes, WIRE_SIZE(field), WIRE_FORM(field));
	}
}

void naming_advance(struct naming *naming, u64 watermark_ns)
{
	kernel_frames_advance(naming->kernel);
	userstacks_advance(naming->userstacks, watermark_ns);
}

char *naming_next_warning(struct naming *naming)
{
	return kernel_frames_next_warning(naming->kernel)
		       ?: userstacks_next_warning(naming->userstacks);
}
