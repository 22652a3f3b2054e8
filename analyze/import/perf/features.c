// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/import/perf/features.h"

#include "analyze/import/threads.h"

#define MISC_HAS_BUILD_ID_SIZE 0x8000
#define TRACING_MAGIC_BYTES 10

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_IDS = 2,
	FEATURE_HOST = 3,
	FEATURE_RELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_CPUS = 7,
	FEATURE_COMMAND_LINE = 11,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_CLOCK = 29,
};

char *string_copy(struct cursor bytes)
{
	bytes = string_within(bytes);
	return xstrndup(cursor_left(&bytes) ? (const char *)bytes.at : "", cursor_left(&bytes));
}

static char *sized_string_read(struct cursor *bytes)
{
	return string_copy(cursor_take(bytes, cursor_u32(bytes)));
}

static char *ended_string_read(struct cursor *bytes)
{
	const struct cursor string = string_within(*bytes);

	return string_copy(cursor_take(bytes, cursor_left(&string) + 1));
}

char *build_id_format(struct cursor bytes)
{
	struct buffer text = { 0 };

	while (cursor_left(&bytes))
		buffer_printf(&text, "%02x", cursor_byte(&bytes));
	return text.count ? buffer_string(&text) : NULL;
}

void perf_build_id_read(struct perf_file *file, u16 misc, struct cursor body)
{
	cursor_u32(&body);

	struct cursor room = cursor_take(&body, BUILD_ID_ROOM_BYTES);
	const u8 size_bytes = (u8)cursor_u32(&body);
	const struct cursor path = string_within(body);
	const u64 key = hash_bytes(path.at, cursor_left(&path));
	char *id = map_get(&file->build_ids, key)
			   ? NULL
			   : build_id_format(misc & MISC_HAS_BUILD_ID_SIZE
						     ? cursor_take(&room, size_bytes)
						     : room);

	if (id)
		map_add(&file->build_ids, key, id);
}

static void build_ids_read(struct perf_file *file, struct cursor bytes)
{
	while (cursor_left(&bytes)) {
		cursor_u32(&bytes);

		const u32 misc_and_size = cursor_u32(&bytes);

		perf_build_id_read(file, (u16)misc_and_size,
				   cursor_take(&bytes, (misc_and_size >> 16) -
							       sizeof(struct perf_event_header)));
	}
}

static void formats_read(struct tep_handle *tep, struct cursor *bytes, const char *system)
{
	for (u32 count = cursor_u32(bytes); count && !bytes->failed; count--) {
		const struct cursor format = cursor_take(bytes, cursor_u64(bytes));

		if (cursor_left(&format))
			tep_parse_event(tep, (const char *)format.at, cursor_left(&format), system);
	}
}

/* It is laid out as the start of an old trace.dat. */
void perf_tracing_data_read(struct perf_file *file, struct cursor bytes)
{
	cursor_take(&bytes, TRACING_MAGIC_BYTES);
	free(ended_string_read(&bytes));
	cursor_byte(&bytes);
	tep_set_long_size(file->tep,
			  cursor_byte(&bytes) == sizeof(u32) ? sizeof(u32) : sizeof(u64));
	cursor_u32(&bytes);
	for (int header = 0; header < 2; header++) {
		free(ended_string_read(&bytes));
		cursor_take(&bytes, cursor_u64(&bytes));
	}
	formats_read(file->tep, &bytes, "ftrace");
	for (u32 count = cursor_u32(&bytes); count && !bytes.failed; count--) {
		AUTO_FREE char *system = ended_string_read(&bytes);

		formats_read(file->tep, &bytes, system);
	}
	cursor_take(&bytes, cursor_u32(&bytes));

	AUTO_FREE char *kernel_strings = sized_string_read(&bytes);

	if (*kernel_strings)
		tep_parse_printk_formats(file->tep, kernel_strings);
}

static void event_names_read(struct perf_file *file, struct cursor bytes)
{
	const u32 count = cursor_u32(&bytes), attributes_bytes = cursor_u32(&bytes);

	for (size_t i = 0; i < count && i < file->events.count && !bytes.failed; i++) {
		cursor_take(&bytes, attributes_bytes);

		const u64 id_count = cursor_u32(&bytes);

		free(TAKE_LEAVING(file->events.items[i]->name, sized_string_read(&bytes)));
		cursor_take(&bytes, id_count * sizeof(u64));
	}
}

static void command_line_read(struct import *import, struct cursor bytes)
{
	AUTO_BUFFER struct buffer line = { 0 };

	for (u32 count = cursor_u32(&bytes); count && !bytes.failed; count--) {
		AUTO_FREE char *word = sized_string_read(&bytes);

		buffer_add_string(&line, line.count ? " " : "");
		buffer_add_shell_word(&line, word);
	}
	import_fact(import, "command_line", buffer_string(&line), true);
}

static void fact_read(struct import *import, struct cursor bytes, const char *key, char **kept)
{
	free(TAKE_LEAVING(*kept, sized_string_read(&bytes)));
	import_fact(import, key, *kept, !strcmp(key, "host"));
}

void perf_feature_read(struct perf_file *file, struct import *import, u64 feature,
		       struct cursor bytes)
{
	switch (feature) {
	case FEATURE_TRACING_DATA:
		return perf_tracing_data_read(file, bytes);
	case FEATURE_BUILD_IDS:
		return build_ids_read(file, bytes);
	case FEATURE_HOST:
		return fact_read(import, bytes, "host", &file->host);
	case FEATURE_RELEASE:
		return fact_read(import, bytes, "kernel", &file->release);
	case FEATURE_ARCH:
		return fact_read(import, bytes, "arch", &file->arch);
	case FEATURE_CPUS:
		cursor_u32(&bytes);
		import->cpu_count = cursor_u32(&bytes);
		return;
	case FEATURE_COMMAND_LINE:
		return command_line_read(import, bytes);
	case FEATURE_EVENT_NAMES:
		return event_names_read(file, bytes);
	case FEATURE_CLOCK:
		cursor_u64(&bytes);
		file->date_ns = cursor_u64(&bytes);
		file->date_clock_ns = cursor_u64(&bytes);
		file->has_date = !bytes.failed;
		return;
	default:
		return;
	}
}
