// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * fileops PATH: one of each kind of file operation, in this order.
 *
 *   an open that creates PATH; write 100 at 0; pwrite 200 at 4096; writev 30 at 100; fsync;
 *   pread 50 at 10; read 4166 at 130 (short, at the file's end); an open to append; write 7 at
 * 4296; a read of that descriptor, which fails with EBADF; an open of PATH.absent; a write to a
 * pipe, which is no file operation. On x86-64, then a 32-bit pread of 5 at 20 if the kernel has
 * them.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "tests/workloads/workload.h"

#ifdef __x86_64__
#define I386_PREAD64 180

/* In a child, for a kernel without 32-bit calls kills it. */
static void pread_32_bit(int fd)
{
	if (MUST(fork())) {
		int status;

		MUST(wait(&status));
		puts(status ? "no 32-bit calls" : "32-bit");
		return;
	}

	void *low = mmap(NULL, 4096, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
	long result = I386_PREAD64;

	__asm__ volatile("int $0x80"
			 : "+a"(result)
			 : "b"(fd), "c"(low), "d"(5), "S"(20), "D"(0)
			 : "r8", "r9", "r10", "r11", "memory");
	_exit(result != 5);
}
#endif

int main(int argc, char **argv)
{
	static char data[8192];
	char absent[4200];
	int ends[2];

	if (argc != 2)
		errx(2, "usage: fileops PATH");

	int fd = (int)MUST(open(argv[1], O_RDWR | O_CREAT | O_TRUNC, 0644));

	MUST(write(fd, data, 100));
	MUST(pwrite(fd, data, 200, 4096));
	MUST(writev(fd, (struct iovec[]){ { data, 10 }, { data, 20 } }, 2));
	MUST(fsync(fd));
	MUST(pread(fd, data, 50, 10));
	MUST(read(fd, data, sizeof(data)));

	int appender = (int)MUST(open(argv[1], O_WRONLY | O_APPEND));

	MUST(write(appender, data, 7));
	snprintf(absent, sizeof(absent), "%s.absent", argv[1]);
	if (read(appender, data, 1) >= 0 || open(absent, O_RDONLY) >= 0)
		errx(1, "a call that should fail succeeded");
	MUST(pipe(ends));
	MUST(write(ends[1], data, 3));
#ifdef __x86_64__
	pread_32_bit(fd);
#endif
	return 0;
}
