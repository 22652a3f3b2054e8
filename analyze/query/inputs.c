// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/query/inputs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "analyze/query/temporary.h"
#include "base/file.h"
#include "format/chunk.h"

static bool is_stdin(const char *path)
{
	return !strcmp(path, "-");
}

const char *path_label(const char *path)
{
	return is_stdin(path) ? "standard input" : path;
}

const char *input_label(const struct input *input)
{
	return path_label(input->path);
}

bool path_names_capture(const char *path)
{
	for (const char *at = path; (at = strstr(at, ".krec")); at++) {
		const char *rest = at + strlen(".krec");

		if (!*rest ||
		    (*rest == '.' && rest[1] && !rest[1 + strspn(rest + 1, "0123456789")]))
			return true;
	}
	return false;
}

bool path_holds_capture(const char *path)
{
	u8 start[CHUNK_HEADER_BYTES];
	struct chunk_header header;
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return false;

	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	return path_names_capture(path) || (read(fd, start, sizeof(start)) == sizeof(start) &&
					    chunk_header_parse(start, &header));
}

static void input_add(struct inputs *inputs, char *path)
{
	vec_push(inputs, (struct input){ .path = path, .spool_fd = -1, .pipe_fd = -1 });
}

void inputs_add(struct inputs *inputs, const char *path)
{
	input_add(inputs, xstrdup(path));
}

static int entry_is_capture(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && entry->d_type != DT_DIR &&
	       path_names_capture(entry->d_name);
}

static bool folder_add(struct inputs *inputs, const char *folder, struct error *err)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, entry_is_capture, versionsort);
	const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";

	if (count < 0)
		return fail_errno(err, "cannot list %s", folder);
	for (int i = 0; i < count; i++) {
		input_add(inputs, xasprintf("%s%s%s", folder, slash, entries[i]->d_name));
		vec_last(inputs).in_folder = true;
		free(entries[i]);
	}
	free((void *)entries);
	return count || fail(err, ERR_FAILED, "the folder %s holds no *.krec files", folder);
}

static bool open_failed(const char *path, bool in_folder, struct error *err)
{
	int cause = errno;

	error_set_errno(err, "cannot open %s", path);
	if (cause == ENOENT && !in_folder)
		error_append(err, "; check the name, or record it with `krec -o %s`", path);
	else if (cause == EACCES)
		error_append(err, "; a capture is private to whoever recorded it, so ask its owner "
				  "for a copy");
	return false;
}

bool inputs_find(struct inputs *inputs, const struct strings *paths, struct error *err)
{
	unsigned from_stdin = 0;

	vec_each(paths, path) {
		struct stat status = { 0 };
		size_t first = inputs->count;

		if (is_stdin(*path) && from_stdin++)
			return fail(err, ERR_USAGE, "standard input (-) can be named only once");
		if (is_stdin(*path) && isatty(STDIN_FILENO))
			return fail(err, ERR_USAGE,
				    "standard input is a terminal; pipe a capture in, as in "
				    "`krec -o - | kanalyze list -`");
		if (!is_stdin(*path) && stat(*path, &status) != 0)
			return open_failed(*path, false, err);
		if (!S_ISDIR(status.st_mode))
			inputs_add(inputs, *path);
		else if (!folder_add(inputs, *path, err))
			return false;
		for (; first < inputs->count; first++)
			inputs->items[first].operand = (size_t)(path - paths->items);
	}
	return true;
}

void inputs_release(struct inputs *inputs)
{
	vec_each(inputs, input) {
		free(input->path);
		guard_close(&input->spool_fd);
		guard_close(&input->pipe_fd);
		vec_release(&input->unread);
	}
	vec_release(inputs);
}

static bool input_stat(const struct input *input, struct stat *status)
{
	return !(is_stdin(input->path) ? fstat(STDIN_FILENO, status) : stat(input->path, status));
}

bool input_is_stream(const struct input *input)
{
	struct stat status;

	return input_stat(input, &status) && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

bool inputs_include(const struct inputs *inputs, const char *path)
{
	struct stat wanted, status;

	if (stat(path, &wanted) != 0 || !S_ISREG(wanted.st_mode))
		return false;
	vec_each(inputs, input)
		if (input_stat(input, &status) && status.st_dev == wanted.st_dev &&
		    status.st_ino == wanted.st_ino)
			return true;
	return false;
}

static bool spool_failed(const struct input *input, struct error *err)
{
	return fail_errno(err, "cannot copy %s to a temporary file (see TMPDIR)",
			  input_label(input));
}

static bool spool(struct input *input, int fd, struct error *err)
{
	char block[65536];
	ssize_t size;

	input->spool_fd = temporary_file_open(err);
	if (input->spool_fd < 0)
		return false;
	if (!fd_write_all(input->spool_fd, input->unread.items,
			  TAKE_LEAVING(input->unread.count, 0)))
		return spool_failed(input, err);
	while ((size = read(fd, block, sizeof(block)))) {
		if (size < 0 && errno != EINTR)
			return fail_errno(err, "cannot read %s", input_label(input));
		if (size > 0 && !fd_write_all(input->spool_fd, block, (size_t)size))
			return spool_failed(input, err);
	}
	return true;
}

static int rewound(int fd, struct error *err)
{
	int copy = lseek(fd, 0, SEEK_SET) < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 0);

	if (copy < 0)
		error_set_errno(err, "cannot read the capture again");
	return copy;
}

int input_peek(struct input *input, struct error *err)
{
	if (input->spool_fd >= 0)
		return rewound(input->spool_fd, err);
	if (input->drained) {
		error_set(err, ERR_FAILED, "%s cannot be read twice; save it to a file first",
			  input_label(input));
		return -1;
	}

	const int known_fd = is_stdin(input->path) ? STDIN_FILENO : input->pipe_fd;
	int fd = known_fd >= 0 ? fcntl(known_fd, F_DUPFD_CLOEXEC, 0)
			       : open(input->path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		open_failed(input_label(input), input->in_folder, err);
	else if (lseek(fd, 0, SEEK_SET) < 0 && known_fd < 0)
		input->pipe_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return fd;
}

int input_open(struct input *input, bool again, struct error *err)
{
	AUTO_CLOSE int fd = input_peek(input, err);

	if (fd < 0 || lseek(fd, 0, SEEK_CUR) >= 0)
		return TAKE_FD(fd);
	if (again)
		return spool(input, fd, err) ? rewound(input->spool_fd, err) : -1;
	input->drained = true;
	guard_close(&input->pipe_fd);
	input->pipe_fd = -1;
	return TAKE_FD(fd);
}
