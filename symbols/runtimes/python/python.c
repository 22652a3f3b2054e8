// SPDX-License-Identifier: GPL-2.0-or-later
/* CPython. A frame is named as its code object is, with the file and the line at which that starts.
 */
#include "base/buffer.h"
#include "base/map.h"
#include "base/units.h"
#include "symbols/runtimes/python/lines.h"
#include "symbols/runtimes/python/versions.h"

static u64 python_word(const void *memory, u64 address)
{
	return memory_word(memory, address);
}

#include "model/python_walk.h"

#define OBJECT_TYPE 8
#define OBJECT_LENGTH 16
#define BYTES_CONTENTS 32
#define STRING_STATE 32
#define STRING_COMPACT 0x20
#define STRING_ASCII 0x40
#define STRING_MAX_CHARACTERS 1024
#define LINES_MAX_BYTES (256 * KIB)
#define KNOWN_MAX_BYTES (4 * MIB)
#define UNKNOWN_CODE "[python]"

enum {
	EXPORT_RUNTIME,
	EXPORT_CODE_TYPE,
	EXPORT_VERSION, /* from 3.11 */
	EXPORT_NEW_REF, /* from 3.10 */
};

struct code_object {
	char *name, *file;
	u32 first_line;
	struct buffer lines;
};

struct python {
	const struct memory *memory;
	struct python_version version;
	u64 code_type;
	struct map known; /* code objects, by their address and check */
	size_t known_bytes;
};

static void *python_attach(const struct memory *memory, const u64 *exports, char **note)
{
	struct python python = { memory, .code_type = exports[EXPORT_CODE_TYPE] };
	u64 version = exports[EXPORT_NEW_REF] ? 0x030a0000 : 0;

	if (exports[EXPORT_VERSION] &&
	    !memory_read(memory, exports[EXPORT_VERSION], &version, sizeof(version)))
		return NULL;

	const unsigned major = version >> 24 & 0xff, minor = version >> 16 & 0xff;

	if (major == 3 &&
	    python_version_find(memory, exports[EXPORT_RUNTIME], minor, &python.version))
		return xmemdup(&python, sizeof(python));
	*note = version ? xasprintf(
				  "This build of Python %u.%u is not one that krec knows, so it has only its native frames.",
				  major, minor)
			: xstrdup("A Python that is older than 3.10 has only its native frames.");
	return NULL;
}

static void known_forget(struct python *python)
{
	map_each(&python->known, slot) {
		struct code_object *code = slot->value;

		free(code->name);
		free(code->file);
		vec_release(&code->lines);
	}
	map_release_values(&python->known);
	python->known_bytes = 0;
}

static void python_free(void *self)
{
	known_forget(self);
	free(self);
}

static const struct python_layout *python_layout(const void *self)
{
	return &((const struct python *)self)->version.layout;
}

static void python_list(void *self, u64 thread_pointer, struct script_frames *frames)
{
	const struct python *python = self;

	vec_reserve(frames, SCRIPT_FRAMES_MAX);

	struct python_walk walk = { &python->version.layout, python->memory, thread_pointer,
				    frames->items };

	for (unsigned step = 0; step < PYTHON_STEPS_MAX && python_step(&walk);)
		step++;
	frames->count = walk.count;
}

static void utf8_add(struct buffer *out, u32 character)
{
	static const u8 leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	const unsigned more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);

	buffer_add_byte(out, (u8)(leads[more] | character >> 6 * more));
	for (unsigned i = more; i--;)
		buffer_add_byte(out, 0x80 | (character >> 6 * i & 63));
}

/* For the caller to free; or NULL. */
static char *string_read(const struct python *python, u64 string)
{
	const u64 state = memory_number(python->memory, string + STRING_STATE, 4),
		  width = state >> 2 & 7;
	const u64 length =
		MIN(memory_word(python->memory, string + OBJECT_LENGTH), STRING_MAX_CHARACTERS);
	u8 bytes[STRING_MAX_CHARACTERS * sizeof(u32)];
	struct buffer text = { 0 };

	if (!(state & STRING_COMPACT) || !width || width > sizeof(u32) ||
	    !memory_read(python->memory,
			 string + (state & STRING_ASCII ? python->version.ascii_bytes
							: python->version.unicode_bytes),
			 bytes, length * width))
		return NULL;
	for (struct cursor at = cursor_over(bytes, length * width); cursor_left(&at);)
		utf8_add(&text, (u32)cursor_fixed(&at, (unsigned)width));
	return buffer_string(&text);
}

