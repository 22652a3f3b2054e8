// SPDX-License-Identifier: GPL-2.0-or-later
#include <bpf/bpf.h>

#include "base/buffer.h"
#include "record/sources/counters/events.h"
#include "record/sources/counters/program.h"

#define DEFAULT_COUNTERS "task-clock,context-switches,cpu-migrations,page-faults"

struct counters_source {
	struct counter_set set;
	struct watched_program program;
	struct counters_settings settings;
};

static bool option_counters(const char *value, void *into, struct error *err)
{
	return counter_set_add(into, value, err);
}

static const struct option_spec counters_options[] = {
	{ "counters", 0, "COUNTERS", "count these events for each task: cycles,page-faults",
	  INTO_AS(option_counters, struct counters_source, set) },
	{ "bpf-prog", 0, "ID", "count the runs, time and --counters of this BPF program",
	  INTO_AS(option_positive, struct counters_source, program.id) },
	{ 0 },
};

static bool counters_implied(const void *self)
{
	const struct counters_source *source = self;

	return source->set.count || source->program.id;
}

/*
 * Debian's 6.12 withholds bpf_perf_event_read_value(), and leaves only the older helper, which has
 * no times. libbpf 1.1 misreads that kernel's refusal, so this loads a program that is valid.
 */
static bool kernel_tells_pauses(void)
{
	const int size_bytes = sizeof(struct bpf_perf_event_value);
	AUTO_CLOSE int map = bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, NULL, sizeof(u32),
					    sizeof(u32), 1, NULL);
	const struct bpf_insn code[] = {
		{ BPF_LD | BPF_DW, BPF_REG_1, BPF_PSEUDO_MAP_FD, .imm = map },
		{ 0 },
		{ BPF_ALU64 | BPF_MOV, BPF_REG_2 },
		{ BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_3, BPF_REG_10 },
		{ BPF_ALU64 | BPF_SUB, BPF_REG_3, .imm = size_bytes },
		{ BPF_ALU64 | BPF_MOV, BPF_REG_4, .imm = size_bytes },
		{ BPF_JMP | BPF_CALL, .imm = BPF_FUNC_perf_event_read_value },
		{ BPF_JMP | BPF_EXIT },
	};
	AUTO_CLOSE int program = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "GPL", code,
					       ARRAY_SIZE(code), NULL);

	return program >= 0;
}

static bool counters_prepare(void *self, struct recording *recording, struct error *err)
{
	struct counters_source *source = self;
	u32 cpus = (u32)libbpf_num_possible_cpus();
	bool knows_pauses = kernel_tells_pauses();

	if (!counters_implied(source) && !counter_set_add(&source->set, DEFAULT_COUNTERS, err))
		return false;
	source->settings =
		(struct counters_settings){ source->set.count, cpus, COUNTERS_MAX, knows_pauses };
	for (u32 i = 0; i < source->set.count; i++)
		if (!strcmp(source->set.types[i]->name, "context-switches"))
			source->settings.switches = i;
	for (u32 cpu = 0; cpu < cpus; cpu++)
		if ((source->program.id || scope_has_cpu(&recording->scope, cpu)) &&
		    !counter_set_open(&source->set, cpu, !knows_pauses, err))
			return false;
	return !source->program.id ||
	       watched_prepare(&source->program, recording, source->set.count, err);
}

static bool counters_configure(void *self, struct recording *recording, struct error *err)
{
	const struct counters_source *source = self;

	loader_set(&recording->loader, "counters_settings", &source->settings,
		   sizeof(source->settings));
	bpf_map__set_max_entries(loader_map(&recording->loader, "counters_events"),
				 COUNTERS_MAX * source->settings.cpus);
	return watched_configure(&source->program, &recording->loader, err);
}

/* If it fails, as on a CPU that has gone offline, the next switch will charge. */
static void cpu_charge(const struct loader *loader, u32 cpu)
{
	LIBBPF_OPTS(bpf_test_run_opts, options, .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = cpu);

	bpf_prog_test_run_opts(loader_fd(loader, "krec_counters_flush"), &options);
}

/* Charges the task that is running on each CPU, and reads the watched program. */
static void counters_flush(void *self, struct recording *recording)
{
	struct counters_source *source = self;

	vec_each(&source->set.open, counter)
		if (!counter->index)
			cpu_charge(&recording->loader, counter->cpu);
	watched_read(&source->program, recording);
}

static bool counters_install(const struct counters_source *source, const struct loader *loader,
			     struct error *err)
{
	int events = bpf_map__fd(loader_map(loader, "counters_events"));

	vec_each(&source->set.open, counter) {
		u32 element = counter->index * source->settings.cpus + counter->cpu;

		if (bpf_map_update_elem(events, &element, &counter->fd, BPF_ANY))
			return fail_errno(err, "cannot give the counters to the kernel");
	}
	return true;
}

static void counters_cpu_online(void *self, struct recording *recording, u32 cpu, u64 since_ns)
{
	struct counters_source *source = self;
	int events = bpf_map__fd(loader_map(&recording->loader, "counters_events"));
	struct error err;

	if (!source->program.id && !scope_has_cpu(&recording->scope, cpu))
		return;
	/* New counters start from zero. A reading that fails makes the programs take a new base. */
	for (u32 i = 0; i < source->set.count; i++)
		bpf_map_delete_elem(events, &(u32){ i * source->settings.cpus + cpu });
	cpu_charge(&recording->loader, cpu);
	counter_set_close(&source->set, cpu);
	if (counter_set_open(&source->set, cpu, !source->settings.knows_pauses, &err) &&
	    counters_install(source, &recording->loader, &err))
		recording_cover(recording, SOURCE_counters,
				"CPU %u came online, and was not counted for its first %s.", cpu,
				duration_format(clock_now_ns() - since_ns).text);
	else
		recording_cover(recording, SOURCE_counters,
				"CPU %u came online, and was not counted: %s.", cpu, err.text);
	cpu_charge(&recording->loader, cpu);
}

static bool counters_attach(void *self, struct recording *recording, struct error *err)
{
	struct counters_source *source = self;
	AUTO_BUFFER struct buffer names = { 0 };

	if (!counters_install(source, &recording->loader, err))
		return false;
	for (u32 i = 0; i < source->set.count; i++)
		buffer_printf(&names, "%s%s", i ? "," : "", source->set.types[i]->name);
	recording_fact(recording, "counters_may_share", "%u", source->settings.knows_pauses);
	recording_fact(recording, "counters", "%s", buffer_string(&names));
	return watched_attach(&source->program, &recording->loader, err);
}

static char *counters_suggest(const void *self, const char *capture)
{
	return xasprintf("counters %s%s", capture,
			 ((const struct counters_source *)self)->program.id ? " --by prog" : "");
}

static void counters_release(void *self, struct recording *recording UNUSED)
{
	struct counters_source *source = self;

	watched_release(&source->program);
	counter_set_release(&source->set);
}

const struct source counters_source = {
	.id = SOURCE_counters,
	.options = counters_options,
	.state_bytes = sizeof(struct counters_source),
	.implied = counters_implied,
	.prepare = counters_prepare,
	.configure = counters_configure,
	.attach = counters_attach,
	.start = counters_flush,
	.tick = counters_flush,
	.cpu_online = counters_cpu_online,
	.stop = counters_flush,
	.suggest = counters_suggest,
	.release = counters_release,
};
