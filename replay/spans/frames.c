// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/spans/frames.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "symbols/demangle.h"

/* A frame of a named stack has one of these for its offset. */
enum named_role {
	NAMED_FUNCTION,
	NAMED_INLINED,
	NAMED_MARK,
};

bool frame_is_mark(const struct frame *frame)
{
	return frame->offset == NAMED_MARK;
}

bool frame_has_name(const struct frame *frame)
{
	return frame->symbol && !frame_is_mark(frame) && !strstr(frame->symbol->bytes, "+0x");
}

bool frame_was_inlined(const struct frame *frame)
{
	return frame->offset == NAMED_INLINED;
}

const char *path_last_part(const struct text *path)
{
	const char *slash = memrchr(path->bytes, '/', path->length);

	return slash && slash[1] ? slash + 1 : path->bytes;
}

struct text *object_name(struct object *object)
{
	static const char *const nameless[OBJECT_KIND_COUNT] = {
		[OBJECT_KERNEL] = "vmlinux",
		[OBJECT_BPF] = "[bpf]",
		[OBJECT_VDSO] = "[vdso]",
		[OBJECT_JIT] = "[jit]",
	};

	if (!object->name.derived) {
		const char *name = object->kind < OBJECT_KIND_COUNT ? nameless[object->kind] : NULL;

		if (object->path && object->path->length)
			name = path_last_part(object->path);
		name_derive(object, text_from(object->name.pool, name ?: "[unknown]"));
	}
	return object->name.derived;
}

/* The compiler's clones and fragments of `name` are `name.isra.0`, `name.cold` and the like. */
static struct text *kernel_symbol_plain(struct text *symbol)
{
	const char *dot = memchr(symbol->bytes, '.', symbol->length);

	if (!dot || dot == symbol->bytes)
		return name_hold(symbol);
	return text_intern(symbol->name.pool, symbol->bytes, (size_t)(dot - symbol->bytes));
}

static struct text *symbol_readable(struct text *symbol, bool in_kernel)
{
	if (symbol->bytes[0] == '_' && !symbol->name.derived) {
		AUTO_FREE char *readable = demangle(symbol->bytes);

		if (readable && strcmp(readable, symbol->bytes) != 0)
			name_derive(symbol, text_from(symbol->name.pool, readable));
	}
	if (symbol->name.derived)
		return name_hold(symbol->name.derived);
	return in_kernel ? kernel_symbol_plain(symbol) : name_hold(symbol);
}

static struct text *frame_name_new(struct frame *frame)
{
	if (frame->symbol && frame->symbol->length)
		return symbol_readable(frame->symbol, object_in_kernel(frame->object));

	struct text *object = object_name(frame->object);

	/* An address in memory that no file backs means nothing outside its process. */
	if (frame->object->kind == OBJECT_UNKNOWN)
		return name_hold(object);

	AUTO_FREE char *name = xasprintf("%s+0x%" PRIx64, object->bytes, frame->offset);

	return text_from(frame->name.pool, name);
}

struct text *frame_name(struct frame *frame)
{
	if (!frame->name.derived)
		name_derive(frame, frame_name_new(frame));
	return frame->name.derived;
}

struct frame_list {
	struct names *pool;
	u32 count;
	struct frame *frames[STACK_MAX_FRAMES];
};

static void frame_list_add(struct frame_list *list, enum object_kind kind, struct text *path,
			   struct text *name, enum named_role role)
{
	AUTO_NAME struct object *object = object_intern(list->pool, kind, path, NULL);
	struct frame *frame = frame_intern(list->pool, object, role, name);

	if (!frame->name.derived)
		name_derive(frame, name_hold(name));
	list->frames[list->count++] = frame;
}

static void frame_list_mark(struct frame_list *list, enum object_kind kind, const char *mark)
{
	AUTO_NAME struct text *name = text_from(list->pool, mark);

	frame_list_add(list, kind, NULL, name, NAMED_MARK);
}

static struct stack *stack_named_new(struct stack *stack)
{
	enum {
		MARKS = 3
	};
	struct frame_list list = { .pool = stack->name.pool };
	u32 count = MIN(stack->count, STACK_MAX_FRAMES - MARKS), at = 0;

	if (stack->flags & STACK_GUEST)
		frame_list_mark(&list, OBJECT_UNKNOWN, "[guest]");
	for (int user = 0; user < 2; user++) {
		for (; at < count && (user || object_in_kernel(stack->frames[at]->object)); at++) {
			struct frame *frame = stack->frames[at];

			/* The path of unnamed generated code differs from process to process. */
			frame_list_add(&list, frame->object->kind,
				       frame->object->kind == OBJECT_UNKNOWN ? NULL
									     : frame->object->path,
				       frame_name(frame),
				       frame_is_inlined(frame) ? NAMED_INLINED : NAMED_FUNCTION);
		}
		if (!user && stack->flags & STACK_KERNEL_CUT)
			frame_list_mark(&list, OBJECT_KERNEL, FRAME_TRUNCATED);
	}
	if (stack->flags & STACK_USER_CUT || count < stack->count)
		frame_list_mark(&list, OBJECT_UNKNOWN, FRAME_TRUNCATED);

	struct stack *named = stack_intern(list.pool, list.frames, list.count, STACK_NAMED);

	for (u32 i = 0; i < list.count; i++)
		name_drop(list.frames[i]);
	return named;
}

struct stack *stack_named(struct stack *stack)
{
	if (!stack || stack->flags & STACK_NAMED)
		return stack;
	if (!stack->name.derived)
		name_derive(stack, stack_named_new(stack));
	return stack->name.derived;
}

bool stack_calls(const struct stack *stack, const char *part, bool otherwise)
{
	for (u32 i = 0; stack && i < stack->count && object_in_kernel(stack->frames[i]->object);
	     i++) {
		const struct text *symbol = stack->frames[i]->symbol;

		if (symbol && strstr(symbol->bytes, part))
			return true;
		otherwise &= !symbol;
	}
	return otherwise;
}
