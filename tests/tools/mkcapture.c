// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * mkcapture [--chunk-events N] [--segment-events N] [--id N] < SCRIPT > CAPTURE
 *
 * Turns a script into a capture with known contents. Each line is an event of model/events.h:
 *
 *   TIME [cpu=N] [task=N] EVENT [FIELD=VALUE]...     # a comment
 *
 * TIME is from the start (1500, 1.5us) or from the last line (+10us); `carry` puts a state event
 * before the start. `cpu` and `task` stay as they were last given. The events `flush` (close the
 * chunk) and `end` (finish the capture) are the tool's own; without `end` it ends at the last line.
 *
 * A line `type NAME FIELD:TYPE[*]... [sets=SUBJECT,KEY]` adds a type of event, or fields to a known
 * one, for the lines after it. TYPE is u, s, t or k, and a star marks it as private.
 *
 * A number is decimal or 0x..., a time (5ms), or constants joined by | (SLEEPING, ROOT|BURST). A
 * text may be in double quotes, with \xNN, \" and \\. A stack is root;...;leaf, where a frame is
 *
 *   name   name@0x40   /bin/prog!name   /bin/prog!@0x1234 (unnamed)   ext4.ko!name
 *
 * and is the kernel's unless it has an object. [kernel-cut], [user-cut] and [guest] set its flags.
 */
#include "base/buffer.h"
#include "base/options.h"
#include "base/units.h"
#include "format/extensions.h"
#include "format/writer.h"

#define START_NS (1000 * NS_PER_S)

const int out_of_memory_status = 1;

struct script {
	struct names names;
	struct writer *writer;
	struct extensions extensions;
	VEC(struct extension *) types;
	struct event last;
	bool ended;
};

#define CONSTANT(prefix, name) \
	{ \
#name, prefix##_##name \
	}

static const struct {
	const char *name;
	u64 value;
} constants[] = {
	CONSTANT(ROLE, SERVER),	    CONSTANT(ROLE, CLIENT),    CONSTANT(REPLY, OVERLAPS),
	CONSTANT(TASK, OUTSIDE),    CONSTANT(THREAD, RUNNING), CONSTANT(THREAD, RUNNABLE),
	CONSTANT(THREAD, SLEEPING), CONSTANT(THREAD, DISK),    CONSTANT(THREAD, IDLE),
	CONSTANT(THREAD, STOPPED),  CONSTANT(THREAD, UNSEEN),  CONSTANT(CONTEXT, TASK),
	CONSTANT(CONTEXT, SOFTIRQ), CONSTANT(CONTEXT, IRQ),    CONSTANT(LOSS, RING),
	CONSTANT(LOSS, SKIPPED),    CONSTANT(LOSS, LATE),      CONSTANT(LOSS, SHED),
	CONSTANT(IO, READ),	    CONSTANT(IO, WRITE),       CONSTANT(IO, FLUSH),
	CONSTANT(IO, DISCARD),	    CONSTANT(RETURN, VOID),    CONSTANT(RETURN, SIGNED),
	CONSTANT(RETURN, UNSIGNED), CONSTANT(RETURN, BOOL),    CONSTANT(RETURN, POINTER),
	CONSTANT(FUNCTION, ROOT),   CONSTANT(FUNCTION, BURST), CONSTANT(FUNCTION, USER),
	CONSTANT(EXEC, UNDER_WAY),  CONSTANT(EXEC, ARGS_CUT),  CONSTANT(CPU, NONE),
	CONSTANT(IO, OTHER),	    CONSTANT(IO, STACKED),     CONSTANT(IO, WRITEBACK),
	CONSTANT(IO, PASSTHROUGH),  CONSTANT(IO, WITHDRAWN),   CONSTANT(IO, UNSEEN),
	CONSTANT(FILE, OPEN),	    CONSTANT(FILE, SYNC),
};

static bool term_parse(const char *text, u64 *out, struct error *err)
{
	char *end;

	for (size_t i = 0; i < ARRAY_SIZE(constants); i++)
		if (!strcmp(text, constants[i].name)) {
			*out = constants[i].value;
			return true;
		}
	*out = strtoull(text, &end, strncmp(text, "0x", 2) ? 10 : 16);
	return (end != text && !*end) || duration_parse(text, out, err);
}

static bool number_parse(char *text, u64 *out, struct error *err)
{
	*out = 0;
	for (char *term; (term = strsep(&text, "|"));) {
		u64 value;

		if (!term_parse(term, &value, err))
			return false;
		*out |= value;
	}
	return true;
}

