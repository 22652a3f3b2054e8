// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * bpfruns COMMAND...: loads a BPF program called a_rather_long_name, with BTF, and becomes
 * COMMAND with the program's id in place of each word ID. Within that, `bpfruns RUNS` runs the
 * program exactly RUNS times. Needs root.
 */
#include <fcntl.h>
#include <linux/bpf.h>
#include <linux/btf.h>
#include <sys/syscall.h>

#include "tests/workloads/workload.h"

#define PROGRAM_FD 77
#define NAMES "\0int\0a_rather_long_name"
#define BPF(command, attributes) MUST(syscall(SYS_bpf, command, &(attributes), sizeof(attributes)))

/* Type 3 is the function, which returns an int. */
static uint32_t types_load(void)
{
	static const struct {
		struct btf_header header;
		uint32_t types[10];
		char names[sizeof(NAMES)];
	} __attribute__((packed)) data = {
		{ BTF_MAGIC, BTF_VERSION, 0, sizeof(data.header), 0, sizeof(data.types),
		  sizeof(data.types), sizeof(NAMES) },
		{ 1, BTF_KIND_INT << 24, 4, 32, 0, BTF_KIND_FUNC_PROTO << 24, 1, 5,
		  BTF_KIND_FUNC << 24, 2 },
		NAMES,
	};
	static union bpf_attr load;

	load.btf = (uintptr_t)&data;
	load.btf_size = sizeof(data);
	return (uint32_t)BPF(BPF_BTF_LOAD, load);
}

/* Returns its id. */
static uint32_t program_load(void)
{
	static const struct bpf_insn code[] = { { .code = BPF_ALU64 | BPF_MOV },
						{ .code = BPF_JMP | BPF_EXIT } };
	static const struct bpf_func_info function = { .type_id = 3 };
	static union bpf_attr load = { .prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
				       .insn_cnt = 2,
				       .func_info_cnt = 1,
				       .func_info_rec_size = sizeof(function) };
	static struct bpf_prog_info info;
	static union bpf_attr ask = { .info = { PROGRAM_FD, sizeof(info) } };

	load.insns = (uintptr_t)code;
	load.license = (uintptr_t) "GPL";
	load.prog_btf_fd = types_load();
	load.func_info = (uintptr_t)&function;
	MUST(dup2((int)BPF(BPF_PROG_LOAD, load), PROGRAM_FD));
	ask.info.info = (uintptr_t)&info;
	BPF(BPF_OBJ_GET_INFO_BY_FD, ask);
	return info.id;
}

int main(int count, char **words)
{
	static const char packet[64];
	static union bpf_attr run = { .test = { PROGRAM_FD, .data_size_in = sizeof(packet) } };
	static char id[16];

	if (count < 2)
		errx(2, "usage: bpfruns COMMAND... | bpfruns RUNS");
	if (count == 2) {
		run.test.data_in = (uintptr_t)packet;
		run.test.repeat = (uint32_t)number_argument(words[1]);
		BPF(BPF_PROG_TEST_RUN, run);
		return 0;
	}
	snprintf(id, sizeof(id), "%u", program_load());
	for (int i = 1; i < count; i++)
		if (!strcmp(words[i], "ID"))
			words[i] = id;
	execvp(words[1], words + 1);
	err(1, "%s", words[1]);
}
