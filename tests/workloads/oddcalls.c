// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * oddcalls: system calls that tracers get wrong. Each path that it makes up starts with "odd", and
 * none exists. It prints "32-bit" if the kernel let it make a call in that ABI.
 * oddcalls N: exactly N calls of getppid.
 */
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "tests/workloads/workload.h"

#define I386_OPEN 5
#define I386_GETPID 20

static void open_of_length(size_t length)
{
	static char path[8192];

	memset(path, 'x', length);
	memcpy(path, "odd/", 4);
	path[length] = 0;
	syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC, 0777);
}

/* The kernel has to fault the string in, after the call's entry. */
static void open_untouched(void)
{
	static const char path[] = "odd-untouched";
	int fd = (int)MUST(memfd_create("names", 0));

	MUST(write(fd, path, sizeof(path)));
	syscall(SYS_openat, AT_FDCWD, mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 0), O_RDONLY);
}

static void on_signal(int number)
{
	(void)number;
}

static void call_32_bit(void)
{
#ifdef __x86_64__
	char *low = mmap(NULL, 4096, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
	long result = I386_GETPID;

	memcpy(low, "odd-32", sizeof("odd-32"));
	__asm__ volatile("int $0x80" : "+a"(result) : : "r8", "r9", "r10", "r11", "memory");
	result = I386_OPEN;
	__asm__ volatile("int $0x80"
			 : "+a"(result)
			 : "b"(low), "c"(O_WRONLY | O_APPEND), "d"(0)
			 : "r8", "r9", "r10", "r11", "memory");
	_exit(0);
#endif
	_exit(1);
}

int main(int count, char **words)
{
	static const size_t lengths[] = { 255, 256, 4095, 5000 };
	int status;

	if (count == 2) {
		for (uint64_t left = number_argument(words[1]); left; left--)
			syscall(SYS_getppid);
		return 0;
	}
	for (size_t i = 0; i < sizeof(lengths) / sizeof(*lengths); i++)
		open_of_length(lengths[i]);
	open_untouched();
	syscall(SYS_openat, 99, "odd/\"new\"", O_WRONLY | O_CREAT | O_EXCL, 0640);
	syscall(SYS_renameat2, AT_FDCWD, "odd-from", AT_FDCWD, "odd-to", 1);
	syscall(SYS_execve, "odd-program", NULL, NULL);
	syscall(999, 1L, 2L, 3L, 4L, 5L, 6L);
	syscall(70000, 1L, 2L, 3L, 4L, 5L, 6L);
	signal(SIGUSR1, on_signal);
	kill(getpid(), SIGUSR1);
	if (!MUST(fork()))
		call_32_bit();
	MUST(wait(&status));
	puts(status ? "no 32-bit calls" : "32-bit");
	return 7;
}
