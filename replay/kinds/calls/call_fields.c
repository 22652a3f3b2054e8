// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/kinds/calls/call_fields.h"

#include "base/errno_names.h"
#include "replay/kinds/arguments/arguments.h"
#include "replay/kinds/calls/call_stack.h"
#include "replay/spans/frames.h"

/* Changing probes slow a call's time on the CPU, which does not matter under this part of it. */
#define NEGLIGIBLE_PART 20

static struct value get_name(const struct span *span)
{
	return value_text(call_of(span)->function->name);
}

static struct object *object_of(const struct span *span, const struct function *function)
{
	enum object_kind kind = function->flags & FUNCTION_USER ? OBJECT_USER
				: function->object		? OBJECT_MODULE
								: OBJECT_KERNEL;
	struct vocabulary *vocabulary = span->capture->vocabulary;

	return vocabulary_keep(vocabulary,
			       object_intern(&vocabulary->pool, kind, function->object, NULL));
}

static struct value get_object(const struct span *span)
{
	return value_text(object_name(object_of(span, call_of(span)->function)));
}

static const struct open_call *open_call_of(const struct span *span)
{
	return CONTAINER_OF(span, const struct open_call, call.span);
}

struct frames {
	struct frame *items[STACK_MAX_FRAMES];
	u32 count, flags;
};

static void function_push(struct frames *frames, const struct span *span,
			  const struct function *function)
{
	struct vocabulary *vocabulary = span->capture->vocabulary;

	if (frames->count == STACK_MAX_FRAMES)
		frames->flags |= STACK_KERNEL_CUT;
	else
		frames->items[frames->count++] = vocabulary_keep(
			vocabulary, frame_intern(&vocabulary->pool, object_of(span, function), 0,
						 function->name));
}

/* The calls from this one up to its root, and then those that `krec --stacks` saw above that. */
static struct value get_stack(const struct span *span)
{
	const struct call_stack *stack = open_call_of(span)->stack;
	struct vocabulary *vocabulary = span->capture->vocabulary;
	struct frames frames;

	frames.count = frames.flags = 0;
	for (size_t i = stack->open.count; i--;) {
		const struct open_call *open = &stack->open.items[i];

		function_push(&frames, span, open->call.function);
		if (open->callers) {
			for (u32 at = 1;
			     at < open->callers->count && frames.count < STACK_MAX_FRAMES; at++)
				frames.items[frames.count++] = open->callers->frames[at];
			frames.flags |= open->callers->flags;
			break;
		}
		for (size_t at = open->via ? open->via->count : 0; at--;)
			function_push(&frames, span, open->via->functions[at]);
	}
	return value_stack(vocabulary_keep(vocabulary, stack_intern(&vocabulary->pool, frames.items,
								    frames.count, frames.flags)));
}

static bool can_be_corrected(const struct span *span)
{
	return !call_of(span)->unsettled ||
	       span->duration_ns - MIN(open_call_of(span)->waits_ns, span->duration_ns) <
		       span->duration_ns / NEGLIGIBLE_PART;
}

static struct value get_corrected(const struct span *span)
{
	return value_if(can_be_corrected(span), FORM_TIME, call_corrected_ns(call_of(span)));
}

static struct value get_corrected_self(const struct span *span)
{
	const struct call *call = call_of(span);
	u64 children_ns = call->children_ns - MIN(call->children_cost_ns, call->children_ns);

	return value_if(!call->broken && can_be_corrected(span), FORM_TIME,
			call_corrected_ns(call) - MIN(children_ns, call_corrected_ns(call)));
}

static struct value get_ret(const struct span *span)
{
	return call_of(span)->ret;
}

u64 call_errno(struct value ret)
{
	const s64 number = ret.bits <= UINT32_MAX ? (s32)ret.bits : ret.number;

	return ret.form == FORM_RESULT && number < 0 && number >= -ERRNO_MAX ? -(u64)number : 0;
}

static struct value get_errno(const struct span *span)
{
	return value_if(call_of(span)->ret.form, FORM_ERRNO, call_errno(call_of(span)->ret));
}

static struct value get_self(const struct span *span)
{
	const struct call *call = call_of(span);

	return value_if(!call->broken, FORM_TIME,
			span->duration_ns - MIN(call->children_ns, span->duration_ns));
}

static struct value get_depth(const struct span *span)
{
	return value_of(FORM_INT, call_of(span)->depth);
}

static struct value get_request(const struct span *span)
{
	return value_if(call_of(span)->request, FORM_INT, call_of(span)->request);
}

static struct value get_argument(const struct span *span, enum field field)
{
	const struct event *event = open_call_of(span)->arguments;
	AUTO_BUFFER struct buffer line = { 0 };

	if (!event)
		return NO_VALUE;
	const struct event_info *info = event_info(event);
	const struct argument_columns columns = argument_columns_find(info);
	const struct field_info *wanted = schema_field(&span->capture->vocabulary->schema, field);

	if (field == FIELD_args && arguments_add(&line, span->capture, event, &columns))
		return span_text(span, buffer_string(&line), line.count);
	for (int at = columns.first; at < columns.end; at++)
		if (!strcmp(info->columns[at].name, wanted->name) &&
		    (info->columns[at].type == COLUMN_TEXT) == (wanted->type == VALUE_TEXT) &&
		    wanted->type != VALUE_STACK)
			return argument_value(span->capture, event, &columns, at);
	return NO_VALUE;
}

const struct span_class call_class = {
	.kind = KIND_OF(call),
	.get = { [FIELD_name] = get_name,
		 [FIELD_function] = get_name,
		 [FIELD_object] = get_object,
		 [FIELD_stack] = get_stack,
		 [FIELD_ret] = get_ret,
		 [FIELD_errno] = get_errno,
		 [FIELD_self] = get_self,
		 [FIELD_corrected] = get_corrected,
		 [FIELD_corrected_self] = get_corrected_self,
		 [FIELD_depth] = get_depth,
		 [FIELD_counted] = span_counted,
		 [FIELD_request] = get_request },
	.get_other = get_argument,
};
