// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/units.h"

#define MOVE_MAX_TRIES 100000

/* A descriptor that the shell opened for us, as for `-o >(ssh ...)`, or -1. */
static int inherited_fd(const char *path)
{
	struct error ignored;
	u64 number;

	if (output_is_stdout(path))
		return STDOUT_FILENO;
	if (!strncmp(path, "/dev/fd/", 8) && count_parse(path + 8, &number, &ignored) &&
	    number <= INT_MAX)
		return (int)number;
	return -1;
}

bool output_check(const char *path, struct error *err)
{
	AUTO_FREE char *copy = xstrdup(path);
	int fd = inherited_fd(path);
	struct stat status;

	if (fd >= 0)
		return !isatty(fd) ||
		       fail(err, ERR_FAILED,
			    "a capture is binary and will not go to a terminal; redirect it, or use -o FILE");
	if (!lstat(path, &status)) {
		if (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode))
			return true;
		if (S_ISLNK(status.st_mode))
			return fail(
				err, ERR_FAILED,
				"%s is a symbolic link, which krec never writes through; name the file itself",
				path);
		if (!S_ISREG(status.st_mode))
			return fail(err, ERR_FAILED, "%s is %s; give -o the name of a file", path,
				    S_ISDIR(status.st_mode) ? "a folder" : "not a file");
	}
	return !faccessat(AT_FDCWD, dirname(copy), W_OK | X_OK, AT_EACCESS) ||
	       fail_errno(err, "cannot create %s", path);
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

static bool move_aside(struct output *output, struct error *err)
{
	for (unsigned number = 1; number < MOVE_MAX_TRIES; number++) {
		AUTO_FREE char *name = xasprintf("%s.%u", output->path, number);

		if (rename_unless_taken(output->path, name)) {
			output->moved_to = TAKE(name);
			return true;
		}
		if (errno != EEXIST)
			break;
	}
	return fail_errno(err, "cannot move the existing %s aside", output->path);
}

static void give_to_sudo_user(int fd)
{
	const char *uid = getenv("SUDO_UID"), *gid = getenv("SUDO_GID");
	struct error ignored;
	u64 user, group;

	/* A filesystem without owners refuses, and then the file is no less readable than it was.
	 */
	if (!geteuid() && uid && gid && count_parse(uid, &user, &ignored) &&
	    count_parse(gid, &group, &ignored))
		(void)!fchown(fd, (uid_t)user, (gid_t)group);
}

static bool stream_open(struct output *output, struct error *err)
{
	struct stat status;

	output->fd = open(output->path, O_WRONLY | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC);
	if (output->fd < 0 || fstat(output->fd, &status))
		return fail_errno(err, "cannot open %s", output->path);
	return S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode) ||
	       fail(err, ERR_FAILED, "%s changed while it was being opened", output->path);
}

bool output_open(struct output *output, const char *path, struct error *err)
{
	struct stat status;

	*output = (struct output){ .path = path, .fd = -1 };
	if (!output_check(path, err))
		return false;
	if (inherited_fd(path) >= 0) {
		output->fd = fcntl(inherited_fd(path), F_DUPFD_CLOEXEC, 0);
		return output->fd >= 0 || fail_errno(err, "cannot write to %s", path);
	}
	if (!lstat(path, &status)) {
		if (!S_ISREG(status.st_mode))
			return stream_open(output, err);
		if (!move_aside(output, err))
			return false;
	}
	output->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (output->fd < 0)
		return fail_errno(err, "cannot create %s", path);
	output->is_file = true;
	give_to_sudo_user(output->fd);
	return true;
}

static bool write_failed(const struct output *output, struct error *err)
{
	return fail_errno(err, "cannot write the capture to %s",
			  output_is_stdout(output->path) ? "standard output" : output->path);
}

static bool sink_write(void *context, const void *data, size_t size_bytes,
		       bool opens_segment UNUSED, struct error *err)
{
	const struct output *output = context;

	return fd_write_all(output->fd, data, size_bytes) || write_failed(output, err);
}

struct writer_sink output_sink(struct output *output)
{
	return (struct writer_sink){ sink_write, output };
}

bool output_close(struct output *output, struct error *err)
{
	/* A reader at the other end of a pipe need not wait while we detach. */
	if (output_is_stdout(output->path))
		dup2(STDERR_FILENO, STDOUT_FILENO);
	return !close(TAKE_FD(output->fd)) || write_failed(output, err);
}

void output_release(struct output *output)
{
	if (output->path)
		guard_close(&output->fd);
	free(TAKE(output->moved_to));
}
