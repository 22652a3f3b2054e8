// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/cut/redact.h"

#include "base/buffer.h"
#include "base/errno_names.h"

#define REDACTED "[redacted]"
#define ADDRESS_MIN_DIGITS 6

static bool word_is_private(const char *word)
{
	for (const char *at = word; (at = strstr(at, "0x")); at++)
		if (strspn(at + 2, "0123456789abcdefABCDEF") >= ADDRESS_MIN_DIGITS)
			return true;
	return strchr(word, '/');
}

/* Prose ends at its first path or address, since a path may have blanks in it. */
static struct text *prose_redact(struct names *pool, struct text *text)
{
	AUTO_FREE char *words = xstrdup(text ? text->bytes : "");

	for (char *rest = words, *word; text && (word = strsep(&rest, " "));) {
		if (!word_is_private(word) || !strncmp(word, "I/O", 3))
			continue;

		AUTO_FREE char *kept = xasprintf("%.*s" REDACTED, (int)(word - words), text->bytes);

		return text_from(pool, kept);
	}
	return name_hold(text);
}

/* A binary keeps its own name, which its threads bear anyway. */
static struct text *folders_drop(struct names *pool, struct text *path)
{
	const char *slash = path ? memrchr(path->bytes, '/', path->length) : NULL;

	return slash ? text_from(pool, slash + 1) : name_hold(path);
}

static struct frame *frame_redact(struct names *pool, const struct frame *frame)
{
	const struct object *object = frame->object;
	bool by_address = object->kind == OBJECT_UNKNOWN || object->kind == OBJECT_JIT;
	/* The kernel's addresses are in the upper half, and no offset is. */
	bool is_address = by_address || frame->offset > INT64_MAX;
	AUTO_NAME struct text *path = by_address ? NULL : folders_drop(pool, object->path);
	AUTO_NAME struct object *bare = object_intern(pool, object->kind, path, object->build_id);
	AUTO_NAME struct text *symbol =
		by_address ? prose_redact(pool, frame->symbol) : name_hold(frame->symbol);

	return frame_intern(pool, bare, is_address ? 0 : frame->offset, symbol);
}

static struct stack *stack_redact(struct names *pool, const struct stack *stack)
{
	struct frame *frames[STACK_MAX_FRAMES];

	if (!stack)
		return NULL;
	for (u32 i = 0; i < stack->count; i++)
		frames[i] = frame_redact(pool, stack->frames[i]);

	struct stack *redacted = stack_intern(pool, frames, stack->count, stack->flags);

	for (u32 i = 0; i < stack->count; i++)
		name_drop(frames[i]);
	return redacted;
}

static struct text *text_keep(struct names *pool UNUSED, struct text *text)
{
	return name_hold(text);
}

/* By the field's name. Any other is taken for prose. */
static struct text *public_text_redact(struct names *pool, const char *field, struct text *text)
{
	static const struct {
		const char *field;
		struct text *(*redact)(struct names *pool, struct text *text);
	} rules[] = {
		{ "comm", text_keep },	 { "name", text_keep },	     { "kind", text_keep },
		{ "format", text_keep }, { "object", folders_drop }, { "alias", folders_drop },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (!strcmp(field, rules[i].field))
			return rules[i].redact(pool, text);
	return prose_redact(pool, text);
}

/* A number that was dropped must read as absent, and not as 0. */
static void absence_mark(const struct event *event, struct any_event *out)
{
	if (event_base(event) == EVENT_function)
		((struct event_function *)out)->return_type = RETURN_VOID;
	if (event_base(event) == EVENT_syscall_enter_full)
		((struct event_syscall_enter_full *)out)->flags |= SYSCALL_ARGS_UNKNOWN;
	if (event_base(event) == EVENT_syscall_enter ||
	    event_base(event) == EVENT_syscall_enter_args) {
		struct event_syscall_enter_full full = { *event,
							 EVENT_AS(syscall_enter, event)->call,
							 EVENT_AS(syscall_enter, event)->serial,
							 .flags = SYSCALL_ARGS_UNKNOWN };

		full.head.type = EVENT_syscall_enter_full;
		memcpy(out, &full, sizeof(full));
	}
	/* An error is no secret, and without it the call would pass for a success. */
	if (event_base(event) == EVENT_syscall_exit) {
		s64 ret = EVENT_AS(syscall_exit, event)->ret;

		((struct event_syscall_exit *)out)->ret = ret < 0 && ret >= -ERRNO_MAX ? ret : 0;
	}
}

bool event_redact(struct names *pool, const struct event *event, struct any_event *out)
{
	const struct event_info *info = event_info(event);

	if (event_base(event) == EVENT_private_fact)
		return false;
	out->head = *event;
	for (unsigned i = 0; i < info->column_count; i++) {
		const struct column_info *column = &info->columns[i];
		union cell cell = event_cells(event)[i];

		if (column->private)
			cell.number = 0;
		else if (column->type == COLUMN_TEXT)
			cell.name = public_text_redact(pool, column->name, cell.name);
		else if (column->type == COLUMN_STACK)
			cell.name = stack_redact(pool, cell.name);
		out->cells[i] = cell;
	}
	absence_mark(event, out);
	return true;
}
