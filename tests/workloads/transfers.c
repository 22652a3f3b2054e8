// SPDX-License-Identifier: GPL-2.0-or-later
/* transfers FROM TO: moves known amounts with each call that needs no buffer, and then with AIO. */
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <stdint.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int count, char **words)
{
	static char buffer[512];
	const int from = count == 3 ? open(words[1], O_RDONLY) : -1;
	const int to = from < 0 ? -1 : open(words[2], O_WRONLY | O_CREAT, 0600);
	struct iocb reading = { .aio_lio_opcode = IOCB_CMD_PREAD,
				.aio_fildes = (uint32_t)from,
				.aio_buf = (uintptr_t)buffer,
				.aio_nbytes = sizeof(buffer),
				.aio_offset = 4096 };
	struct iocb refused = { .aio_lio_opcode = IOCB_CMD_PWRITE, .aio_fildes = (uint32_t)from };
	struct iocb *batch[] = { &reading, &refused };
	struct io_event result;
	aio_context_t context = 0;
	int ends[2];

	return to < 0 || pipe(ends) ||
	       copy_file_range(from, NULL, to, &(off_t){ 8192 }, 1000, 0) != 1000 ||
	       sendfile(ends[1], from, &(off_t){ 300 }, 2000) != 2000 ||
	       splice(ends[0], NULL, to, NULL, 2000, 0) != 2000 ||
	       syscall(SYS_io_setup, 4, &context) ||
	       syscall(SYS_io_submit, context, 2, batch) != 1 ||
	       syscall(SYS_io_getevents, context, 1, 1, &result, NULL) != 1 ||
	       syscall(SYS_io_submit, context, 1, batch + 1) != -1;
}
