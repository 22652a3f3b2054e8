// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/namer/namer.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "record/namer/messages.h"
#include "record/namer/sandbox.h"
#include "record/namer/subjects.h"
#include "record/namer/walk.h"

/* Returns where the task ends. */
static const void *task_open(struct serving *serving, const struct task *task)
{
	const struct told_mapping *mappings = (const void *)(task + 1);
	const u64 *addresses = (const void *)(mappings + task->mapping_count);
	const struct script_frame *script = (const void *)(addresses + task->address_count);

	serving->task = task;
	serving->task_count++;
	serving->mappings.count = 0;
	for (u32 i = 0; i < task->mapping_count; i++)
		vec_push(&serving->mappings, mappings[i]);
	serving->addresses = addresses;
	serving->script = task->script_count ? script : NULL;
	serving->copy = task->copy_bytes ? (const void *)(script + task->script_count) : NULL;
	return (const char *)(script + task->script_count) + task->copy_bytes;
}

/* The task's one mapping is the code before the variable. */
static void variable_answer(struct serving *serving)
{
	const struct told_mapping mapping = *serving->mappings.items;
	struct loaded_binary *binary = binary_of(serving, &mapping);
	AUTO_FREE char *name = binary_variable_at(
		serving, binary, *serving->addresses - mapping.start + mapping.offset);
	const char *lock = name && binary->runtime && binary->runtime->lock_of_variable
				   ? binary->runtime->lock_of_variable(name)
				   : NULL;

	ANSWER(serving, ITEM_VARIABLE, lock != NULL);
	answer_text(serving, lock ?: name);
}

static void tasks_serve(struct serving *serving, const void *tasks, size_t size_bytes)
{
	const u32 type = MESSAGE_ANSWER;

	serving->answer.count = 0;
	buffer_add(&serving->answer, &type, sizeof(type));
	for (const void *next = tasks; (const char *)next < (const char *)tasks + size_bytes &&
				       serving->answer.count < MESSAGE_MAX_BYTES / 4;) {
		next = task_open(serving, next);
		serving->status->process = serving->task->process;
		(serving->task->type == MESSAGE_WALK ? walk_answer : variable_answer)(serving);
		serving->status->process = 0;
		binaries_trim(serving);
	}
	if (!message_send(NAMER_SOCKET_FD,
			  &(struct iovec){ serving->answer.items, serving->answer.count }, 1, -1,
			  0))
		_exit(0);
}

void namer_main(void)
{
	struct rlimit descriptors = { 0 };

	getrlimit(RLIMIT_NOFILE, &descriptors);

	struct serving serving = { mmap(NULL, sizeof(*serving.status), PROT_READ | PROT_WRITE,
					MAP_SHARED, NAMER_STATUS_FD, 0),
				   .descriptors_max = descriptors.rlim_cur };
	void *message = xmalloc(MESSAGE_MAX_BYTES);
	const struct forget *forget = message;

	prctl(PR_SET_NAME, NAMER_NAME, 0, 0, 0);
	if (serving.status == MAP_FAILED || close(NAMER_STATUS_FD) || !sandbox_enter())
		_exit(1);
	for (ssize_t got;
	     (got = message_receive(NAMER_SOCKET_FD, message, MESSAGE_MAX_BYTES, NULL)) > 0;) {
		if (forget->type != MESSAGE_FORGET) {
			tasks_serve(&serving, message, (size_t)got);
			continue;
		}
		binary_forget(&serving, forget->binary);
		subject_forget(&serving, forget->process);
	}
	_exit(0);
}
