// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/cli/command.h"

#include <errno.h>
#include <grp.h>
#include <nss.h>
#include <pwd.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "base/units.h"
#include "record/cli/family.h"

#define TERMINATE_WAIT_NS (5 * NS_PER_S)
#define TERMINATE_POLL_US 2000

const struct option_spec command_options[] = {
	{ "user", 0, "NAME", "run COMMAND as this user, without krec's privileges",
	  INTO(struct command, user) },
	{ 0 },
};

static int executable_check(const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return errno;
	if (S_ISDIR(status.st_mode))
		return EISDIR;
	return access(path, X_OK) ? errno : 0;
}

/* The errno with which execvp() would fail, so that a mistyped name costs no set-up and no file. */
static int lookup_check(const char *name)
{
	AUTO_FREE char *folders = xstrdup(getenv("PATH") ?: "/bin:/usr/bin");
	int cause = ENOENT;

	if (strchr(name, '/'))
		return executable_check(name);
	for (char *rest = folders, *folder; cause && (folder = strsep(&rest, ":"));) {
		AUTO_FREE char *path = xasprintf("%s/%s", *folder ? folder : ".", name);
		int found = executable_check(path);

		if (!found || (found == EACCES && !access(path, F_OK)))
			cause = found;
	}
	return cause;
}

static bool exec_failed(struct command *command, int cause, struct error *err)
{
	command->status = cause == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE;
	if (cause == ENOENT && !strchr(command->name, '/'))
		return fail(err, ERR_FAILED, "%s: command not found", command->name);
	return fail(err, ERR_FAILED, "cannot run %s: %s", command->name, strerror(cause));
}

/* By name or by number. Valid until the next look-up. */
static const struct passwd *user_find(const char *name)
{
	/* A static program that loads the machine's own NSS modules crashes. */
	if (!getauxval(AT_BASE)) {
		__nss_configure_lookup("passwd", "files");
		__nss_configure_lookup("group", "files");
		__nss_configure_lookup("initgroups", "files");
	}

	const struct passwd *user = getpwnam(name);
	struct error ignored;
	uint64_t number;

	if (user || !count_parse(name, &number, &ignored) || number != (uid_t)number)
		return user;
	return getpwuid((uid_t)number);
}

static bool user_become(const struct passwd *user)
{
	/* Setting groups takes a privilege, even to keep those that we have. */
	bool is_us = getuid() && getuid() == user->pw_uid;

	return !setenv("HOME", user->pw_dir, 1) && !setenv("USER", user->pw_name, 1) &&
	       !setenv("LOGNAME", user->pw_name, 1) &&
	       !prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0) &&
	       (is_us || (!initgroups(user->pw_name, user->pw_gid) && !setgid(user->pw_gid))) &&
	       !setuid(user->pw_uid);
}

/* Sends back the errno of its exec, or the negative of that of becoming @user. */
static _Noreturn void child_run(int channel, char *const *argv, const struct passwd *user,
				bool stdout_to_stderr, const sigset_t *signal_mask)
{
	char go;

	if (stdout_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (read(channel, &go, 1) != 1)
		_exit(STATUS_KREC_FAILED);
	sigprocmask(SIG_SETMASK, signal_mask, NULL);
	int cause = user && !user_become(user) ? -errno : 0;

	if (!cause) {
		/* For a krec that is killed. A change of user would clear it. */
		prctl(PR_SET_PDEATHSIG, SIGTERM);
		execvp(argv[0], argv);
		cause = errno;
	}
	(void)!write(channel, &cause, sizeof(cause));
	_exit(STATUS_NOT_FOUND);
}

bool command_fork(struct command *command, char *const *argv, bool stdout_to_stderr,
		  const sigset_t *signal_mask, struct error *err)
{
	int cause = lookup_check(argv[0]), ends[2];
	const struct passwd *user = command->user ? user_find(command->user) : NULL;

	command->name = argv[0];
	if (command->user && !user)
		return fail(err, ERR_USAGE, "--user: there is no user '%s'", command->user);
	if (cause)
		return exec_failed(command, cause, err);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail_errno(err, "cannot start %s", argv[0]);
	AUTO_CLOSE int ours = ends[0], theirs = ends[1];
	pid_t pid = fork();

	if (pid < 0)
		return fail_errno(err, "cannot start %s", argv[0]);
	if (!pid) {
		close(ours);
		child_run(theirs, argv, user, stdout_to_stderr, signal_mask);
	}
	command->pid = pid;
	command->channel = TAKE_FD(ours);
	return true;
}

static bool reap(struct command *command, int options)
{
	int status;

	if (!command->pid || waitpid(command->pid, &status, options) != command->pid)
		return command->ended;
	command->pid = 0;
	command->ended = true;
	command->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	return true;
}

bool command_start(struct command *command, struct error *err)
{
	AUTO_CLOSE int channel = command->channel;
	int cause;

	command->started = true;
	if (send(channel, "", 1, MSG_NOSIGNAL) != 1 ||
	    read(channel, &cause, sizeof(cause)) != sizeof(cause))
		return true;
	reap(command, 0);
	if (cause > 0)
		return exec_failed(command, cause, err);
	command->status = STATUS_KREC_FAILED;
	return fail(err, ERR_FAILED, "cannot become the user %s: %s; --user takes root",
		    command->user, strerror(-cause));
}

bool command_poll(struct command *command)
{
	return reap(command, WNOHANG);
}

static void family_end(struct command *command)
{
	AUTO(family_release) struct family family = { 0 };
	uint64_t deadline_ns = clock_now_ns() + TERMINATE_WAIT_NS;

	family_add(&family, command->pid);
	if (!family.count)
		kill(command->pid, SIGTERM);
	family_gather(&family);
	family_signal(&family, SIGTERM);
	family_signal(&family, SIGCONT);
	while ((!command_poll(command) || family_is_alive(&family)) && clock_now_ns() < deadline_ns)
		usleep(TERMINATE_POLL_US);
	if (family_is_alive(&family))
		family_gather(&family);
	family_signal(&family, SIGKILL);
	if (command->pid)
		kill(command->pid, SIGKILL);
	reap(command, 0);
}

void command_end(struct command *command)
{
	if (!command->pid || command_poll(command))
		return;
	if (!command->started) {
		close(command->channel);
		reap(command, 0);
		return;
	}
	family_end(command);
	command->ended_by_us = command->status == 128 + SIGTERM || command->status == 128 + SIGKILL;
}