static bool code_is_alive(const struct python *python, const struct script_frame *frame)
{
	return memory_number(python->memory, frame->code, sizeof(u32)) &&
	       memory_word(python->memory, frame->code + OBJECT_TYPE) == python->code_type &&
	       python_code_check(&python->version.layout, python->memory, frame->code) ==
		       frame->check;
}

static struct code_object *code_read(const struct python *python, const struct script_frame *frame)
{
	const struct python_layout *layout = &python->version.layout;
	const struct memory *memory = python->memory;
	AUTO_FREE char *name =
		string_read(python, memory_word(memory, frame->code + layout->code_name));
	AUTO_FREE char *file =
		string_read(python, memory_word(memory, frame->code + layout->code_file));
	const u64 lines = memory_word(memory, frame->code + layout->code_lines);
	const u64 lines_bytes = MIN(memory_word(memory, lines + OBJECT_LENGTH), LINES_MAX_BYTES);
	struct code_object code = { .first_line = (u32)memory_number(
					    memory, frame->code + layout->code_first_line, 4) };

	vec_reserve(&code.lines, lines_bytes + 1);
	code.lines.count =
		memory_read(memory, lines + BYTES_CONTENTS, code.lines.items, lines_bytes)
			? lines_bytes
			: 0;
	/* Last, since what it leads to lives only as long as it does. */
	if (!name || !file || !code_is_alive(python, frame)) {
		vec_release(&code.lines);
		return NULL;
	}
	code.name = xasprintf("%s (%s:%" PRIu32 ")", name,
			      strrchr(file, '/') ? strrchr(file, '/') + 1 : file, code.first_line);
	code.file = TAKE(file);
	return xmemdup(&code, sizeof(code));
}

static struct runtime_frame python_name(void *self, const struct script_frame *frame)
{
	struct python *python = self;
	const unsigned minor = python->version.layout.minor_version;
	const u64 key = hash_mix(frame->code, frame->check);
	struct code_object *code = map_get(&python->known, key);

	if (!code) {
		code = code_read(python, frame);
		if (!code)
			return (struct runtime_frame){ UNKNOWN_CODE, UNKNOWN_CODE };
		if (python->known_bytes > KNOWN_MAX_BYTES)
			known_forget(python);
		map_add(&python->known, key, code);
		python->known_bytes +=
			sizeof(*code) + strlen(code->name) + strlen(code->file) + code->lines.count;
	}

	/* 3.10 counts instructions, and the walk has added 1. A frame that has not started is
	 * before the first. */
	const u64 offset = minor == 10 ? 2 * ((u64)frame->position - 1)
				       : (u64)frame->position - python->version.code_instructions;

	return (struct runtime_frame){
		code->name, code->file,
		python_line_find(minor, cursor_over(code->lines.items, code->lines.count),
				 code->first_line, offset)
	};
}

/* Its other locks are semaphores, and lie outside _PyRuntime. */
static const char *python_lock_of_call(const char *function)
{
	return strstr(function, "pthread_cond_timedwait") || strstr(function, "pthread_cond_wait")
		       ? "GIL"
		       : NULL;
}

static const char *python_lock_of_variable(const char *variable)
{
	return strncmp(variable, "_PyRuntime+", strlen("_PyRuntime+")) ? NULL : "GIL";
}

const struct runtime_type python_runtime = {
	.exports = { [EXPORT_RUNTIME] = "_PyRuntime",
		     [EXPORT_CODE_TYPE] = "PyCode_Type",
		     [EXPORT_VERSION] = "Py_Version",
		     [EXPORT_NEW_REF] = "Py_NewRef" },
	.loop = "_PyEval_EvalFrameDefault",
	.attach = python_attach,
	.free = python_free,
	.layout = python_layout,
	.list = python_list,
	.name = python_name,
	.lock_of_call = python_lock_of_call,
	.lock_of_variable = python_lock_of_variable,
};
