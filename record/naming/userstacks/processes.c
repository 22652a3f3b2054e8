// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/userstacks/processes.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>

#include "base/file.h"
#include "base/units.h"
#include "record/procfs.h"

#define FIRST_SCAN_NS \
	(100 * NS_PER_MS) /* at the start; the remaining processes are read on demand */
#define CHECK_MAX_NS (5 * NS_PER_S)
#define REREAD_NS (250 * NS_PER_MS)

struct maps_read {
	u32 pid;
	struct buffer text;
};

static void process_clear(struct processes *processes, struct process *process)
{
	if (process->number && processes->forget)
		processes->forget(processes->context, process);
	space_drop(TAKE(process->space), &processes->files);
	jit_files_free(TAKE(process->jit));
	*process = (struct process){ process->pid, process->parent_pid };
}

static void process_remove(struct processes *processes, struct process *process)
{
	map_remove(&processes->table, process->pid, process);
	process_clear(processes, process);
	free(process);
}

static void remove_all(struct processes *processes)
{
	map_each(&processes->table, slot)
		process_clear(processes, slot->value);
	map_release_values(&processes->table);
}

static struct process *process_get(struct processes *processes, u32 pid)
{
	struct process *process = map_get(&processes->table, pid);

	if (!process) {
		process = xcalloc(1, sizeof(*process));
		process->pid = pid;
		map_add(&processes->table, pid, process);
	}
	return process;
}

static void pin_mapping(struct processes *processes, const struct process *process,
			const struct mapping *mapping)
{
	if (mapping->file)
		files_pin(&processes->files, mapping->file,
			  &(struct file_whereabouts){ process->pid, process->parent_pid,
						      mapping->start, mapping->end });
}

static void apply_fork(struct processes *processes, const struct change *change)
{
	struct process *parent = map_get(&processes->table, change->parent_pid);
	struct process *child = map_get(&processes->table, change->pid);

	if (child)
		process_remove(processes, child);
	if (!parent)
		return;
	child = process_get(processes, change->pid);
	child->parent_pid = parent->pid;
	child->space = space_hold(parent->space);
	child->started_ns = child->changed_ns = change->time_ns;
}

static void apply_map(struct processes *processes, struct process *process,
		      const struct mapping *mapping)
{
	if (processes->scoped)
		pin_mapping(processes, process, mapping);
	space_map(&process->space, &processes->files, mapping);
	if (mapping->kind == MAPPING_ANONYMOUS && !process->jit)
		process->jit =
			jit_files_new(process->pid, process->started_ns, processes->timed_jobs);
}

static void apply(struct processes *processes, const struct change *change)
{
	struct process *process = map_get(&processes->table, change->pid);

	if (change->type == CHANGE_LOSS) {
		remove_all(processes);
		processes->blind_until_ns = MAX(processes->blind_until_ns, change->mapping.end);

	} else if (change->type == CHANGE_FORK) {
		apply_fork(processes, change);
	} else if (change->type == CHANGE_EXEC && change->time_ns > processes->blind_until_ns &&
		   (process || !processes->scoped)) {
		process = process_get(processes, change->pid);
		process_clear(processes, process);
		process->started_ns = process->changed_ns = change->time_ns;
	} else if (change->type == CHANGE_MAP && process) {
		apply_map(processes, process, &change->mapping);
		process->changed_ns = change->time_ns;
	} else if (change->type == CHANGE_EXIT && process) {
		process->exit_ns = change->time_ns;
		process->next_read_ns = 0;
	} else {
		files_drop(&processes->files, change->mapping.file);
	}
}

static int change_compare(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns)
					: COMPARE(a->sequence, b->sequence);
}

static void refill(struct processes *processes)
{
	struct changes *queue = &processes->queue;

	if (processes->applied) {
		queue->count -= processes->applied;
		memmove(queue->items, queue->items + processes->applied,
			queue->count * sizeof(*queue->items));
		processes->applied = 0;
	}

	size_t before = queue->count;

	processes->known_until_ns =
		processes->sideband ? sideband_take(processes->sideband, queue) : UINT64_MAX;
	if (queue->count > before)
		vec_sort(queue, change_compare);
}

void processes_advance(struct processes *processes, u64 time_ns)
{
	const struct changes *queue = &processes->queue;

	if (time_ns >= processes->known_until_ns)
		refill(processes);
	while (processes->applied < queue->count &&
	       queue->items[processes->applied].time_ns <= time_ns)
		apply(processes, &queue->items[processes->applied++]);
}

/* This waits for the process's mmap lock, which a hung page fault can hold. */
static void maps_read_run(void *job)
{
	struct maps_read *read = job;
	AUTO_CLOSE int fd = procfs_open(read->pid, "maps", O_RDONLY);
	AUTO_FCLOSE FILE *maps = fd < 0 ? NULL : fdopen(TAKE_FD(fd), "r");
	AUTO_FREE char *line = NULL;
	AUTO_BUFFER struct buffer before = { 0 };
	size_t capacity = 0;

	while (maps && getline(&line, &capacity, maps) > 0) {
		const char *permissions = strchr(line, ' ');

		const bool is_code =
			permissions && memchr(permissions, 'x', strnlen(permissions, 4));

		/* The line before code tells whose place that has, if it is anonymous. */
		if (is_code) {
			buffer_add(&read->text, before.items, before.count);
			buffer_add_string(&read->text, line);
		}
		before.count = 0;
		if (!is_code)
			buffer_add_string(&before, line);
	}
}

static void maps_read_free(void *job)
{
	vec_release(&((struct maps_read *)job)->text);
	free(job);
}

