// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * personas [CGROUP_FOLDER [DISK...]]
 *
 * One child, on each of its first two CPUs in turn, sleeps and spins under the
 * names red, green and "blue 1", moves to CGROUP_FOLDER (unless that is -) and does so again,
 * reads and writes each DISK, and runs `sleep` by way of `env`. Prints the pid of the child, to
 * compare between recorders: it lives wholly inside every capture of the parent.
 */
#include <fcntl.h>
#include <sched.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "tests/workloads/workload.h"

#define BLOCK_BYTES ((size_t)4096)

static void spin_ms(long duration_ms)
{
	for (clock_t end = clock() + duration_ms * (CLOCKS_PER_SEC / 1000); clock() < end;)
		continue;
}

static void names_wear(void)
{
	static const char *const names[] = { "red", "green", "blue 1" };

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
		MUST(prctl(PR_SET_NAME, names[i]));
		for (int round = 0; round < 3; round++) {
			/* It fails, but only after the kernel has entered do_msgrcv. */
			msgrcv(-1, NULL, 0, 0, 0);
			sleep_ms(2);
			spin_ms(5);
		}
	}
}

static void cpus_visit(const cpu_set_t *allowed)
{
	for (int cpu = 0, visited = 0; cpu < CPU_SETSIZE && visited < 2; cpu++) {
		cpu_set_t one;

		if (!CPU_ISSET(cpu, allowed))
			continue;
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		MUST(sched_setaffinity(0, sizeof(one), &one));
		names_wear();
		visited++;
	}
}

static void cgroup_join(const char *folder)
{
	int directory = (int)MUST(open(folder, O_PATH));

	MUST(write((int)MUST(openat(directory, "cgroup.procs", O_WRONLY)), "0", 1));
}

/* Eight writes and eight reads, of 4 to 32 KiB, every other pair starting 512 bytes off. */
static void disk_use(const char *path)
{
	static _Alignas(BLOCK_BYTES) char data[8 * BLOCK_BYTES];
	int fd = (int)MUST(open(path, O_RDWR | O_DIRECT));

	for (size_t i = 0; i < 8; i++) {
		off_t offset = (off_t)((i + 1) * 65536 + i % 2 * 512);

		MUST(pwrite(fd, data, (i + 1) * BLOCK_BYTES, offset));
		MUST(pread(fd, data, (i + 1) * BLOCK_BYTES, offset));
	}
	MUST(fsync(fd));
	close(fd);
}

static void child_run(int argc, char **argv)
{
	cpu_set_t allowed;

	MUST(sched_getaffinity(0, sizeof(allowed), &allowed));
	cpus_visit(&allowed);
	if (argc > 1 && strcmp(argv[1], "-") != 0) {
		cgroup_join(argv[1]);
		cpus_visit(&allowed);
	}
	for (int i = 2; i < argc; i++)
		disk_use(argv[i]);
	MUST(execlp("env", "env", "sleep", "0.01", NULL));
}

int main(int argc, char **argv)
{
	pid_t child = (pid_t)MUST(fork());
	int status;

	if (!child)
		child_run(argc, argv);
	MUST(waitpid(child, &status, 0));
	printf("%d\n", child);
	return status != 0;
}
