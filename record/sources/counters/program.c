// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/counters/program.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <inttypes.h>

#include "base/units.h"

#define ENTRY_PROGRAM "krec_counters_program_entry"
#define EXIT_PROGRAM "krec_counters_program_exit"

/* Sets its name, which only BTF has in full. Returns its function's type there, or 0. */
static u32 name_find(struct watched_program *program)
{
	struct bpf_func_info function = { 0 };
	struct bpf_prog_info info = { .nr_func_info = 1,
				      .func_info_rec_size = sizeof(function),
				      .func_info = (u64)&function };
	u32 size_bytes = sizeof(info);
	struct btf *types = bpf_obj_get_info_by_fd(program->fd, &info, &size_bytes) || !info.btf_id
				    ? NULL
				    : btf__load_from_kernel_by_id(info.btf_id);
	const struct btf_type *type =
		types && function.type_id ? btf__type_by_id(types, function.type_id) : NULL;

	program->name = xstrdup(type ? btf__name_by_offset(types, type->name_off) : info.name);
	btf__free(types);
	return type ? function.type_id : 0;
}

/* NULL if it can be probed. */
static const char *probe_obstacle(const struct watched_program *program, u32 function_type)
{
	const struct bpf_insn empty[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = BPF_TRACE_FENTRY,
		    .attach_btf_id = function_type, .attach_prog_fd = (u32)program->fd);

	if (!function_type)
		return "it was built without BTF";
	AUTO_CLOSE int fd = bpf_prog_load(BPF_PROG_TYPE_TRACING, NULL, "GPL", empty,
					  ARRAY_SIZE(empty), &options);
	AUTO_CLOSE int link = fd < 0 ? -1 : bpf_raw_tracepoint_open(NULL, fd);

	return link < 0 ? "this kernel refuses an fentry probe on it" : NULL;
}

bool watched_prepare(struct watched_program *program, struct recording *recording, bool counted,
		     struct error *err)
{
	program->fd = program->id > UINT32_MAX ? -ENOENT : bpf_prog_get_fd_by_id((u32)program->id);
	if (program->fd == -ENOENT)
		return fail(err, ERR_USAGE,
			    "--bpf-prog: no BPF program has the id %" PRIu64
			    "; `bpftool prog` lists them",
			    program->id);
	if (program->fd < 0)
		return fail_errno(err, "cannot open BPF program %" PRIu64, program->id);
	program->opened = true;
	program->statistics_fd = bpf_enable_stats(BPF_STATS_RUN_TIME);
	if (program->statistics_fd < 0)
		return fail_errno(err, "cannot have the kernel time BPF programs");
	u32 function_type = name_find(program);
	const char *obstacle = counted ? probe_obstacle(program, function_type) : NULL;

	program->probed = counted && !obstacle;
	if (!obstacle)
		return true;
	console_say(&recording->console, "only runs and time for BPF program %" PRIu64 ": %s",
		    program->id, obstacle);
	recording_cover(recording, SOURCE_counters,
			"BPF program %" PRIu64 " has only runs and time, because %s.", program->id,
			obstacle);
	return true;
}

static bool probe_aim(const struct watched_program *program, struct bpf_program *probe,
		      struct error *err)
{
	bpf_program__set_autoload(probe, true);
	return !bpf_program__set_attach_target(probe, program->fd, program->name) ||
	       fail_errno(err, "cannot find the function of BPF program %" PRIu64, program->id);
}

bool watched_configure(const struct watched_program *program, struct loader *loader,
		       struct error *err)
{
	return !program->probed ||
	       (probe_aim(program, loader_program(loader, ENTRY_PROGRAM), err) &&
		probe_aim(program, loader_program(loader, EXIT_PROGRAM), err));
}

bool watched_attach(struct watched_program *program, struct loader *loader, struct error *err)
{
	if (!program->probed)
		return true;
	program->exit = bpf_program__attach_trace(loader_program(loader, EXIT_PROGRAM));
	if (program->exit)
		program->entry = bpf_program__attach_trace(loader_program(loader, ENTRY_PROGRAM));
	return program->entry || fail_errno(err, "cannot probe BPF program %" PRIu64, program->id);
}

static struct counts sum_read(const struct loader *loader)
{
	size_t cpus = (size_t)libbpf_num_possible_cpus();
	AUTO_FREE struct counts *parts = xcalloc(cpus, sizeof(*parts));
	struct counts sum = { 0 };
	u32 key = READING_PROGRAM_SUM;

	bpf_map_lookup_elem(bpf_map__fd(loader_map(loader, "counters_readings")), &key, parts);
	for (size_t cpu = 0; cpu < cpus; cpu++) {
		sum.time_ns += parts[cpu].time_ns;
		for (size_t i = 0; i < COUNTERS_MAX; i++) {
			sum.values[i] += parts[cpu].values[i];
			sum.paused_ns[i] += parts[cpu].paused_ns[i];
		}
	}
	return sum;
}

void watched_read(struct watched_program *program, struct recording *recording)
{
	struct bpf_prog_info info = { 0 };
	u32 size_bytes = sizeof(info);

	if (!program->opened || bpf_obj_get_info_by_fd(program->fd, &info, &size_bytes))
		return;
	const struct counts sum = sum_read(&recording->loader);
	const u64 now_ns = clock_now_ns();
	struct event *note = NOTE(program_counts, .counted_ns = sum.time_ns - program->sum.time_ns,
				  .program = program->id, .name = NOTE_TEXT(program->name),
				  .runs = info.run_cnt - program->runs,
				  .run_ns = info.run_time_ns - program->run_ns);
	struct counts *gains = (struct counts *)(note + 1);

	gains->time_ns = now_ns - program->read_ns;
	for (size_t i = 0; i < COUNTERS_MAX; i++) {
		gains->values[i] = sum.values[i] - program->sum.values[i];
		gains->paused_ns[i] = sum.paused_ns[i] - program->sum.paused_ns[i];
	}
	if (program->read_ns)
		recording_note(recording, note);
	program->read_ns = now_ns;
	program->runs = info.run_cnt;
	program->run_ns = info.run_time_ns;
	program->sum = sum;
}

void watched_release(struct watched_program *program)
{
	if (!program->opened)
		return;
	bpf_link__destroy(program->entry);
	bpf_link__destroy(program->exit);
	guard_close(&program->statistics_fd);
	close(program->fd);
	free(program->name);
}
