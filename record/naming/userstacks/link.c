// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/userstacks/link.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/units.h"
#include "record/namer/messages.h"
#include "record/priority.h"

/* After so many failures in a row, each start waits longer. */
#define FREE_FAILURES 4
#define PAUSE_NS (250 * NS_PER_MS)
#define PAUSE_MAX_NS (10 * NS_PER_S)
#define FORGIVEN_AFTER_NS (30 * NS_PER_S)
#define STUCK_MAX 16
#define ASKS_MAX 4096

/* It gets only what the dynamic loader or a sanitizer needs. */
static char **environment_choose(void)
{
	VEC(char *) chosen = { 0 };

	for (char **entry = environ; *entry; entry++)
		if (!strncmp(*entry, "LD_LIBRARY_PATH=", strlen("LD_LIBRARY_PATH=")) ||
		    strstr(*entry, "SAN_OPTIONS="))
			vec_push(&chosen, *entry);
	vec_push(&chosen, NULL);
	return chosen.items;
}

/* It is in a session of its own and blocks every signal, so that it lasts as long as krec needs it.
 */
static pid_t namer_spawn(int socket, int status)
{
	AUTO_CLOSE int high_socket = fcntl(socket, F_DUPFD_CLOEXEC, NAMER_STATUS_FD + 1),
		       high_status = fcntl(status, F_DUPFD_CLOEXEC, NAMER_STATUS_FD + 1);
	AUTO_FREE char **environment = environment_choose();
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t all;
	pid_t pid = 0;

	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&actions);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
	if (posix_spawn_file_actions_adddup2(&actions, high_socket, NAMER_SOCKET_FD) ||
	    posix_spawn_file_actions_adddup2(&actions, high_status, NAMER_STATUS_FD) ||
	    posix_spawn_file_actions_addclosefrom_np(&actions, NAMER_STATUS_FD + 1) ||
	    posix_spawn(&pid, "/proc/self/exe", &actions, &attributes,
			(char *[]){ NAMER_NAME, NULL }, environment))
		pid = 0;
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return pid;
}

