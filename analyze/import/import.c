// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/import/import.h"

#include <stdarg.h>

#include "base/units.h"
#include "base/version.h"

#define START_NS NS_PER_S
#define LONGEST_NS (366ULL * 24 * 3600 * NS_PER_S)
#define MOST_CPUS 8192
#define LEFT_OUT_MAX_NAMES 64

struct left_out {
	const char *what;
	u64 count;
};

void import_reach(struct import *import, u64 time_ns, u32 cpu)
{
	if (!TAKE_LEAVING(import->has_begun, true))
		import->first_ns = import->now_ns = time_ns;
	import->now_ns = MAX(import->now_ns, time_ns);
	import->cpu = cpu < MOST_CPUS ? (u16)cpu : CPU_NONE;
}

static u64 capture_time_ns(const struct import *import)
{
	return START_NS + (import->now_ns - MIN(import->first_ns, import->now_ns));
}

void import_add(struct import *import, enum source_id source, struct event *event)
{
	if (import_is_survey(import)) {
		import->has_source[source] = true;
		return;
	}
	event->time_ns = capture_time_ns(import);
	event->cpu = import->cpu;
	writer_add(import->writer, event);
	import->event_count++;
}

void import_declare(struct import *import, const struct event *event)
{
	if (import_is_survey(import))
		vec_push(&import->preamble, event_copy(event));
}

void import_fact(struct import *import, const char *key, const char *value, bool is_private)
{
	AUTO_NAME struct text *key_text = text_from(&import->names, key);
	AUTO_NAME struct text *value_text = text_from(&import->names, value);

	if (is_private)
		IMPORT_DECLARE(import, private_fact, .key = key_text, .value = value_text);
	else
		IMPORT_DECLARE(import, fact, .key = key_text, .value = value_text);
}

static void sentence_add(struct buffer *text, const char *separator, const char *format,
			 va_list values) PRINTF_LIKE(3, 0);

static void sentence_add(struct buffer *text, const char *separator, const char *format,
			 va_list values)
{
	char sentence[1024];

	vsnprintf(sentence, sizeof(sentence), format, values);
	if (!strstr(buffer_string(text), sentence))
		buffer_printf(text, "%s%s", text->count ? separator : "", sentence);
}

void import_caveat(struct import *import, enum source_id source, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	sentence_add(&import->caveats[source], " ", format, values);
	va_end(values);
}

void import_note(struct import *import, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	sentence_add(&import->notes, "\n", format, values);
	va_end(values);
}

void import_leave_out(struct import *import, const char *what)
{
	if (import_is_survey(import))
		return;
	if (import->left_out.count >= LEFT_OUT_MAX_NAMES)
		what = "other records";

	const u64 key = hash_bytes(what, strlen(what));
	struct left_out *known = map_get(&import->left_out, key);

	if (!known) {
		known = xmemdup(&(struct left_out){ what }, sizeof(*known));
		map_add(&import->left_out, key, known);
	}
	known->count++;
}

static void loss_add(struct import *import, enum loss_cause cause, u64 count, u64 total)
{
	AUTO_NAME struct text *any = text_from(&import->names, "any");

	IMPORT_ADD(import, tasks, loss, 0, .source = any, .cause = cause, .count = count,
		   .total = total);
}

void import_lose(struct import *import, u64 count)
{
	count = MIN(count, UINT32_MAX);
	if (count && !import_is_survey(import))
		loss_add(import, LOSS_RING, count, import->lost += count);
}

void import_damage(struct import *import, const char *path, const char *why)
{
	import->is_damaged = true;
	import_note(import, "%s %s. The capture has the part that can be read.", path, why);
}

static int record_order(const void *first, const void *second)
{
	const struct timed_record *a = first, *b = second;

	return COMPARE(a->time_ns, b->time_ns) ?: COMPARE(a->rank, b->rank);
}

void timed_records_sort(struct timed_records *records)
{
	vec_sort(records, record_order);
}

static void recording_describe(struct import *import, const struct import_format *format)
{
	AUTO_BUFFER struct buffer sources = { 0 };
	AUTO_FREE char *recorder = xasprintf("kanalyze %s, from %s", KREC_VERSION, format->name);
	AUTO_FREE char *cpus = xasprintf("%u", import->cpu_count);

	import->has_source[SOURCE_tasks] = true;
	import_caveat(import, SOURCE_tasks,
		      import->caveats[SOURCE_tasks].count
			      ? "It has no kind exec, and no cgroups."
			      : "an import has no kind exec, and no cgroups.");
	for (enum source_id source = 0; source < SOURCE_COUNT; source++) {
		struct buffer *caveat = &import->caveats[source];
		AUTO_NAME struct text *name = text_from(&import->names, source_name(source));
		AUTO_NAME struct text *note =
			text_from(&import->names, caveat->count ? buffer_string(caveat) : NULL);

		if (!import->has_source[source])
			continue;
		buffer_printf(&sources, "%s%s", sources.count ? "," : "", name->bytes);
		IMPORT_DECLARE(import, coverage, .source = name, .live = true, .note = note);
	}
	import_fact(import, "recorder", recorder, false);
	import_fact(import, "imported_from", format->name, false);
	import_fact(import, "sources", buffer_string(&sources), false);
	if (import->cpu_count)
		import_fact(import, "cpus", cpus, false);
	if (!import->is_whole_machine) {
		import_fact(import, "scoped", "1", false);
		import_fact(import, "scope", "what the other tool recorded", true);
	}
}

