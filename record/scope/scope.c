// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/scope/scope.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <sched.h>
#include <sys/stat.h>

#include "base/file.h"
#include "record/scope/name_globs.h"
#include <unistd.h>

/* PROC_PID_INIT_INO: the first namespace, and the only one without CONFIG_PID_NS. */
#define INITIAL_PID_NAMESPACE 0xeffffffcU

const struct option_spec scope_options[] = {
	{ "command", 'c', NULL, "record only COMMAND and its descendants",
	  INTO(struct scope, command) },
	{ "pid", 'p', "PIDS", "record only these processes, with all their threads",
	  INTO(struct scope, pids) },
	{ "children", 0, NULL, "with -p or --comm, also their present and future descendants",
	  INTO(struct scope, children) },
	{ "comm", 0, "GLOB",
	  "record only the processes of this name, present and future; repeatable",
	  INTO(struct scope, names) },
	{ "tid", 't', "TIDS", "record only these threads", INTO(struct scope, tids) },
	{ "cpu", 'C', "CPUS", "record only what starts on these CPUs, such as 0,4-7",
	  INTO(struct scope, cpus) },
	{ "cgroup", 'G', "CGROUP", "record only this cgroup and those beneath it",
	  INTO(struct scope, cgroup) },
	{ "unit", 0, "NAME", "record only this systemd unit, such as nginx or cron.service",
	  INTO(struct scope, unit) },
	{ "exclude-pid", 0, "PIDS", "leave these processes out",
	  INTO(struct scope, excluded_pids) },
	{ "filter", 0, "EXPR",
	  "record only the spans that match, a call with all that is beneath it: 'comm ~ \"pg*\" && duration > 10ms'; @FILE reads it from a file; repeatable",
	  INTO(struct scope, filter.arguments) },
	{ 0 },
};

static bool task_exists(u64 id)
{
	return id && id <= INT32_MAX && (sched_getscheduler((pid_t)id) >= 0 || errno != ESRCH);
}

/* Whether /proc shows our own PID namespace. After `unshare -p` it may show the outer one. */
static bool proc_is_ours(void)
{
	char link[32] = "";

	return readlink("/proc/self", link, sizeof(link) - 1) > 0 &&
	       strtol(link, NULL, 10) == getpid();
}

static u64 status_number(u64 id, const char *label)
{
	AUTO_FREE char *status =
		proc_is_ours() ? file_read_string("/proc/%" PRIu64 "/status", id) : NULL;
	const char *line = status ? strstr(status, label) : NULL;

	return line ? strtoull(line + strlen(label), NULL, 10) : 0;
}

static bool ids_check(const struct numbers *ids, const char *option, bool processes,
		      struct error *err)
{
	vec_each(ids, id) {
		if (!task_exists(*id))
			return fail(err, ERR_USAGE,
				    "%s: there is no %s %" PRIu64 "; `ps -eL` lists them", option,
				    processes ? "process" : "thread", *id);
		u64 pid = status_number(*id, "\nTgid:");

		if (processes && pid && pid != *id)
			return fail(err, ERR_USAGE,
				    "%s: %" PRIu64 " is a thread of process %" PRIu64
				    "; name that, or the thread with -t",
				    option, *id, pid);
	}
	return true;
}

static bool numbers_have(const struct numbers *numbers, u64 wanted)
{
	vec_each(numbers, number)
		if (*number == wanted)
			return true;
	return false;
}

/* One that is born after this is known by its parent, as the kernel's tasks are listed in order. */
static void descendants_find(struct scope *scope)
{
	AUTO_VEC struct numbers ids = { 0 }, parents = { 0 };
	glob_t folders;

	if (glob("/proc/[0-9]*", GLOB_NOSORT, NULL, &folders))
		return;
	for (size_t i = 0; i < folders.gl_pathc; i++) {
		vec_push(&ids, strtoull(folders.gl_pathv[i] + strlen("/proc/"), NULL, 10));
		vec_push(&parents, status_number(vec_last(&ids), "\nPPid:"));
	}
	globfree(&folders);
	for (size_t done = 0; done < scope->pids.count + scope->descendants.count; done++) {
		const u64 parent = done < scope->pids.count
					   ? scope->pids.items[done]
					   : scope->descendants.items[done - scope->pids.count];

		for (size_t i = 0; i < ids.count; i++)
			if (parents.items[i] == parent && !numbers_have(&scope->pids, ids.items[i]))
				vec_push(&scope->descendants, ids.items[i]);
	}
}

