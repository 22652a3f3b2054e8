// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/render/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio_ext.h>
#include <sys/ioctl.h>

#include "analyze/render/escape.h"
#include "base/file.h"
#include "base/units.h"

#define NARROWEST 20
#define PROSE_WIDTH 100

static bool file_create(struct output *out)
{
	if (out->fd < 0 && !out->failure) {
		if (!out->keeps_earlier ||
		    file_move_aside(out->path, &(unsigned){ 0 }, &out->moved_to))
			out->fd = open(out->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
		out->failure = out->fd < 0 ? errno : 0;
	}
	return !out->failure;
}

/* stdio forgets why a write failed, and a closed pipe must be told from a full disk. */
static ssize_t cookie_write(void *cookie, const char *data, size_t size_bytes)
{
	struct output *out = cookie;

	if (out->progress)
		progress_end(TAKE(out->progress));
	if (file_create(out) && !fd_write_all(out->fd, data, size_bytes))
		out->failure = errno;
	return (ssize_t)size_bytes;
}

static size_t terminal_width(int fd)
{
	const char *columns = getenv("COLUMNS");
	struct winsize size;
	struct error ignored;
	u64 width;

	if (columns && count_parse(columns, &width, &ignored) && width)
		return MAX(width, NARROWEST);
	if (ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col)
		return MAX(size.ws_col, NARROWEST);
	return SIZE_MAX;
}

void output_open(struct output *out, const char *path)
{
	const char *no_colour = getenv("NO_COLOR"), *term = getenv("TERM");

	if (path && !strcmp(path, "-"))
		path = NULL;
	*out = (struct output){ .path = path, .fd = path ? -1 : STDOUT_FILENO };
	out->terminal = !path && isatty(out->fd);
	out->width = out->terminal ? terminal_width(out->fd) : SIZE_MAX;
	out->redraws = out->terminal && !(term && !strcmp(term, "dumb"));
	out->colour = out->redraws && !(no_colour && *no_colour);
	out->file = fopencookie(out, "w", (cookie_io_functions_t){ .write = cookie_write });
	if (!out->file)
		abort();
	__fsetlocking(out->file, FSETLOCKING_BYCALLER);
}

bool output_redraw(struct output *out)
{
	if (!out->redraws)
		return false;
	out->width = terminal_width(out->fd);
	fputs("\033[H\033[J", out->file);
	return true;
}

size_t output_height(const struct output *out)
{
	struct winsize size;

	return out->terminal && !ioctl(out->fd, TIOCGWINSZ, &size) && size.ws_row ? size.ws_row
										  : SIZE_MAX;
}

bool output_flush(struct output *out)
{
	fflush(out->file);
	return !out->failure;
}

const char *output_take_path(struct output *out)
{
	out->fd = STDOUT_FILENO;
	return TAKE(out->path);
}

bool output_close(struct output *out, bool create, struct error *err)
{
	fclose(out->file);
	if (create)
		file_create(out);
	if (out->path && out->fd >= 0 && close(out->fd) != 0 && !out->failure)
		out->failure = errno;
	if (!out->failure || out->failure == EPIPE)
		return true;
	errno = out->failure;
	return fail_errno(err, "cannot write %s", out->path ?: "the results");
}

const char *output_style(const struct output *out, enum style style)
{
	static const char *const codes[] = {
		[STYLE_PLAIN] = "\033[0m",
		[STYLE_HEADING] = "\033[1m",
		[STYLE_FAINT] = "\033[2m",
		[STYLE_NOTICE] = "\033[33m",
	};

	return out->colour ? codes[style] : "";
}

static void line_write(struct output *out, enum style style, const char *text, size_t length,
		       const char *ending)
{
	if (style)
		fputs(output_style(out, style), out->file);
	if (length)
		fwrite(text, 1, length, out->file);
	fputs(ending, out->file);
	if (style)
		fputs(output_style(out, STYLE_PLAIN), out->file);
	fputc('\n', out->file);
}

void output_fitted(struct output *out, enum style style, const struct buffer *line)
{
	const char *text = (const char *)line->items;

	if (line->count <= out->width || text_width(text, line->count) <= out->width)
		line_write(out, style, text, line->count, "");
	else
		line_write(out, style, text, text_fitting(text, line->count, out->width - 3),
			   "...");
}

void output_wrapped(struct output *out, enum style style, const struct buffer *prose)
{
	const size_t width = out->terminal ? MIN(out->width, PROSE_WIDTH) : SIZE_MAX;
	const char *at = (const char *)prose->items;

	for (size_t left = prose->count; left;) {
		size_t length = text_fitting(at, left, width);
		const char *blank = length < left ? memrchr(at + 1, ' ', length) : NULL;

		length = blank ? (size_t)(blank - at) : length;
		line_write(out, style, at, length, "");
		length += blank != NULL;
		at += length;
		left -= length;
	}
}