/* The seal keeps it from making the page fault under us. */
static bool namer_start(struct link *link)
{
	AUTO_CLOSE int shared = memfd_create(NAMER_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	int ends[2];

	if (shared < 0 || ftruncate(shared, sizeof(*link->status)) ||
	    fcntl(shared, F_ADD_SEALS, F_SEAL_SHRINK) ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return false;

	AUTO_CLOSE int ours = ends[0], theirs = ends[1];

	link->status = mmap(NULL, sizeof(*link->status), PROT_READ, MAP_SHARED, shared, 0);
	link->pid = link->status == MAP_FAILED ? 0 : namer_spawn(theirs, shared);
	if (!link->pid) {
		munmap(link->status, sizeof(*link->status));
		return false;
	}
	setsockopt(ours, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ 0, PATIENCE_STEP_MS * 1000L },
		   sizeof(struct timeval));
	link->socket = TAKE_FD(ours);
	link->is_raised = false;
	link->message = link->message ?: xmalloc(MESSAGE_MAX_BYTES);
	return true;
}

static void namer_end(struct link *link)
{
	kill(link->pid, SIGKILL);
	vec_push(&link->killed, (u64)TAKE_LEAVING(link->pid, 0));
	link->blamed = *link->status;
	munmap(link->status, sizeof(*link->status));
	close(link->socket);
}

static enum link_outcome failure_count(struct link *link, enum link_outcome outcome)
{
	const u64 now_ns = clock_now_ns();

	link->failures = now_ns - TAKE_LEAVING(link->failed_ns, now_ns) > FORGIVEN_AFTER_NS
				 ? 1
				 : link->failures + 1;
	return outcome;
}

bool link_has_stuck(struct link *link)
{
	for (size_t i = link->killed.count; i--;)
		if (waitpid((pid_t)link->killed.items[i], NULL, WNOHANG))
			link->killed.items[i] = link->killed.items[--link->killed.count];
	return link->killed.count;
}

static bool may_start(struct link *link)
{
	const u64 pause_ns =
		MIN((link->failures - MIN(link->failures, FREE_FAILURES)) * PAUSE_NS, PAUSE_MAX_NS);

	link_has_stuck(link);
	return link->killed.count < STUCK_MAX && clock_now_ns() >= link->failed_ns + pause_ns;
}

/* Its size; 0 if the namer has died; or -1 if it hangs. */
static ssize_t message_await(struct link *link, struct patience *patience)
{
	for (;;) {
		const ssize_t got =
			message_receive(link->socket, link->message, MESSAGE_MAX_BYTES, NULL);

		if (got >= 0 || errno != EAGAIN)
			return MAX(got, 0);
		if (!patience_lasts(patience))
			return -1;
	}
}

static bool ask_serve(struct link *link, const struct granter *granter)
{
	struct ask *ask = link->message;
	struct grant grant;

	memset(&grant, 0, sizeof(grant));
	ask->name[sizeof(ask->name) - 1] = 0;

	const int fd = granter->grant(granter->context, ask, &grant);

	grant.type = MESSAGE_GRANT;
	grant.is_granted |= fd >= 0;

	const bool is_sent = message_send(link->socket, &(struct iovec){ &grant, sizeof(grant) }, 1,
					  fd, MSG_DONTWAIT);

	if (fd >= 0)
		granter->take_back(granter->context, fd);
	return is_sent;
}

/* A socket that is full of things to forget has room again as soon as the namer runs. */
static bool task_send(struct link *link, const struct iovec *task, size_t parts,
		      struct patience *patience)
{
	while (!message_send(link->socket, task, parts, -1, MSG_DONTWAIT))
		if (errno != EAGAIN ||
		    (!poll(&(struct pollfd){ link->socket, POLLOUT }, 1, PATIENCE_STEP_MS) &&
		     !patience_lasts(patience)))
			return false;
	return true;
}

enum link_outcome link_call(struct link *link, const struct iovec *task, size_t parts,
			    const struct granter *granter, struct cursor *answer)
{
	if (!link->pid && !may_start(link))
		return LINK_ABSENT;
	if (!link->pid && !namer_start(link))
		return failure_count(link, LINK_ABSENT);
	if (pressure_is_high(link->pressure) && !TAKE_LEAVING(link->is_raised, true))
		priority_raise((u32)link->pid);

	struct patience patience = { link->pressure, (u32)link->pid };
	const u32 *type = link->message;
	ssize_t got = task_send(link, task, parts, &patience) ? message_await(link, &patience) : 0;

	for (unsigned asks = 0;
	     got == sizeof(struct ask) && *type == MESSAGE_ASK && asks < ASKS_MAX; asks++)
		got = ask_serve(link, granter) ? message_await(link, &patience) : 0;
	if (got >= (ssize_t)sizeof(*type) && *type == MESSAGE_ANSWER) {
		*answer = cursor_over(type + 1, (size_t)got - sizeof(*type));
		return LINK_ANSWERED;
	}
	namer_end(link);
	if (patience.is_stopped)
		link->blamed = (struct namer_status){ 0 };
	return failure_count(link, got < 0 ? LINK_HUNG : LINK_DIED);
}

/* One that takes no more messages would keep files open, and so their mounts busy. */
void link_forget(struct link *link, u32 binary, u32 process)
{
	struct forget forget = { MESSAGE_FORGET, binary, process };
	struct patience patience = { link->pressure, (u32)link->pid };

	if (link->pid && !task_send(link, &(struct iovec){ &forget, sizeof(forget) }, 1, &patience))
		namer_end(link);
}

/* It waits a moment, so that the namer's files are closed when krec has ended. */
void link_release(struct link *link)
{
	if (link->pid)
		namer_end(link);
	for (unsigned waited_ms = 0; link_has_stuck(link) && waited_ms < 10 * PATIENCE_STEP_MS;
	     waited_ms++)
		usleep(1000);
	vec_release(&link->killed);
	free(link->message);
}