static int left_out_order(const void *first, const void *second)
{
	const struct left_out *a = first, *b = second;

	return COMPARE(b->count, a->count) ?: strcmp(a->what, b->what);
}

static void left_out_tell(struct import *import)
{
	AUTO_VEC VEC(struct left_out) all = { 0 };
	AUTO_BUFFER struct buffer list = { 0 };

	map_each(&import->left_out, slot)
		vec_push(&all, *(struct left_out *)slot->value);
	vec_sort(&all, left_out_order);
	vec_each(&all, item)
		buffer_printf(&list, "%s%s (%s)", list.count ? "; " : "", item->what,
			      count_format(item->count).text);
	if (!all.count)
		return;

	AUTO_NAME struct text *key = text_from(&import->names, "not_converted");
	AUTO_NAME struct text *value = text_from(&import->names, buffer_string(&list));

	IMPORT_ADD(import, tasks, fact, 0, .key = key, .value = value);
	import_note(import, "Not converted: %s.", value->bytes);
}

static bool capture_write(struct import *import, const struct import_format *format, void *reader,
			  struct writer_sink sink, struct error *err)
{
	recording_describe(import, format);
	import->writer = writer_new(&(struct writer_options){ .sink = sink, .start_ns = START_NS });
	vec_each(&import->preamble, event)
		writer_carry(import->writer, *event);
	/* What is read the second time can be dated a little earlier than in the survey. */
	import->has_begun = false;
	format->read(reader, import);
	import->cpu = CPU_NONE;
	left_out_tell(import);
	if (import->lost)
		import_note(import, "The recording itself lost %s event%s.",
			    count_format(import->lost).text, plural(import->lost));
	if (import->is_damaged)
		loss_add(import, LOSS_DAMAGE, 1, 1);
	return writer_finish(import->writer, capture_time_ns(import) + 1, err);
}

static bool survey_check(const struct import *import, const char *path, struct error *err)
{
	if (!import->has_begun)
		return fail(err, import->is_damaged ? ERR_DAMAGED : ERR_FAILED,
			    "%s holds no events that can be converted", path);
	return import->now_ns - import->first_ns < LONGEST_NS ||
	       fail(err, ERR_DAMAGED, "%s is damaged: its events are more than a year apart", path);
}

static const struct import_format *format_of(const struct import_file *file, struct error *err)
{
	static const struct import_format *const formats[] = { &perf_format, &trace_dat_format,
							       &blktrace_format };

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (formats[i]->recognizes(file->bytes))
			return formats[i];
	error_set(
		err, ERR_FAILED,
		"%s is %s: import takes a perf.data, a trace.dat or blktrace's files, as those tools write them",
		file->path, cursor_left(&file->bytes) ? "in no format that is known" : "empty");
	return NULL;
}

/* blktrace leaves an empty file for a CPU that did nothing. */
static const struct import_format *format_choose(const struct import_files *files,
						 struct error *err)
{
	const struct import_format *format = NULL;

	vec_each(files, file) {
		if (!cursor_left(&file->bytes))
			continue;
		format = format_of(file, err);
		if (!format)
			return NULL;
		if (format != &blktrace_format && files->count > 1) {
			error_set(err, ERR_USAGE, "%s is a whole recording, so import it alone",
				  file->path);
			return NULL;
		}
	}
	return format ?: format_of(files->items, err);
}

bool import_run(struct import *import, struct writer_sink sink, struct error *err)
{
	const struct import_format *format = format_choose(&import->files, err);

	if (!format)
		return false;

	AUTO_FREE void *reader = xcalloc(1, format->reader_bytes);
	bool ok = format->open(reader, import, err);

	if (ok)
		format->read(reader, import);
	ok = ok && survey_check(import, import->files.items->path, err) &&
	     capture_write(import, format, reader, sink, err);
	if (import->writer)
		writer_free(TAKE(import->writer));
	format->release(reader);
	return ok;
}

void import_release(struct import *import)
{
	vec_each(&import->preamble, event)
		event_free(*event);
	vec_release(&import->preamble);
	for (size_t source = 0; source < SOURCE_COUNT; source++)
		vec_release(&import->caveats[source]);
	vec_release(&import->notes);
	map_release_values(&import->left_out);
	names_release(&import->names);
}