static struct frame *frame_parse(struct names *names, char *text)
{
	char *symbol = strchr(text, '!'), *offset = strrchr(text, '@');
	enum object_kind kind = OBJECT_KERNEL;

	if (offset)
		*offset++ = 0;
	if (symbol) {
		*symbol++ = 0;
		kind = strstr(text, ".ko") ? OBJECT_MODULE : OBJECT_USER;
	}

	const char *name = symbol ?: text;
	AUTO_NAME struct text *path = text_from(names, symbol ? text : "vmlinux");
	AUTO_NAME struct text *interned = text_from(names, *name ? name : NULL);
	AUTO_NAME struct object *object = object_intern(names, kind, path, NULL);

	return frame_intern(names, object, offset ? strtoull(offset, NULL, 0) : 0, interned);
}

static struct stack *stack_parse(struct names *names, char *text)
{
	struct frame *frames[STACK_MAX_FRAMES];
	u32 first = STACK_MAX_FRAMES, flags = 0;

	for (char *part; first && (part = strsep(&text, ";"));) {
		if (!strcmp(part, "[kernel-cut]"))
			flags |= STACK_KERNEL_CUT;
		else if (!strcmp(part, "[user-cut]"))
			flags |= STACK_USER_CUT;
		else if (!strcmp(part, "[guest]"))
			flags |= STACK_GUEST;
		else if (*part)
			frames[--first] = frame_parse(names, part);
	}

	struct stack *stack = stack_intern(names, frames + first, STACK_MAX_FRAMES - first, flags);

	while (first < STACK_MAX_FRAMES)
		name_drop(frames[first++]);
	return stack;
}

/* The next word, without its quotes and escapes. Returns false at the end of the line. */
static bool word_read(const char **line, struct buffer *word)
{
	const char *at = *line + strspn(*line, " \t");
	bool quoted = false;

	if (!*at || strchr("#\r\n", *at))
		return false;
	for (word->count = 0; *at && (quoted || !strchr(" \t\r\n", *at)); at++) {
		if (*at == '"') {
			quoted = !quoted;
		} else if (*at == '\\' && at[1] == 'x' && at[2] && at[3]) {
			buffer_add_byte(word, (u8)strtoul((char[]){ at[2], at[3], 0 }, NULL, 16));
			at += 3;
		} else {
			at += *at == '\\' && at[1];
			buffer_add_byte(word, (u8)*at);
		}
	}
	*line = at;
	return true;
}

static bool field_set(struct script *script, struct any_event *event, struct buffer *word,
		      struct error *err)
{
	const struct event_info *info = event_info(&event->head);
	char *value = buffer_string(word), *name = strsep(&value, "=");

	for (unsigned i = 0; value && i < info->column_count; i++) {
		union cell *cell = &event->cells[i];

		if (strcmp(name, info->columns[i].name) != 0 || cell->number)
			continue;
		if (info->columns[i].type == COLUMN_TEXT)
			cell->name = text_intern(&script->names, value,
						 word->count - (size_t)(value - name));
		else if (info->columns[i].type == COLUMN_STACK)
			cell->name = stack_parse(&script->names, value);
		else
			return number_parse(value, &cell->number, err);
		return true;
	}
	return fail(err, ERR_USAGE, "%s has no field '%s', or has it twice", info->name, name);
}

static bool time_parse(struct script *script, char *text, struct error *err)
{
	u64 time_ns;

	if (!number_parse(text + (*text == '+'), &time_ns, err))
		return false;
	time_ns += *text == '+' ? script->last.time_ns : START_NS;
	if (time_ns < script->last.time_ns)
		return fail(err, ERR_USAGE, "time runs backwards");
	script->last.time_ns = time_ns;
	return true;
}

/* Reads `cpu` and `task`, and leaves the event's name in @word. */
static bool place_parse(struct script *script, const char **line, struct buffer *word,
			struct error *err)
{
	while (word_read(line, word)) {
		char *value = buffer_string(word), *name = strsep(&value, "=");
		u64 number;

		if (!value)
			return true;
		if (!number_parse(value, &number, err))
			return false;
		if (!strcmp(name, "cpu"))
			script->last.cpu = (u16)number;
		else if (!strcmp(name, "task"))
			script->last.task = (u32)number;
		else
			break;
	}
	return fail(err, ERR_USAGE, "expected cpu=N, task=N or an event");
}

static bool event_play(struct script *script, const char *line, struct buffer *word, bool carried,
		       struct error *err)
{
	struct any_event event = { .head = script->last };
	bool ok = true;