/* Takes out of @space, which is as of now, what the changes still to be applied put there. */
static bool rewind_space(struct processes *processes, u32 pid, struct space **space)
{
	refill(processes);
	vec_each(&processes->queue, change) {
		if (change->type == CHANGE_LOSS)
			return false;
		if (change->pid != pid || change->type == CHANGE_EXIT)
			continue;
		if (change->type != CHANGE_MAP)
			return false;
		space_unmap(space, &processes->files, change->mapping.start, change->mapping.end);
	}
	return true;
}

/* Learns from /proc what no change has told. */
static void process_read(struct processes *processes, struct process *process)
{
	struct maps_read *read = xcalloc(1, sizeof(*read));

	read->pid = process->pid;
	if (!timed_job_run(processes->timed_jobs, maps_read_run, maps_read_free, read)) {
		process->hung = true;
		return;
	}

	struct space *space =
		space_parse(buffer_string(&read->text), &processes->files, clock_now_ns());

	maps_read_free(read);
	if (space && rewind_space(processes, process->pid, &space)) {
		space_drop(process->space, &processes->files);
		process->space = TAKE(space);
	} else if (!space && !process->space) {
		process->exit_ns = clock_now_ns();
	}
	space_drop(space, &processes->files);
}

struct process *processes_find(struct processes *processes, u32 pid, u32 tid, u64 time_ns,
			       u64 address)
{
	processes_advance(processes, time_ns);
	if (!pid || time_ns <= processes->blind_until_ns)
		return NULL;

	struct process *process = map_get(&processes->table, pid);

	if (UNLIKELY(!process)) {
		process = process_get(processes, pid);
		/* What was learned under its id before may be another's. */
		process->changed_ns = time_ns;
		/* In a scope, a stranger descends from a set-id program: nothing about it will be
		 * reported. */
		process->exit_ns = processes->scoped ? time_ns : 0;
	}

	/*
	 * The kernel reports no mremap(). When a set-id program starts, it reports an exit in place
	 * of the exec, and nothing more.
	 */
	bool doubtful = !processes->sideband || (process->exit_ns && tid == pid) ||
			!process->space || (address && !space_find(process->space, address));

	if (UNLIKELY(doubtful) && time_ns >= process->next_read_ns && !process->hung) {
		process->next_read_ns = time_ns + REREAD_NS;
		process_read(processes, process);
	}
	return process;
}

u64 processes_change_before(struct processes *processes, u32 pid, u64 time_ns)
{
	processes_advance(processes, time_ns);

	const struct process *process = map_get(&processes->table, pid);

	return process && !process->exit_ns && processes->sideband ? process->changed_ns
								   : UINT64_MAX;
}

static struct numbers scope_pids(const struct numbers *scope)
{
	AUTO(map_release) struct map seen = { 0 };
	struct numbers pids = { 0 };

	vec_each(scope, id) {
		u64 pid = *id;

		/* The id that it gives is in the namespace of /proc. */
		if (procfs_number((u32)*id) == *id)
			procfs_status((u32)*id, "Tgid", &pid, NULL);
		if (!map_get(&seen, pid)) {
			map_add(&seen, pid, &seen);
			vec_push(&pids, pid);
		}
	}
	return pids;
}

/* A process that ends or execs before its first stack is named could not be read any more. */
static void scan(struct processes *processes, const struct numbers *pids)
{
	u64 deadline_ns = clock_now_ns() + FIRST_SCAN_NS;

	vec_each(pids, pid) {
		if (!processes->scoped && clock_now_ns() > deadline_ns)
			return;

		struct process *process = process_get(processes, (u32)*pid);

		process_read(processes, process);
		for (size_t i = 0; processes->scoped && process->space && i < process->space->count;
		     i++)
			pin_mapping(processes, process, &process->space->items[i]);
	}
}

/* The newest come first: they are the likeliest to end soon. */
static int descending(const void *left, const void *right)
{
	return COMPARE(*(const u64 *)right, *(const u64 *)left);
}

bool processes_init(struct processes *processes, const struct numbers *scope, int bell_fd,
		    struct timed_jobs *timed_jobs, struct error *err)
{
	AUTO_VEC struct numbers pids = scope_pids(scope);

	*processes = (struct processes){ .timed_jobs = timed_jobs, .scoped = pids.count };
	files_init(&processes->files);
	processes->sideband = sideband_new(&processes->files, &pids, bell_fd, err);
	if (!processes->scoped)
		procfs_list(0, &pids);
	vec_sort(&pids, descending);
	scan(processes, &pids);
	return processes->sideband;
}

void processes_release(struct processes *processes)
{
	sideband_free(TAKE(processes->sideband));
	for (size_t i = processes->applied; i < processes->queue.count; i++)
		files_drop(&processes->files, processes->queue.items[i].mapping.file);
	vec_release(&processes->queue);
	remove_all(processes);
}

/* Kernel threads pass for processes that are ending, so one that lingers is checked less often. */
static void departure_check(struct process *process, u64 time_ns)
{
	if (time_ns < process->next_check_ns)
		return;
	if (kill((pid_t)process->pid, 0) && errno == ESRCH)
		process->gone_ns = clock_now_ns();
	else if (process->exit_ns && process->exit_ns < time_ns)
		process->next_check_ns =
			time_ns + MIN((time_ns - process->exit_ns) / 2, CHECK_MAX_NS);
}

void processes_sweep(struct processes *processes, u64 time_ns)
{
	AUTO_VEC VEC(struct process *) ended = { 0 };

	map_each(&processes->table, slot) {
		struct process *process = slot->value;

		if (process->gone_ns && process->gone_ns < time_ns)
			vec_push(&ended, process);
		else if (!process->gone_ns && (process->exit_ns || !processes->sideband))
			departure_check(process, time_ns);
	}
	vec_each(&ended, process)
		process_remove(processes, *process);
}
