// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/load/verifier.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "base/vec.h"
#include "base/workers.h"

#define MAX_THREADS 8
#define LOG_BYTES (16U << 20)

static const struct section {
	const char *prefix;
	enum bpf_prog_type type;
	enum bpf_attach_type attach_type;
	const char *target_prefix; /* with the rest of the section's name, a type of the kernel's */
	uint32_t target_kind, flags;
	bool is_late; /* it is seldom needed, so it is verified only then */
} sections[] = {
	{ RAW_TRACEPOINT_SECTION, BPF_PROG_TYPE_TRACING, BPF_TRACE_RAW_TP, "btf_trace_",
	  BTF_KIND_TYPEDEF },
	{ "iter/", BPF_PROG_TYPE_TRACING, BPF_TRACE_ITER, "bpf_iter_", BTF_KIND_FUNC },
	{ "iter.s/", BPF_PROG_TYPE_TRACING, BPF_TRACE_ITER, "bpf_iter_", BTF_KIND_FUNC,
	  BPF_F_SLEEPABLE },
	{ "perf_event", BPF_PROG_TYPE_PERF_EVENT },
	{ CLASSIC_TRACEPOINT_SECTION, BPF_PROG_TYPE_TRACEPOINT },
	{ "tracepoint", BPF_PROG_TYPE_TRACEPOINT },
	{ "uprobe.s", BPF_PROG_TYPE_KPROBE, .flags = BPF_F_SLEEPABLE },
	{ "uprobe", BPF_PROG_TYPE_KPROBE },
	{ "late_kprobe", BPF_PROG_TYPE_KPROBE, .is_late = true },
};

struct job {
	const struct verifier *verifier;
	const struct bpf_program *program;
	const struct section *section;
	struct bpf_prog_load_opts options; /* it owns what they point to */
	struct bpf_insn *code;
	size_t count;
	int fd; /* or a negative errno */
};

struct verifier {
	const struct btf *kernel;
	bool verbose;
	int handlers[ARRAY_SIZE(sections)];
	VEC(struct job) jobs;
};

static void *records_copy(const void *records, uint32_t count, uint32_t record_bytes)
{
	return count ? xmemdup(records, (size_t)count * record_bytes) : NULL;
}

/* Member by member, since a newer libbpf's options are larger than those that we were built with.
 */
static void options_move(struct bpf_prog_load_opts *to, struct bpf_prog_load_opts *from)
{
	to->sz = sizeof(*to);
	to->expected_attach_type = TAKE_LEAVING(from->expected_attach_type, 0);
	to->prog_flags = TAKE_LEAVING(from->prog_flags, 0);
	to->prog_btf_fd = TAKE_LEAVING(from->prog_btf_fd, 0);
	to->func_info_cnt = TAKE_LEAVING(from->func_info_cnt, 0);
	to->func_info_rec_size = TAKE_LEAVING(from->func_info_rec_size, 0);
	to->func_info =
		records_copy(TAKE(from->func_info), to->func_info_cnt, to->func_info_rec_size);
	to->line_info_cnt = TAKE_LEAVING(from->line_info_cnt, 0);
	to->line_info_rec_size = TAKE_LEAVING(from->line_info_rec_size, 0);
	to->line_info =
		records_copy(TAKE(from->line_info), to->line_info_cnt, to->line_info_rec_size);
}

static int program_defer(struct bpf_program *program, struct bpf_prog_load_opts *options,
			 long cookie)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): libbpf's cookie is a number
	struct verifier *verifier = (struct verifier *)cookie;
	struct bpf_insn empty[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
				    { .code = BPF_JMP | BPF_EXIT } };
	struct job job;

	/* libbpf takes even the padding of options for members that it does not know. */
	memset(&job, 0, sizeof(job));
	job.verifier = verifier;
	job.program = program;
	job.section = sections;
	job.fd = -1;
	while (strncmp(bpf_program__section_name(program), job.section->prefix,
		       strlen(job.section->prefix)) != 0)
		job.section++;
	job.count = bpf_program__insn_cnt(program);
	job.code = xmemdup(bpf_program__insns(program), job.count * sizeof(*job.code));
	options_move(&job.options, options);
	vec_push(&verifier->jobs, job);
	return bpf_program__set_insns(program, empty, ARRAY_SIZE(empty));
}

