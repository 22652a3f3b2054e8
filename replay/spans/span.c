// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/spans/span.h"

#include "replay/spans/frames.h"

void identity_free(struct identity *identity)
{
	name_drop(identity->comm);
	name_drop(identity->cgroup);
	name_drop(identity->title);
	free(identity);
}

struct value span_word(const struct span *span, const char *word)
{
	return value_text(vocabulary_word(span->capture->vocabulary, word));
}

struct value span_text(const struct span *span, const void *bytes, size_t length)
{
	struct vocabulary *vocabulary = span->capture->vocabulary;

	return value_text(
		vocabulary_keep(vocabulary, text_intern(&vocabulary->pool, bytes, length)));
}

static struct frame *leaf_frame(const struct span *span)
{
	struct stack *stack = span_field(span, FIELD_stack).stack;

	if (stack && stack->flags & STACK_GUEST)
		stack = stack_named(stack);
	return stack && stack->count ? stack->frames[0] : NULL;
}

struct value span_function(const struct span *span)
{
	struct frame *leaf = leaf_frame(span);

	return leaf ? value_text(frame_name(leaf)) : NO_VALUE;
}

static struct value span_object(const struct span *span)
{
	struct frame *leaf = leaf_frame(span);

	return leaf ? value_text(object_name(leaf->object)) : NO_VALUE;
}

struct value span_comm(const struct span *span)
{
	return value_text(span->who->comm);
}

struct value span_counted(const struct span *span)
{
	return value_of(FORM_TIME, span_counted_ns(span));
}

#define GETTER(field, expression) \
	static struct value span_##field(const struct span *span) \
	{ \
		return expression; \
	}

GETTER(kind, span_word(span, span->class->kind->name))
GETTER(name, value_text(span->name))
GETTER(id, value_of(FORM_INT, span->id))
GETTER(parent, value_if(span->parent, FORM_INT, span->parent))
GETTER(partial, value_of(FORM_BOOL, span->partial))
GETTER(time, value_of(FORM_MOMENT, span->start_ns - span->capture->status.start_ns))
GETTER(duration, value_of(FORM_TIME, span->duration_ns))
GETTER(pid, value_if(identity_has_ids(span->who), FORM_INT, span->who->pid))
GETTER(tid, value_if(identity_has_ids(span->who), FORM_INT, span->who->tid))
GETTER(cpu, value_if(span->cpu != CPU_NONE, FORM_INT, span->cpu))
GETTER(cgroup, value_text(span->who->cgroup))
GETTER(stack, value_stack(span->stack))
GETTER(host, value_text(span->capture->host))
GETTER(capture, value_text(span->capture->name))
GETTER(syscall, value_text(span->syscall))
GETTER(path, value_text(span->path))
GETTER(title, value_text(span->who->title))

#define COMMON_GETTER(name, type, summary) [FIELD_##name] = span_##name,

struct value span_field(const struct span *span, enum field field)
{
	static field_getter *const common[FIELD_COUNT] = { COMMON_FIELDS(
		COMMON_GETTER) LATER_COMMON_FIELDS(COMMON_GETTER) };
	field_getter *get =
		LIKELY(field < FIELD_COUNT) ? span->class->get[field] ?: common[field] : NULL;

	if (LIKELY(get))
		return get(span);
	return span->class->get_other ? span->class->get_other(span, field) : NO_VALUE;
}
