// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * directio [--read] PATH COUNT SIZE OFFSET [STRIDE]
 *
 * COUNT direct writes (or reads) of SIZE bytes, one at a time, the first at OFFSET and each STRIDE
 * after the one before. The default stride is SIZE rounded up to 64 KiB, which gives every
 * request the alignment of the first.
 */
#include <fcntl.h>
#include <stdbool.h>

#include "tests/workloads/workload.h"

#define ALIGNMENT_BYTES ((uint64_t)64 * 1024)

int main(int argc, char **argv)
{
	bool reading = argc > 1 && !strcmp(argv[1], "--read");

	argc -= reading;
	argv += reading;
	if (argc != 5 && argc != 6)
		errx(2, "usage: directio [--read] PATH COUNT SIZE OFFSET [STRIDE]");

	uint64_t count = number_argument(argv[2]), size_bytes = number_argument(argv[3]);
	uint64_t offset = number_argument(argv[4]);
	uint64_t room_bytes =
		(size_bytes + ALIGNMENT_BYTES - 1) / ALIGNMENT_BYTES * ALIGNMENT_BYTES;
	uint64_t stride = argc == 6 ? number_argument(argv[5]) : room_bytes;
	int fd = open(argv[1], O_DIRECT | (reading ? O_RDONLY : O_WRONLY | O_CREAT), 0644);
	char *data = aligned_alloc(ALIGNMENT_BYTES, room_bytes);

	if (fd < 0 || !data)
		err(1, "%s", argv[1]);
	memset(data, 'k', size_bytes);
	for (uint64_t i = 0; i < count; i++, offset += stride) {
		long moved = reading ? MUST(pread(fd, data, size_bytes, (off_t)offset))
				     : MUST(pwrite(fd, data, size_bytes, (off_t)offset));

		if ((uint64_t)moved != size_bytes)
			errx(1, "%s ends before offset %ju", argv[1],
			     (uintmax_t)(offset + size_bytes));
	}
	free(data);
	return 0;
}