struct verifier *verifier_new(const struct btf *kernel, bool verbose)
{
	struct verifier *verifier = xcalloc(1, sizeof(*verifier));
	LIBBPF_OPTS(libbpf_prog_handler_opts, options, .cookie = (long)verifier,
		    .prog_prepare_load_fn = program_defer);

	verifier->kernel = kernel;
	verifier->verbose = verbose;
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		verifier->handlers[i] = libbpf_register_prog_handler(
			sections[i].prefix, BPF_PROG_TYPE_RAW_TRACEPOINT, 0, &options);
	return verifier;
}

void verifier_reset(struct verifier *verifier)
{
	vec_each(&verifier->jobs, job) {
		free(job->code);
		free((void *)job->options.func_info);
		free((void *)job->options.line_info);
		guard_close(&job->fd);
	}
	vec_release(&verifier->jobs);
}

void verifier_free(struct verifier *verifier)
{
	if (!verifier)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		libbpf_unregister_prog_handler(verifier->handlers[i]);
	verifier_reset(verifier);
	free(verifier);
}

static int job_load(struct job *job)
{
	return bpf_prog_load(job->section->type, bpf_program__name(job->program), "GPL", job->code,
			     job->count, &job->options);
}

static void job_run(void *argument)
{
	struct job *job = argument;
	const struct section *section = job->section;

	if (section->attach_type)
		job->options.expected_attach_type = section->attach_type;
	job->options.prog_flags |= section->flags;
	if (section->target_prefix) {
		AUTO_FREE char *target = xasprintf("%s%s", section->target_prefix,
						   bpf_program__section_name(job->program) +
							   strlen(section->prefix));

		job->options.attach_btf_id = (uint32_t)btf__find_by_name_kind(
			job->verifier->kernel, target, section->target_kind);
	}
	job->fd = job_load(job);
}

static void refusal_print(struct job *job)
{
	AUTO_FREE char *log = xcalloc(1, LOG_BYTES);

	job->options.log_buf = log;
	job->options.log_size = LOG_BYTES;
	job->options.log_level = 1;
	AUTO_CLOSE int fd = job_load(job);

	if (fd < 0)
		fprintf(stderr, "The kernel refuses %s:\n%s", bpf_program__name(job->program), log);
}

static int longest_first(const void *a, const void *b)
{
	return COMPARE(((const struct job *)b)->count, ((const struct job *)a)->count);
}

int verifier_run(struct verifier *verifier)
{
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);
	struct workers *workers = workers_new(cpus > 1 ? (unsigned)MIN(cpus, MAX_THREADS) : 0,
					      verifier->jobs.count, job_run);
	int result = 0;

	vec_sort(&verifier->jobs, longest_first);
	vec_each(&verifier->jobs, job)
		if (!job->section->is_late)
			workers_give(workers, job);
	for (struct job *job; (job = workers_take(workers, true));) {
		if (job->fd < 0 && verifier->verbose)
			refusal_print(job);
		result = result ?: MIN(job->fd, 0);
	}
	workers_free(workers);
	return result;
}

int verifier_run_late(struct verifier *verifier, const struct bpf_program *program)
{
	vec_each(&verifier->jobs, job)
		if (job->program == program && job->fd < 0)
			job_run(job);
	return verifier_fd(verifier, program);
}

int verifier_fd(const struct verifier *verifier, const struct bpf_program *program)
{
	vec_each(&verifier->jobs, job)
		if (job->program == program)
			return job->fd;
	return bpf_program__fd(program);
}