bool scope_resolve(struct scope *scope, pid_t command_pid, struct error *err)
{
	int cpus = libbpf_num_possible_cpus();

	if (scope->command && !command_pid)
		return fail(err, ERR_USAGE, "-c needs a command: krec -c -- COMMAND");
	if (scope->children && !scope->pids.count && !scope->names.count && !scope->unit)
		return fail(
			err, ERR_USAGE,
			"--children needs -p PIDS or --comm GLOB; -c always has COMMAND's descendants");
	if (scope->unit && scope->cgroup)
		return fail(err, ERR_USAGE, "--unit is a cgroup too, so it cannot go with -G");
	if (scope->pids.count)
		descendants_find(scope);
	if (!scope->children)
		scope->left_out_descendants = TAKE_LEAVING(scope->descendants.count, 0);
	scope->command_pid = scope->command ? command_pid : 0;
	vec_each(&scope->cpus, cpu)
		if (*cpu >= (u64)MIN(cpus, SCOPE_MAX_CPUS))
			return fail(err, ERR_USAGE,
				    "-C: there is no CPU %" PRIu64 "; this machine has 0-%d", *cpu,
				    cpus - 1);
	return ids_check(&scope->pids, "-p", true, err) &&
	       ids_check(&scope->tids, "-t", false, err) &&
	       ids_check(&scope->excluded_pids, "--exclude-pid", true, err) &&
	       name_globs_compile(&scope->names, &scope->name_matcher, err) &&
	       (!scope->unit || cgroup_of_unit(scope->unit, &scope->found_cgroup, err)) &&
	       (!scope->cgroup || cgroup_find(scope->cgroup, &scope->found_cgroup, err));
}

void scope_release(struct scope *scope)
{
	scope_filter_release(&scope->filter);
	vec_release(&scope->descendants);
	vec_release(&scope->names);
	vec_release(&scope->pids);
	vec_release(&scope->tids);
	vec_release(&scope->cpus);
	vec_release(&scope->excluded_pids);
}

bool scope_names_tasks(const struct scope *scope)
{
	return scope->command || scope->pids.count || scope->tids.count || scope->names.count;
}

bool scope_is_narrowed(const struct scope *scope)
{
	return scope_names_tasks(scope) || scope->cpus.count || scope->cgroup || scope->unit ||
	       scope->excluded_pids.count;
}

bool scope_has_cpu(const struct scope *scope, u64 cpu)
{
	return !scope->cpus.count || numbers_have(&scope->cpus, cpu);
}

void scope_configure(const struct scope *scope, struct loader *loader, struct settings *settings)
{
	size_t ids = scope->pids.count + scope->descendants.count + scope->tids.count +
		     scope->excluded_pids.count;
	struct stat namespace;

	settings->pid_namespace = stat("/proc/self/ns/pid", &namespace) ? INITIAL_PID_NAMESPACE
									: (u32) namespace.st_ino;
	settings->by_task = scope_names_tasks(scope);
	settings->by_cpu = scope->cpus.count > 0;
	settings->scoped = scope_is_narrowed(scope);
	settings->has_cgroup_v1 = cgroups_have_v1();
	settings->page_shift = (u8)__builtin_ctzl((unsigned long)sysconf(_SC_PAGESIZE));
	settings->cgroup_hierarchy = scope->found_cgroup.hierarchy;
	settings->cgroup_id = scope->found_cgroup.id;
	settings->names = scope->name_matcher;
	settings->named_membership = scope->children ? MEMBER_COMMAND : MEMBER_NAMED;
	vec_each(&scope->cpus, cpu)
		settings->cpus[*cpu / 64] |= 1ULL << *cpu % 64;
	bpf_map__set_max_entries(loader_map(loader, "scope_ids"), (u32)ids + 2);
}

static bool member_add(int map_fd, bool is_thread, u64 id, u32 membership)
{
	u64 key = SCOPE_KEY(is_thread, id);
	u32 known = 0;

	bpf_map_lookup_elem(map_fd, &key, &known);
	known |= membership;
	return !bpf_map_update_elem(map_fd, &key, &known, BPF_ANY);
}

