// SPDX-License-Identifier: GPL-2.0-or-later
/* bpfids ID...: succeeds if any of these BPF programs is still in the kernel. */
#include <errno.h>
#include <linux/bpf.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		union bpf_attr request = { .prog_id = (__u32)strtoul(argv[i], NULL, 10) };

		if (syscall(SYS_bpf, BPF_PROG_GET_FD_BY_ID, &request, sizeof(__u32)) >= 0 ||
		    errno != ENOENT)
			return 0;
	}
	return 1;
}
