// SPDX-License-Identifier: GPL-2.0-or-later
/* alternate PATH N: N rounds of a pread of 7 bytes from PATH, and a getppid. */
#include <fcntl.h>
#include <unistd.h>

#include "tests/workloads/workload.h"

int main(int argc, char **argv)
{
	char data[7];

	if (argc != 3)
		errx(2, "usage: alternate PATH N");

	int fd = (int)MUST(open(argv[1], O_RDONLY));

	for (uint64_t left = number_argument(argv[2]); left; left--) {
		MUST(pread(fd, data, sizeof(data), 0));
		getppid();
	}
	return 0;
}
