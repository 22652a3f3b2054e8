// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * swapper PAGES: pushes PAGES pages out to swap and touches each again. Prints the number of major
 * faults that the kernel counted for that.
 */
#include <sys/mman.h>
#include <sys/resource.h>

#include "tests/workloads/workload.h"

static long major_faults(void)
{
	struct rusage usage;

	MUST(getrusage(RUSAGE_SELF, &usage));
	return usage.ru_majflt;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: swapper PAGES");

	size_t page_bytes = (size_t)getpagesize();
	size_t size_bytes = number_argument(argv[1]) * page_bytes;
	char *memory =
		mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	for (size_t at = 0; at < size_bytes; at += page_bytes)
		memory[at] = 1;
	MUST(madvise(memory, size_bytes, MADV_PAGEOUT));
	/* A page that has been written out stays in memory until something reclaims it. */
	sleep_ms(300);

	FILE *reclaim = getenv("SWAPPER_RECLAIM") ? fopen(getenv("SWAPPER_RECLAIM"), "w") : NULL;

	if (reclaim) {
		fputs("64M", reclaim);
		fclose(reclaim);
	}

	long before = major_faults();

	for (size_t at = 0; at < size_bytes; at += page_bytes)
		if (((volatile char *)memory)[at] != 1)
			errx(1, "a page came back changed");
	printf("%ld\n", major_faults() - before);
	return 0;
}
