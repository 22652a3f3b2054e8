// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/file.h"
#include "base/alloc.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>

#define MOVE_MAX_TRIES 100000

bool fd_read_all(int fd, struct buffer *out)
{
	for (;;) {
		vec_reserve(out, out->count + 4096);
		ssize_t got = read(fd, out->items + out->count, out->capacity - out->count);

		if (got > 0)
			out->count += (size_t)got;
		else if (!got || errno != EINTR)
			return !got;
	}
}

bool fd_write_all(int fd, const void *data, size_t size_bytes)
{
	for (size_t done = 0; done < size_bytes;) {
		ssize_t wrote = write(fd, (const char *)data + done, size_bytes - done);

		if (wrote >= 0)
			done += (size_t)wrote;
		else if (errno != EINTR)
			return false;
	}
	return true;
}

char *file_read_string(const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, path_format);
	vsnprintf(path, sizeof(path), path_format, arguments);
	va_end(arguments);

	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct buffer text = { 0 };

	if (fd < 0 || !fd_read_all(fd, &text)) {
		vec_release(&text);
		return NULL;
	}
	if (text.count && vec_last(&text) == '\n')
		text.count--;
	return buffer_string(&text);
}

bool paths_are_same_file(const char *first, const char *second)
{
	struct stat a, b;

	return !stat(first, &a) && !stat(second, &b) && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

/* The kernel's rule under fs.protected_fifos, but sudo's user counts as ourselves. */
bool path_is_planted(const char *path, uid_t owner)
{
	AUTO_FREE char *copy = xstrdup(path);
	const char *sudo_user = geteuid() ? NULL : getenv("SUDO_UID");
	struct stat folder;

	if (!owner || owner == geteuid() || (sudo_user && strtoul(sudo_user, NULL, 10) == owner))
		return false;
	return !stat(dirname(copy), &folder) && folder.st_mode & S_ISVTX &&
	       folder.st_mode & (S_IWGRP | S_IWOTH) && folder.st_uid != owner;
}

static bool rename_unless_taken(const char *from, const char *to)
{
	if (!renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE))
		return true;
	if (errno != EINVAL)
		return false;
	/* Network filesystems lack that flag, so take the name first. */
	AUTO_CLOSE int placeholder = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	return placeholder >= 0 && !rename(from, to);
}

bool file_move_aside(const char *path, unsigned *last_number, char **moved_to)
{
	for (unsigned tries = 0; tries < MOVE_MAX_TRIES; tries++) {
		AUTO_FREE char *name = xasprintf("%s.%u", path, ++*last_number);

		if (rename_unless_taken(path, name)) {
			*moved_to = TAKE(name);
			return true;
		}
		if (errno != EEXIST)
			break;
	}
	return errno == ENOENT;
}
