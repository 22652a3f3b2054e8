// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * pages MIB ROUNDS [FILE]: touches each page of so much memory, or of a mapped file without
 * read-ahead. It then prints its major faults.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

int main(int count, char **words)
{
	if (count < 3)
		return 2;

	const size_t size_bytes = strtoul(words[1], NULL, 10) << 20;
	const int fd = count > 3 ? open(words[3], O_RDONLY) : -1;
	volatile char *memory = count > 3 ? mmap(NULL, size_bytes, PROT_READ, MAP_SHARED, fd, 0)
					  : mmap(NULL, size_bytes, PROT_READ | PROT_WRITE,
						 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct rusage before, after;

	if (memory == MAP_FAILED)
		return 1;
	madvise((void *)memory, size_bytes, MADV_RANDOM);
	getrusage(RUSAGE_SELF, &before);
	for (long round = strtol(words[2], NULL, 10); round > 0; round--)
		for (size_t at = 0; at < size_bytes; at += 4096)
			if (memory[at] != 2 && fd < 0)
				memory[at] = 1;
	getrusage(RUSAGE_SELF, &after);
	printf("%ld\n", after.ru_majflt - before.ru_majflt);
	return 0;
}
