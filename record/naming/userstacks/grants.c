// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/userstacks/grants.h"

#include <libgen.h>

#include "base/units.h"
#include "record/naming/userstacks/openings.h"
#include "symbols/debug_files.h"

#define BAN_NS NS_PER_S
#define BAN_MAX_DOUBLINGS 12
#define PROCESS_BAN_NS (10 * NS_PER_S)

struct jit_files *process_jit_files(struct processes *processes, struct process *process)
{
	if (!process->jit)
		process->jit =
			jit_files_new(process->pid, process->started_ns, processes->timed_jobs);
	return process->jit;
}

void mapping_tell(const struct granting *granting, const struct mapping *mapping,
		  struct told_mapping *told)
{
	const struct binary *binary =
		mapping->file || mapping->kind == MAPPING_VDSO
			? binaries_of(granting->asking->binaries, mapping, granting->time_ns)
			: NULL;

	memset(told, 0, sizeof(*told));
	told->start = mapping->start;
	told->end = mapping->end;
	told->offset = mapping_offset_at(mapping, mapping->start);
	told->kind = (u8)mapping->kind;
	if (!binary)
		return;
	told->binary = binary->number;
	told->is_described = binary->object;
	told->may_be_generated = !strncmp(binary->path, "/memfd:", strlen("/memfd:")) ||
				 !strcmp(binary->path, "/dev/zero") ||
				 !strcmp(binary->path, "/anon_hugepage");
}

static struct mapping *mapping_asked(const struct space *space, const struct ask *ask)
{
	if (ask->what != ASK_MAPPING_NAMED)
		return (struct mapping *)space_find(space, ask->address);
	for (size_t i = 0; space && i < space->count; i++)
		if (space->items[i].kind == MAPPING_FILE &&
		    !strcmp(strrchr(space->items[i].file->path, '/') + 1, ask->name))
			return &space->items[i];
	return NULL;
}

/* The places are gdb's. For the caller to free; or NULL. */
static char *debug_path(const struct ask *ask, const char *binary_path)
{
	AUTO_FREE char *copy = xstrdup(binary_path);
	const char *folder = dirname(copy), *name = ask->name;

	if (ask->what == ASK_DEBUG_FILE)
		return build_id_is_valid(name)
			       ? xasprintf(SYSTEM_DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", name,
					   name + 2)
			       : NULL;
	if (strchr(name, '/') || *folder != '/')
		return NULL;
	return xasprintf("%s%s/%s%s", ask->number == 2 ? SYSTEM_DEBUG_DIRECTORY : "", folder,
			 ask->number == 1 ? ".debug/" : "", name);
}

static int file_grant(const struct granting *granting, const struct mapping *mapping,
		      const struct ask *ask, struct grant *grant)
{
	struct asking *asking = granting->asking;
	struct binary *binary = binaries_of(asking->binaries, mapping, granting->time_ns);

	if (ask->what != ASK_IMAGE) {
		AUTO_FREE char *path = debug_path(ask, binary->path);

		return path ? opening_debug_file(asking->processes, granting->process, path) : -1;
	}

	const bool is_banned = binary->strikes && (clock_now_ns() < binary->banned_until_ns ||
						   link_has_stuck(&asking->link));
	const int fd = is_banned ? -1
				 : opening_image(asking->processes, granting->process, mapping,
						 &grant->version);

	if (fd < 0 && binary->state == IMAGE_READABLE)
		binary_mark_unreadable(asking->binaries, binary, granting->time_ns);
	return fd;
}

static int process_grant(const struct granting *granting, enum asked what)
{
	struct processes *processes = granting->asking->processes;
	struct process *process = granting->process;

	if (process->hung || clock_now_ns() < process->banned_until_ns)
		return -1;
	if (what == ASK_MEMORY)
		return opening_memory(processes, process);
	if (what == ASK_PERF_MAP)
		return jit_files_open_map(process_jit_files(processes, process),
					  processes->timed_jobs);
	return jit_files_open_dump(process_jit_files(processes, process), process->space,
				   processes->timed_jobs);
}

static int task_grant(const struct granting *granting, const struct ask *ask, struct grant *granted)
{
	if (ask->what == ASK_MEMORY || ask->what == ASK_PERF_MAP || ask->what == ASK_JIT_DUMP)
		return process_grant(granting, (enum asked)ask->what);

	struct mapping *mapping = mapping_asked(granting->process->space, ask);

	if (!mapping)
		return -1;
	if (ask->what != ASK_MAPPING && ask->what != ASK_MAPPING_NAMED)
		return mapping->file || mapping->kind == MAPPING_VDSO
			       ? file_grant(granting, mapping, ask, granted)
			       : -1;
	mapping_tell(granting, mapping, &granted->mapping);
	granted->is_granted = mapping->is_asked_for = true;
	return -1;
}

struct granting *grantings_find(const struct grantings *grantings, u32 number)
{
	vec_each(grantings, granting)
		if (granting->process->number == number)
			return granting;
	return grantings->items;
}

static int grant(void *context, const struct ask *ask, struct grant *granted)
{
	const struct grantings *grantings = context;

	return task_grant(grantings_find(grantings, grantings->items->asking->link.status->process),
			  ask, granted);
}

static void take_back(void *context, int fd)
{
	opening_close(((const struct grantings *)context)->items->asking->processes, fd);
}

struct granter granter_of(struct grantings *grantings)
{
	return (struct granter){ grant, take_back, grantings };
}

const char *blamed_ban(const struct granting *granting)
{
	const struct namer_status *blamed = &granting->asking->link.blamed;
	struct binary *binary = map_get(&granting->asking->binaries->by_number, blamed->binary);

	if (binary) {
		binary->banned_until_ns =
			clock_now_ns() + (BAN_NS << MIN(binary->strikes, BAN_MAX_DOUBLINGS));
		binary->strikes += 2;
		return binary->path;
	}
	if (blamed->process != granting->process->number)
		return NULL;
	granting->process->banned_until_ns = clock_now_ns() + PROCESS_BAN_NS;
	return "a process's memory or its map of generated code";
}
