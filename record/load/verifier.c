// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/load/verifier.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>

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
} sections[] = {
	{ TRACEPOINT_SECTION, BPF_PROG_TYPE_TRACING, BPF_TRACE_RAW_TP, "btf_trace_",
	  BTF_KIND_TYPEDEF },
	{ "iter/", BPF_PROG_TYPE_TRACING, BPF_TRACE_ITER, "bpf_iter_", BTF_KIND_FUNC },
	{ "iter.s/", BPF_PROG_TYPE_TRACING, BPF_TRACE_ITER, "bpf_iter_", BTF_KIND_FUNC,
	  BPF_F_SLEEPABLE },
	{ "perf_event", BPF_PROG_TYPE_PERF_EVENT },
};

struct job {
	const struct verifier *verifier;
	const struct bpf_program *program;
	const struct section *section;
	struct bpf_prog_load_opts options; /* what they point to lasts as long as the object */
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

static int program_defer(struct bpf_program *program, struct bpf_prog_load_opts *options,
			 long cookie)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): libbpf's cookie is a number
	struct verifier *verifier = (struct verifier *)cookie;
	struct bpf_insn stand_in[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
				       { .code = BPF_JMP | BPF_EXIT } };
	struct job job = { verifier, program, sections, *options,
			   .count = bpf_program__insn_cnt(program) };

	while (strncmp(bpf_program__section_name(program), job.section->prefix,
		       strlen(job.section->prefix)) != 0)
		job.section++;
	job.code = xmemdup(bpf_program__insns(program), job.count * sizeof(*job.code));
	vec_push(&verifier->jobs, job);
	*options = (struct bpf_prog_load_opts){ .sz = options->sz };
	return bpf_program__set_insns(program, stand_in, ARRAY_SIZE(stand_in));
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
	vec_each(&verifier->jobs, job)
		free(job->code);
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

/* Returns 0 or a negative errno. */
static int job_finish(struct job *job)
{
	AUTO_CLOSE int fd = job->fd;

	if (fd < 0 && job->verifier->verbose)
		refusal_print(job);
	if (fd < 0)
		return fd;
	return dup3(fd, bpf_program__fd(job->program), O_CLOEXEC) < 0 ? -errno : 0;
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
		workers_give(workers, job);
	for (struct job *job; (job = workers_take(workers, true));) {
		int own = job_finish(job);

		result = result ?: own;
	}
	workers_free(workers);
	return result;
}