void scope_mark_readers(const struct scope *scope, struct loader *loader)
{
	int map_fd = bpf_map__fd(loader_map(loader, "scope_ids"));
	AUTO_FREE char *ours = realpath("/proc/self", NULL);
	struct stat output, input;
	glob_t inputs;

	if (scope_names_tasks(scope))
		return;
	/* In a /proc of another PID namespace, the ids are not ours. */
	if (fstat(STDOUT_FILENO, &output) || !S_ISFIFO(output.st_mode) || !ours ||
	    strtol(ours + strlen("/proc/"), NULL, 10) != getpid() ||
	    glob("/proc/[0-9]*/fd/0", GLOB_NOSORT, NULL, &inputs))
		return;
	for (size_t i = 0; i < inputs.gl_pathc; i++) {
		char target[8];

		/* stat() alone could hang on another process's dead mount. */
		if (readlink(inputs.gl_pathv[i], target, sizeof(target)) == sizeof(target) &&
		    !strncmp(target, "pipe:", 5) && !stat(inputs.gl_pathv[i], &input) &&
		    input.st_ino == output.st_ino)
			member_add(map_fd, false,
				   strtoull(inputs.gl_pathv[i] + strlen("/proc/"), NULL, 10),
				   MEMBER_RECORDER);
	}
	globfree(&inputs);
}

bool scope_install(const struct scope *scope, struct loader *loader, struct error *err)
{
	int fd = bpf_map__fd(loader_map(loader, "scope_ids"));
	bool done = member_add(fd, false, (u64)getpid(), MEMBER_RECORDER);

	if (scope->command_pid)
		done &= member_add(fd, false, (u64)scope->command_pid, MEMBER_AWAITED);
	vec_each(&scope->pids, id)
		done &= member_add(fd, false, *id,
				   scope->children ? MEMBER_COMMAND : MEMBER_PROCESS);
	vec_each(&scope->descendants, id)
		done &= member_add(fd, false, *id, MEMBER_COMMAND);
	vec_each(&scope->tids, id)
		done &= member_add(fd, true, *id, MEMBER_THREAD);
	vec_each(&scope->excluded_pids, id)
		done &= member_add(fd, false, *id, MEMBER_EXCLUDED);
	return done || fail_errno(err, "cannot give the scope to the kernel");
}

struct numbers scope_ids(const struct scope *scope)
{
	struct numbers ids = { 0 };

	if (scope->names.count)
		return ids;
	if (scope->command_pid)
		vec_push(&ids, (u64)scope->command_pid);
	vec_each(&scope->pids, id)
		vec_push(&ids, *id);
	vec_each(&scope->descendants, id)
		vec_push(&ids, *id);
	vec_each(&scope->tids, id)
		vec_push(&ids, *id);
	return ids;
}

static bool is_zombie(u64 id)
{
	AUTO_FREE char *status =
		proc_is_ours() ? file_read_string("/proc/%" PRIu64 "/status", id) : NULL;

	return status && strstr(status, "\nState:\tZ") && strstr(status, "\nThreads:\t1\n");
}

bool process_is_alive(u64 id)
{
	return task_exists(id) && !is_zombie(id);
}

bool scope_is_deserted(const struct scope *scope)
{
	AUTO_VEC struct numbers ids = scope_ids(scope);

	vec_each(&ids, id)
		if (process_is_alive(*id))
			return false;
	return ids.count > 0;
}

static void numbers_describe(struct buffer *text, const char *label, const struct numbers *numbers)
{
	vec_each(numbers, number) {
		if (number == numbers->items)
			buffer_printf(text, "%s%s ", text->count ? ", " : "", label);
		buffer_printf(text, "%s%" PRIu64, number == numbers->items ? "" : ",", *number);
	}
}

char *scope_describe(const struct scope *scope)
{
	struct buffer text = { 0 };

	if (scope->command)
		buffer_add_string(&text, "the command and its descendants");
	numbers_describe(&text, "pid", &scope->pids);
	vec_each(&scope->names, name)
		buffer_printf(&text, "%sprocesses named %s", text.count ? ", " : "", *name);
	buffer_add_string(&text, scope->children && text.count ? " and descendants" : "");
	numbers_describe(&text, "tid", &scope->tids);
	if (!text.count)
		buffer_add_string(&text,
				  scope_is_narrowed(scope) ? "all tasks" : "the whole machine");
	numbers_describe(&text, "on CPU", &scope->cpus);
	if (scope->cgroup)
		buffer_printf(&text, ", in cgroup %s", scope->cgroup);
	if (scope->unit)
		buffer_printf(&text, ", in the unit %s", scope->unit);
	numbers_describe(&text, "except pid", &scope->excluded_pids);
	if (scope->filter.filter) {
		AUTO_FREE char *filter = filter_print(scope->filter.filter);

		buffer_printf(&text, ", where %s", filter);
	}
	return buffer_string(&text);
}
