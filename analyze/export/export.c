// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/export/export.h"

#include "analyze/query/trust.h"
#include "analyze/render/escape.h"
#include "replay/spans/frames.h"

static void remarks_add(struct strings *remarks, const struct strings *sentences)
{
	vec_each(sentences, sentence) {
		AUTO_BUFFER struct buffer text = { 0 };

		escape_text(&text, *sentence, strlen(*sentence));
		vec_push(remarks, xstrdup(buffer_string(&text)));
	}
}

struct strings export_remarks(const struct analysis *analysis)
{
	AUTO_LIST struct strings warnings = trust_warnings(analysis);
	AUTO_LIST struct strings notes = trust_notes(analysis);
	struct strings remarks = { 0 };

	remarks_add(&remarks, &warnings);
	remarks_add(&remarks, &notes);
	return remarks;
}

void export_text(struct buffer *out, struct value name)
{
	out->count = 0;
	if (name.form == FORM_TEXT)
		return escape_text(out, name.text->bytes, name.text->length);

	const struct stack *stack = stack_named(name.stack);

	for (u32 i = stack->count; i--;) {
		const struct text *function = frame_name(stack->frames[i]);

		escape_text(out, function->bytes, function->length);
		if (i)
			buffer_add_byte(out, ';');
	}
}

const char *name_claim(struct strings *taken, const char *wanted)
{
	struct buffer name = { 0 };

	buffer_add_string(&name, wanted);
	for (size_t i = 0; i < taken->count;) {
		bool clashes = !strcasecmp(buffer_string(&name), taken->items[i]);

		if (clashes)
			buffer_add_byte(&name, '_');
		i = clashes ? 0 : i + 1;
	}
	vec_push(taken, buffer_string(&name));
	return vec_last(taken);
}