	for (enum event_type type = EVENT_NONE + 1; type < EVENT_TYPE_COUNT; type++)
		if (!strcmp(buffer_string(word), event_infos[type].name))
			event.head.type = (u16)type;
	vec_each(&script->types, type)
		if (!strcmp(buffer_string(word), (*type)->info.name)) {
			event.head.type = (u16)((*type)->base | EVENT_EXTENDED);
			event.cells[event_infos[(*type)->base].column_count].info = &(*type)->info;
		}
	if (!event.head.type)
		return fail(err, ERR_USAGE, "there is no event '%s'", buffer_string(word));
	while (ok && word_read(&line, word))
		ok = field_set(script, &event, word, err);
	if (carried)
		event.head.time_ns = START_NS - NS_PER_S;
	if (ok)
		(carried ? writer_carry : writer_add)(script->writer, &event.head);
	event_drop(&event.head);
	return ok;
}

static bool type_add(struct script *script, const char *line, struct buffer *word,
		     struct error *err)
{
	static const char letters[] = "ustk";
	AUTO_BUFFER struct buffer name = { 0 }, fields = { 0 };
	struct type_record record = { 0 };

	word_read(&line, &name);
	while (word_read(&line, word)) {
		char *rest = buffer_string(word), *field = strsep(&rest, ":=");

		if (rest && !strcmp(field, "sets")) {
			const char *subject = strsep(&rest, ",");

			buffer_add_varint(&fields, STATE_DESCRIBES);
			buffer_add_sized(&fields, subject, strlen(subject));
			buffer_add_varint(&fields, strtoull(rest ?: "0", NULL, 10));
			break;
		}
		if (!rest || !*rest || !strchr(letters, *rest))
			return fail(err, ERR_USAGE, "the field '%s' needs a type", field);
		buffer_add_sized(&fields, field, strlen(field));
		buffer_add_varint(&fields, COLUMN_UINT + (u64)(strchr(letters, *rest) - letters));
		buffer_add_varint(&fields, rest[1] == '*');
		record.field_count++;
	}
	record.name = cursor_over(buffer_string(&name), name.count);
	record.fields = cursor_over(buffer_string(&fields), fields.count);
	vec_push(&script->types,
		 extensions_intern(&script->extensions, &record, type_record_base(&record)));
	return true;
}

static bool line_play(struct script *script, const char *line, struct error *err)
{
	AUTO_BUFFER struct buffer word = { 0 };

	if (!word_read(&line, &word))
		return true;

	if (!strcmp(buffer_string(&word), "type"))
		return type_add(script, line, &word, err);

	bool carried = !strcmp(buffer_string(&word), "carry");

	if ((!carried && !time_parse(script, buffer_string(&word), err)) ||
	    !place_parse(script, &line, &word, err))
		return false;
	if (!strcmp(buffer_string(&word), "flush"))
		return writer_flush(script->writer, script->last.time_ns, err);
	script->ended = !strcmp(buffer_string(&word), "end");
	return script->ended || event_play(script, line, &word, carried, err);
}

static bool script_play(struct script *script, struct error *err)
{
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;

	for (unsigned number = 1; !script->ended && getline(&line, &capacity, stdin) > 0; number++)
		if (!line_play(script, line, err)) {
			error_prepend(err, "line %u: ", number);
			return false;
		}
	return writer_finish(script->writer, script->last.time_ns, err);
}

struct limits {
	u64 chunk_events, segment_events, id;
};

static const struct option_spec options[] = {
	{ "chunk-events", 0, "N", "", INTO(struct limits, chunk_events) },
	{ "segment-events", 0, "N", "", INTO(struct limits, segment_events) },
	{ "id", 0, "N", "", INTO(struct limits, id) },
	{ 0 },
};

int main(int argc UNUSED, char **argv)
{
	struct limits limits = { .id = 1 };
	AUTO_VEC struct strings operands = { 0 };
	struct script script = { .extensions.lock = PTHREAD_MUTEX_INITIALIZER,
				 .last.time_ns = START_NS };
	int fd = STDOUT_FILENO;
	struct error err;
	bool ok = options_parse(&(struct option_group){ options, &limits }, 1, argv + 1,
				OPERANDS_ANYWHERE, &operands, &err);

	if (ok) {
		script.writer = writer_new(&(struct writer_options){
			.sink = { writer_sink_fd, &fd },
			.start_ns = START_NS,
			.capture_id = limits.id,
			.chunk_events = (u32)limits.chunk_events,
			.segment_events = limits.segment_events,
		});
		ok = script_play(&script, &err);
		writer_free(script.writer);
	}
	vec_release(&script.types);
	extensions_release(&script.extensions);
	names_release(&script.names);
	if (!ok)
		fprintf(stderr, "mkcapture: %s\n", err.text);
	return !ok;
}
