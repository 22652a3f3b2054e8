// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/render/progress.h"

#include <sys/stat.h>

#include "base/buffer.h"
#include "base/terminal.h"
#include "base/units.h"

#define QUIET_NS NS_PER_S
#define PERIOD_NS (200 * NS_PER_MS)

void progress_init(struct progress *progress)
{
	progress->next_ns = terminal_shows_status() ? clock_now_ns() + QUIET_NS : UINT64_MAX;
}

void progress_open(struct progress *progress, int fd, size_t index, size_t count)
{
	struct stat file;

	progress->size_bytes =
		!fstat(fd, &file) && S_ISREG(file.st_mode) ? (uint64_t)file.st_size : 0;
	progress->index = index;
	progress->count = count;
}

void progress_show(struct progress *progress, uint64_t read_bytes)
{
	AUTO_BUFFER struct buffer line = { 0 };

	if (!progress->size_bytes || clock_now_ns() < progress->next_ns)
		return;
	progress->next_ns = clock_now_ns() + PERIOD_NS;
	/* A job in the background must not write over its shell's prompt. */
	if (tcgetpgrp(STDERR_FILENO) != getpgrp())
		return;
	buffer_add_string(&line, "kanalyze: reading");
	if (progress->count > 1)
		buffer_printf(&line, " capture %zu of %zu", progress->index + 1, progress->count);
	if (progress->passes > 1)
		buffer_printf(&line, ", pass %u", progress->passes);
	fprintf(stderr, TERMINAL_ERASE_LINE "%s: %.0f%%\r", buffer_string(&line),
		100.0 * (double)MIN(read_bytes, progress->size_bytes) /
			(double)progress->size_bytes);
	progress->shown = true;
}

void progress_clear(struct progress *progress)
{
	if (TAKE_LEAVING(progress->shown, false))
		fputs(TERMINAL_ERASE_LINE, stderr);
}

void progress_end(struct progress *progress)
{
	progress_clear(progress);
	progress->next_ns = UINT64_MAX;
}

bool progress_meets_stdout(void)
{
	struct stat file;

	return isatty(STDOUT_FILENO) || fstat(STDOUT_FILENO, &file) || S_ISFIFO(file.st_mode);
}
