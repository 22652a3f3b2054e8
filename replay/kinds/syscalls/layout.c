// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/kinds/syscalls/layout.h"

#include "format/event_types.h"
#include "replay/kinds/syscalls/formats.h"
#include "replay/spans/value.h"

static void slots_parse(struct syscall_layout *layout, const char *at)
{
	int texts = 0, base = -1;

	for (; layout->count < SYSCALL_MAX_ARGUMENTS; at += strspn(at, " ")) {
		size_t name_length = strcspn(at, ": ");

		if (at[name_length] != ':')
			return;
		const char *word = at + name_length + 1;
		size_t length = strcspn(word, " ");
		const struct argument_format *format = argument_format_find(word, length);

		layout->slots[layout->count++] =
			(struct syscall_argument){ at, (int)name_length, format };
		if (format->style == ARGUMENT_PATH && layout->path_text < 0 &&
		    texts < SYSCALL_MAX_TEXTS) {
			layout->path_text = texts;
			layout->path_base = base;
		}
		/* Only such a one can be AT_FDCWD. */
		base = format->style == ARGUMENT_DESCRIPTOR && format->choices
			       ? (int)layout->count - 1
			       : -1;
		if (format->style == ARGUMENT_DESCRIPTOR && !format->choices &&
		    layout->path_descriptor < 0)
			layout->path_descriptor = (int)layout->count - 1;
		texts += argument_has_text(format);
		at = word + length;
	}
}

void syscall_layout_init(struct syscall_layout *layout, const struct event_syscall_layout *event,
			 struct names *pool)
{
	char number[32];

	snprintf(number, sizeof(number), "syscall_%d", SYSCALL_NUMBER(event->call));
	*layout = (struct syscall_layout){
		.name = name_hold(event->name) ?: text_from(pool, number),
		.arguments = name_hold(event->arguments),
		.is_32_bit = SYSCALL_IS_32_BIT(event->call),
		.is_arm = text_equals(event->abi, "arm64") || text_equals(event->abi, "arm"),
		.returns_address = text_equals(event->result, "hex"),
		.never_returns = text_equals(event->result, "never"),
		.returns_descriptor = text_equals(event->result, "fd"),
		.path_text = -1,
		.path_base = -1,
		.path_descriptor = -1,
	};
	slots_parse(layout, event->arguments
				    ? event->arguments->bytes
				    : "arg0:hex arg1:hex arg2:hex arg3:hex arg4:hex arg5:hex");
}

void syscall_layout_release(struct syscall_layout *layout)
{
	name_drop(TAKE(layout->name));
	name_drop(TAKE(layout->arguments));
}

struct text *syscall_file(const struct syscall_values *values, s64 fd)
{
	const union cell *slot = event_cells(&values->descriptors.head);

	for (unsigned i = 0; i < DESCRIPTOR_SLOTS && (s32)fd >= 0; i++, slot += 2)
		if (slot[0].number == (u32)fd + 1ULL)
			return slot[1].name;
	return NULL;
}

void syscall_add_file(struct buffer *out, const struct syscall_values *values, s64 fd)
{
	const struct text *file = syscall_file(values, fd);

	if (!file)
		return;
	buffer_add_byte(out, '<');
	buffer_add(out, file->bytes, file->length);
	buffer_add_byte(out, '>');
}

/* An open that creates nothing, or an fcntl that only asks, leaves whatever was in the register. */
static bool is_unused(const struct syscall_layout *layout, const struct syscall_values *values,
		      unsigned index)
{
	const enum argument_style style = layout->slots[index].format->style;

	if (!index)
		return false;
	const s64 previous = values->numbers[index - 1];

	if (style == ARGUMENT_FCNTL_VALUE)
		return (u32)previous == FCNTL_GETFD || (u32)previous == FCNTL_GETFL;
	return style == ARGUMENT_OCTAL && layout->slots[index - 1].format->style == ARGUMENT_OPEN &&
	       !(previous & OPEN_CREATES);
}

static void text_add(struct buffer *out, const struct argument_format *format,
		     const struct text *text)
{
	if (argument_is_string(format))
		return buffer_add_quoted(out, text->bytes, text->length);
	buffer_add_string(out, format->style == ARGUMENT_MESSAGE ? "{name: " : "");
	buffer_add(out, text->bytes, text->length);
	buffer_add_string(out, format->style == ARGUMENT_MESSAGE ? "}" : "");
}

void syscall_add_arguments(struct buffer *out, const struct syscall_layout *layout,
			   const struct syscall_values *values)
{
	unsigned texts = 0;

	for (unsigned i = 0; i < layout->count; i++) {
		const struct syscall_argument *slot = &layout->slots[i];
		const struct text *text = NULL;

		if (argument_has_text(slot->format) && texts < SYSCALL_MAX_TEXTS)
			text = values->texts[texts++];
		if (is_unused(layout, values, i))
			continue;
		buffer_printf(out, "%s%.*s: ", i ? ", " : "", slot->name_length, slot->name);
		if (text) {
			text_add(out, slot->format, text);
			continue;
		}
		argument_add(out, slot->format, layout, (u64)values->numbers[i],
			     i ? (u64)values->numbers[i - 1] : 0);
		if (slot->format->style == ARGUMENT_DESCRIPTOR)
			syscall_add_file(out, values, values->numbers[i]);
		else if (argument_is_string(slot->format) && values->numbers[i])
			buffer_add_string(out, " [unreadable]");
	}
}
