// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/naming.h"

#include <assert.h>

#include "format/event_types.h"
#include "record/naming/lock_names.h"
#include "record/naming/values.h"
#include "record/naming/wire_stack.h"

void naming_init(struct naming *naming, struct names *names, struct userstacks *userstacks,
		 const struct kallsyms *kallsyms)
{
	naming->names = names;
	naming->userstacks = userstacks;
	naming->kernel = kernel_frames_new(names, kallsyms, userstacks);
	naming->known = known_names_new(userstacks);
}

void naming_release(struct naming *naming)
{
	known_names_free(TAKE(naming->known));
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

struct named {
	void *name;
	bool is_lasting; /* the same bytes give it again */
	const struct trail *trail;
};

static struct named stack_name(struct naming *naming, const struct wire_stack *wire,
			       size_t size_bytes, u64 time_ns)
{
	struct frame *frames[STACK_MAX_FRAMES];
	u32 flags = (wire->flags & WIRE_STACK_USER_CUT ? STACK_USER_CUT : 0) |
		    (wire->flags & WIRE_STACK_GUEST ? STACK_GUEST : 0);
	const u32 kernel_count =
		kernel_frames_resolve(naming->kernel, wire, time_ns, frames, &flags);
	struct user_stack user = wire_stack_user(wire, size_bytes, time_ns);

	if (wire->flags & WIRE_STACK_IN_INTERRUPT)
		known_names_teach_interrupt_entry(
			naming->known, kernel_frames_interrupt_entry(naming->kernel, wire));
	user.hurry = user.count && naming->is_behind(naming->context, time_ns);

	const struct user_frames found = userstacks_resolve(
		naming->userstacks, &user, frames + kernel_count, STACK_MAX_FRAMES - kernel_count);
	const u32 count = kernel_count + found.count;
	struct stack *stack = count ? stack_intern(naming->names, frames, count,
						   flags | (found.is_cut ? STACK_USER_CUT : 0))
				    : NULL;

	for (u32 i = kernel_count; i < count; i++)
		name_drop(frames[i]);
	return (struct named){ stack, found.is_lasting, found.trail };
}

/* Whether a futex is a lock depends on who has waited on it before. */
static struct named field_name(struct naming *naming, const struct event *event, u64 field)
{
	if (WIRE_IS_ADDRESS(field))
		return (struct named){ kernel_frames_symbol(naming->kernel, field), true };

	const void *bytes = (const char *)event + WIRE_OFFSET(field);

	if (WIRE_FORM(field) == WIRE_STACK)
		return stack_name(naming, bytes, WIRE_SIZE(field), event->time_ns);
	if (WIRE_FORM(field) == WIRE_LOCK)
		return (struct named){ lock_name(naming, bytes, event->time_ns), false };
	return (struct named){ naming_text(naming, bytes, WIRE_SIZE(field), WIRE_FORM(field)),
			       true };
}

void naming_apply(struct naming *naming, struct event *event, size_t size_bytes, u32 named_cells)
{
	const struct event_info *info = &event_infos[event->type];

	for (u32 left = info->text_columns | info->stack_columns; left; left &= left - 1) {
		union cell *cell = &event_cells(event)[__builtin_ctz(left)];
		const u64 field = cell->number;

		if (!field || named_cells & left & -left) {
			name_hold(cell->name);
			continue;
		}
		assert(WIRE_IS_ADDRESS(field) ||
		       (size_t)WIRE_OFFSET(field) + WIRE_SIZE(field) <= size_bytes);
		cell->name = name_hold(known_names_recall(naming->known, event, field));
		if (cell->name)
			continue;

		const struct named named = field_name(naming, event, field);
		struct name *name = named.name;

		/* Another reference shows that it has come before. */
		if (named.is_lasting && name && name->references > 1)
			known_names_teach(naming->known, event, field, name, named.trail);
		cell->name = name;
	}
}

void naming_expect(struct naming *naming, const struct event *event, u32 named_cells)
{
	for (u32 left = event_infos[event->type].stack_columns & ~named_cells; left;
	     left &= left - 1) {
		const u64 field = event_cells(event)[__builtin_ctz(left)].number;

		if (!field)
			continue;

		const struct user_stack user =
			wire_stack_user((const void *)((const char *)event + WIRE_OFFSET(field)),
					WIRE_SIZE(field), event->time_ns);

		userstacks_expect(naming->userstacks, &user);
	}
}

static struct text *wanted_text_name(void *naming, const char *bytes, size_t size_bytes, u8 form)
{
	return naming_text(naming, bytes, size_bytes, form);
}

void naming_teach_wanted(struct naming *naming)
{
	known_names_teach_wanted(naming->known, wanted_text_name, naming);
}

void naming_advance(struct naming *naming, u64 watermark_ns)
{
	if (!kernel_frames_advance(naming->kernel, known_names_advance(naming->known)))
		known_names_forget(naming->known);
	userstacks_advance(naming->userstacks, watermark_ns);
}

char *naming_next_warning(struct naming *naming)
{
	return kernel_frames_next_warning(naming->kernel)
		       ?: userstacks_next_warning(naming->userstacks);
}
