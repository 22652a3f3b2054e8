// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/kinds/syscalls/layout.h"

#include "replay/kinds/syscalls/formats.h"
#include "replay/spans/value.h"

static void slots_parse(struct syscall_layout *layout, const char *at)
{
	int texts = 0;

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
		    texts < SYSCALL_MAX_TEXTS)
			layout->path_text = texts;
		texts += argument_is_string(format);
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
		.path_text = -1,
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

static void string_add(struct buffer *out, const struct text *text)
{
	buffer_add_byte(out, '"');
	for (u32 i = 0; i < text->length; i++) {
		if (text->bytes[i] == '"')
			buffer_add_byte(out, '\\');
		buffer_add_byte(out, (u8)text->bytes[i]);
	}
	buffer_add_byte(out, '"');
}

/* An open that creates nothing leaves whatever was in the register as its mode. */
static bool is_unused(const struct syscall_layout *layout, const struct syscall_values *values,
		      unsigned index)
{
	return index && layout->slots[index].format->style == ARGUMENT_OCTAL &&
	       layout->slots[index - 1].format->style == ARGUMENT_OPEN &&
	       !(values->numbers[index - 1] & OPEN_CREATES);
}

void syscall_add_arguments(struct buffer *out, const struct syscall_layout *layout,
			   const struct syscall_values *values)
{
	unsigned texts = 0;

	for (unsigned i = 0; i < layout->count; i++) {
		const struct syscall_argument *slot = &layout->slots[i];
		const struct text *text = NULL;

		if (argument_is_string(slot->format) && texts < SYSCALL_MAX_TEXTS)
			text = values->texts[texts++];
		if (is_unused(layout, values, i))
			continue;
		buffer_printf(out, "%s%.*s: ", i ? ", " : "", slot->name_length, slot->name);
		if (text)
			string_add(out, text);
		else
			argument_add(out, slot->format, layout, (u64)values->numbers[i]);
	}
}
