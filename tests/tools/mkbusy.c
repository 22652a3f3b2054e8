// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * mkbusy ROUNDS PROGRAMS > CAPTURE
 *
 * A capture of any size, of a machine on which PROGRAMS programs come and go, sixteen at a time. In
 * each round, one of them is woken, runs, reads from a disk inside a measured call, is sampled and
 * sleeps: 12 events. Each program adds 4, and is one of 1,000 files, with its own name and stacks.
 */
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "format/writer.h"

#define START_NS (1000 * NS_PER_S)
#define ALIVE 16
#define FILES 1000
#define CPUS 4
#define DISK 1
#define ROOT 1
#define CALLEE 2

const int out_of_memory_status = 1;

struct program {
	u32 key;
	struct stack *running, *waiting;
};

struct machine {
	struct names names;
	struct writer *writer;
	struct program programs[ALIVE];
	u64 time_ns, random;
	u32 started;
	u16 cpu;
};

static u64 time_pass(struct machine *machine)
{
	machine->random = machine->random * 6364136223846793005ULL + 1442695040888963407ULL;
	return machine->time_ns += 200 + (machine->random >> 58);
}

#define ADD(machine, task, name, ...) \
	writer_add((machine)->writer, \
		   MAKE_EVENT(name, time_pass(machine), (machine)->cpu, task, __VA_ARGS__))

static void fact_add(struct machine *machine, const char *key, const char *value)
{
	AUTO_NAME struct text *key_text = text_from(&machine->names, key);
	AUTO_NAME struct text *value_text = text_from(&machine->names, value);

	ADD(machine, 0, fact, .key = key_text, .value = value_text);
}

static void machine_describe(struct machine *machine)
{
	static const char *const words[] = { "vda",   "read",  "vfs_read", "submit_bio", "cpu",
					     "sched", "block", "calls",	   "syscalls" };
	struct text *texts[ARRAY_SIZE(words)];

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		texts[i] = text_from(&machine->names, words[i]);
	fact_add(machine, "sources", "tasks,cpu,sched,block,calls,syscalls");
	ADD(machine, 0, device, .device = DISK, .disk = DISK, .name = texts[0],
	    .logical_bytes = 512, .physical_bytes = 4096);
	ADD(machine, 0, syscall_layout, .name = texts[1]);
	ADD(machine, 0, function, .id = ROOT, .live = 1, .flags = FUNCTION_ROOT, .name = texts[2]);
	ADD(machine, 0, function, .id = CALLEE, .live = 1, .name = texts[3]);
	for (size_t i = 4; i < ARRAY_SIZE(words); i++)
		ADD(machine, 0, coverage, .source = texts[i], .live = 1);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		name_drop(texts[i]);
}

static struct stack *stack_make(struct machine *machine, struct text *path, const char *leaf)
{
	struct names *names = &machine->names;
	AUTO_NAME struct object *object = object_intern(names, OBJECT_USER, path, NULL);
	AUTO_NAME struct text *inner = text_from(names, leaf), *outer = text_from(names, "main");
	AUTO_NAME struct frame *callee = frame_intern(names, object, 64, inner);
	AUTO_NAME struct frame *caller = frame_intern(names, object, 0, outer);

	return stack_intern(names, (struct frame *[]){ callee, caller }, 2, 0);
}

static void program_end(struct machine *machine, struct program *program)
{
	if (!program->key)
		return;
	ADD(machine, program->key, process_exit, .process = program->key);
	ADD(machine, program->key, task_end);
	name_drop(program->running);
	name_drop(program->waiting);
}

static void program_start(struct machine *machine)
{
	struct program *program = &machine->programs[machine->started % ALIVE];
	u32 key = ++machine->started;
	AUTO_FREE char *file = xasprintf("/bin/job%" PRIu32, key % FILES);
	AUTO_NAME struct text *path = text_from(&machine->names, file);
	AUTO_NAME struct text *comm = text_from(&machine->names, file + strlen("/bin/"));

	program_end(machine, program);
	*program = (struct program){ key, stack_make(machine, path, "work"),
				     stack_make(machine, path, "wait") };
	ADD(machine, key, task, .process = key, .pid = key, .tid = key, .comm = comm);
	ADD(machine, key, exec, .process = key, .path = path, .args = path);
}

static void round_add(struct machine *machine, u64 round)
{
	const struct program *program = &machine->programs[round % MIN(machine->started, ALIVE)];
	u32 key = program->key;

	machine->cpu = key % CPUS;
	ADD(machine, key, wakeup, .context = CONTEXT_IRQ, .target_cpu = machine->cpu);
	ADD(machine, key, switch_in);
	ADD(machine, key, syscall_enter);
	ADD(machine, key, root_enter, .function = ROOT);
	ADD(machine, key, call_enter, .function = CALLEE, .level = CALL_LEVEL(1, CONTEXT_TASK));
	ADD(machine, key, io_issue, .request = round + 1, .device = DISK, .op = IO_READ,
	    .sector = round % 1024 * 4, .bytes = 4096);
	ADD(machine, key, call_exit, .function = CALLEE, .level = CALL_LEVEL(1, CONTEXT_TASK));
	ADD(machine, 0, io_done, .request = round + 1);
	ADD(machine, key, root_exit, .function = ROOT, .ret = 4096);
	ADD(machine, key, syscall_exit, .ret = 4096);
	ADD(machine, key, sample, .period_ns = 1000, .stack = program->running);
	ADD(machine, key, switch_out, .state = THREAD_SLEEPING, .stack = program->waiting);
}

static bool machine_run(struct machine *machine, u64 rounds, u64 programs, struct error *err)
{
	machine_describe(machine);
	for (u64 round = 0; round < rounds; round++) {
		while (machine->started * rounds < (round + 1) * programs)
			program_start(machine);
		round_add(machine, round);
	}
	for (size_t i = 0; i < ALIVE; i++)
		program_end(machine, &machine->programs[i]);
	return writer_finish(machine->writer, machine->time_ns + 1, err);
}

int main(int count, char **words)
{
	struct machine machine = { .time_ns = START_NS };
	int fd = STDOUT_FILENO;
	u64 rounds, programs;
	struct error err;
	bool ok = (count == 3 && count_parse(words[1], &rounds, &err) &&
		   count_parse(words[2], &programs, &err) && programs) ||
		  fail(&err, ERR_USAGE, "usage: mkbusy ROUNDS PROGRAMS > CAPTURE");

	if (ok) {
		machine.writer = writer_new(&(struct writer_options){
			.sink = { writer_sink_fd, &fd }, .start_ns = START_NS, .threads = 1 });
		ok = machine_run(&machine, rounds, programs, &err);
		writer_free(machine.writer);
	}
	names_release(&machine.names);
	if (!ok)
		fprintf(stderr, "mkbusy: %s\n", err.text);
	return !ok;
}
