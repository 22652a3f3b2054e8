// SPDX-License-Identifier: GPL-2.0-or-later
/* churn N: N rounds of some page faults, up to 2 ms of work, and a short sleep. */
#include <sys/mman.h>

#include "tests/workloads/workload.h"

#define PAGES 16
#define PAGE_BYTES 4096L

int main(int count, char **words)
{
	if (count != 2)
		errx(2, "usage: churn N");
	for (uint64_t left = number_argument(words[1]); left; left--) {
		char *memory = mmap(NULL, PAGES * PAGE_BYTES, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		memset(memory, 1, PAGES * PAGE_BYTES);
		munmap(memory, PAGES * PAGE_BYTES);
		for (uint64_t end_ms = monotonic_ms() + 2; monotonic_ms() < end_ms;)
			continue;
		usleep(100);
	}
	return 0;
}
