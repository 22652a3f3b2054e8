// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/namer/subjects.h"

#include "base/units.h"

#define RETRY_NS (10 * NS_PER_MS)
#define SEARCH_AGAIN_NS NS_PER_S
#define COMPARED_BYTES 64
#define PROBES_IN_COMPARED 4 /* a user probe changes a byte */

struct subject *subject_find(const struct serving *serving)
{
	return map_get(&serving->subjects, serving->task->process);
}

struct subject *subject_get(struct serving *serving)
{
	struct subject *subject = subject_find(serving);

	if (!subject) {
		subject = xmemdup(&(struct subject){ { -1 } }, sizeof(*subject));
		map_add(&serving->subjects, serving->task->process, subject);
	}
	return subject;
}

void subject_forget(struct serving *serving, u32 number)
{
	struct subject *subject = map_remove(&serving->subjects, number, NULL);

	if (!subject)
		return;
	if (subject->compiler.self)
		subject->compiler.type->free(subject->compiler.self);
	if (subject->interpreter.self)
		subject->interpreter.type->free(subject->interpreter.self);
	jit_names_release(&subject->jit_names, serving);
	guard_close(&subject->memory.fd);
	free(subject);
}

static bool memory_open(struct subject *subject)
{
	struct grant grant;

	if (subject->memory.fd < 0)
		subject->memory.fd = krec_ask(&(struct ask){ .what = ASK_MEMORY }, &grant);
	return subject->memory.fd >= 0;
}

/* How far the process has moved @file from where it was linked. */
static bool bias_find(const struct elf_file *file, const struct told_mapping *mapping, u64 *bias)
{
	vec_each(&file->code, segment)
		if (segment->offset < mapping->offset + (mapping->end - mapping->start) &&
		    mapping->offset < segment->offset + segment->size_bytes) {
			*bias = mapping->start - mapping->offset + segment->offset -
				segment->address;
			return true;
		}
	return false;
}

void subject_meet(struct serving *serving, struct loaded_binary *binary,
		  const struct told_mapping *mapping)
{
	const struct runtime_type *type = binary->runtime;

	if (binary->jit_advice)
		subject_get(serving)->jit_advice = binary->jit_advice;
	if (!type)
		return;

	struct subject *subject = subject_get(serving);
	struct attachment *attachment = type->step ? &subject->compiler : &subject->interpreter;
	AUTO_FREE char *note = NULL;
	u64 exports[RUNTIME_EXPORTS_MAX], bias;

	if (attachment->self || attachment->is_refused ||
	    serving->task->time_ns < attachment->next_try_ns)
		return;
	attachment->type = type;
	attachment->next_try_ns = clock_now_ns() + RETRY_NS;
	if (!bias_find(&binary->image.file, mapping, &bias) || !memory_open(subject))
		return;
	for (size_t i = 0; i < RUNTIME_EXPORTS_MAX; i++)
		exports[i] = binary->exports[i] ? binary->exports[i] + bias : 0;
	attachment->self = type->attach(&subject->memory, exports, &note);
	attachment->is_refused = note;
	if (note)
		answer_note(serving, note);
}

void subject_seek_compiler(struct serving *serving)
{
	struct subject *subject = subject_get(serving);
	struct told_mapping mapping;

	if (subject->compiler.self || subject->compiler.is_refused ||
	    (!subject->compiler.type && serving->task->time_ns < subject->next_search_ns))
		return;
	subject->next_search_ns = serving->task->time_ns + SEARCH_AGAIN_NS;
	for (const struct runtime_type *const *type = runtime_types; *type; type++)
		if ((*type)->file_name &&
		    serving_mapping_named(serving, (*type)->file_name, &mapping))
			subject_meet(serving, binary_of(serving, &mapping), &mapping);
}

bool subject_has_copy(struct serving *serving, const struct loaded_binary *binary,
		      const struct told_mapping *mapping, u64 address)
{
	struct subject *subject = subject_get(serving);
	const u64 start = address - address % COMPARED_BYTES;
	u8 loaded[COMPARED_BYTES], stored[COMPARED_BYTES];
	unsigned differences = 0;

	if (subject->moved_start == mapping->start)
		return true;
	if (!binary->is_elf || !memory_open(subject) ||
	    !memory_read(&subject->memory, start, loaded, sizeof(loaded)) ||
	    !elf_file_read(&binary->image.file, start - mapping->start + mapping->offset, stored,
			   sizeof(stored)))
		return false;
	for (size_t i = 0; i < COMPARED_BYTES; i++)
		differences += loaded[i] != stored[i];
	if (differences <= PROBES_IN_COMPARED)
		subject->moved_start = mapping->start;
	return differences <= PROBES_IN_COMPARED;
}
