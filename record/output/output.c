// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/output/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/units.h"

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

bool output_is_stream(const char *path)
{
	struct stat status;

	return inherited_fd(path) >= 0 ||
	       (!lstat(path, &status) && (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode)));
}

static bool stream_check(const char *path, const struct stat *status, struct error *err)
{
	return !path_is_planted(path, status->st_uid) ||
	       fail(err, ERR_FAILED,
		    "%s belongs to another user, in a folder that others can write to; choose another name",
		    path);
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
			return stream_check(path, &status, err);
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

static bool move_aside(struct output *output, char **moved_to, struct error *err)
{
	return file_move_aside(output->path, &output->last_number, moved_to) ||
	       fail_errno(err, "cannot move the existing %s aside", output->path);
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
	if (!S_ISCHR(status.st_mode) && !S_ISFIFO(status.st_mode))
		return fail(err, ERR_FAILED, "%s changed while it was being opened", output->path);
	return stream_check(output->path, &status, err);
}

/* A file that the shell opened for us is synced too. */
static bool sync_start(struct output *output, struct error *err)
{
	struct stat status;

	if (fstat(output->fd, &status) || !S_ISREG(status.st_mode))
		return true;
	output->syncer = output->syncer ?: syncer_new();
	if (!output->syncer)
		return fail(err, ERR_FAILED,
			    "cannot start a thread; is there a limit on processes?");

	int copy = fcntl(output->fd, F_DUPFD_CLOEXEC, 0);

	syncer_follow(output->syncer, copy);
	return copy >= 0 || fail_errno(err, "cannot sync %s", output->path);
}

static bool file_create(struct output *output, struct error *err)
{
	AUTO_FREE char *copy = xstrdup(output->path);

	output->fd = open(output->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (output->fd < 0)
		return fail_errno(err, "cannot create %s", output->path);
	give_to_sudo_user(output->fd);
	if (!sync_start(output, err))
		return false;
	/* A crash must not cost the file its name. */
	syncer_once(output->syncer, open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
	return true;
}

bool output_open(struct output *output, const char *path, struct error *err)
{
	struct stat status;

	*output = (struct output){ .path = path, .fd = -1 };
	if (!output_check(path, err))
		return false;
	if (inherited_fd(path) >= 0) {
		output->fd = fcntl(inherited_fd(path), F_DUPFD_CLOEXEC, 0);
		return output->fd >= 0 ? sync_start(output, err)
				       : fail_errno(err, "cannot write to %s", path);
	}
	if (!lstat(path, &status)) {
		if (!S_ISREG(status.st_mode))
			return stream_open(output, err);
		if (!move_aside(output, &output->moved_to, err))
			return false;
	}
	output->is_file = file_create(output, err);
	return output->is_file;
}

/* @cause is an errno, or 0. */
static bool write_check(const struct output *output, int cause, struct error *err)
{
	errno = cause;
	return !cause ||
	       fail_errno(err, "cannot write the capture to %s",
			  output_is_stdout(output->path) ? "standard output" : output->path);
}

bool output_write(struct output *output, const void *data, size_t size_bytes, struct error *err)
{
	if (!fd_write_all(output->fd, data, size_bytes))
		return write_check(output, errno, err);
	return !output->syncer || write_check(output, syncer_failure(output->syncer), err);
}

bool output_reopen(struct output *output, char **moved_to, struct error *err)
{
	return write_check(output, output->fd >= 0 && close(TAKE_FD(output->fd)) ? errno : 0,
			   err) &&
	       move_aside(output, moved_to, err) && file_create(output, err);
}

bool output_close(struct output *output, struct error *err)
{
	/* A reader at the other end of a pipe need not wait while we detach. */
	if (output_is_stdout(output->path))
		dup2(STDERR_FILENO, STDOUT_FILENO);
	return write_check(output, syncer_finish(TAKE(output->syncer)), err) &&
	       write_check(output, close(TAKE_FD(output->fd)) ? errno : 0, err);
}

void output_release(struct output *output)
{
	syncer_finish(TAKE(output->syncer));
	if (output->path)
		guard_close(&output->fd);
	free(TAKE(output->moved_to));
}
