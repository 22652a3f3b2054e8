// SPDX-License-Identifier: GPL-2.0-or-later
/* bpfspin MS: loads a BPF program called spin_here, runs it for MS, and exits. Needs root. */
#include <linux/bpf.h>
#include <sys/syscall.h>

#include "tests/workloads/workload.h"

#define INSTRUCTIONS 4000

int main(int count, char **words)
{
	static struct bpf_insn code[INSTRUCTIONS];
	static const char packet[64];

	if (count != 2)
		errx(2, "usage: bpfspin MS");
	for (int i = 0; i < INSTRUCTIONS; i++)
		code[i] =
			(struct bpf_insn){ .code = BPF_ALU64 | (i ? BPF_MUL : BPF_MOV), .imm = 3 };
	code[INSTRUCTIONS - 1] = (struct bpf_insn){ .code = BPF_JMP | BPF_EXIT };

	static union bpf_attr load = { .prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
				       .insn_cnt = INSTRUCTIONS,
				       .prog_name = "spin_here" };
	static union bpf_attr run;

	load.insns = (uintptr_t)code;
	load.license = (uintptr_t) "GPL";
	run.test.prog_fd = (uint32_t)MUST(syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load)));
	run.test.data_in = (uintptr_t)packet;
	run.test.data_size_in = sizeof(packet);
	run.test.repeat = 1000;
	for (uint64_t end_ms = monotonic_ms() + number_argument(words[1]); monotonic_ms() < end_ms;)
		MUST(syscall(SYS_bpf, BPF_PROG_TEST_RUN, &run, sizeof(run)));
	return 0;
}
