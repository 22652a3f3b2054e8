// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * callers MODE N          N rounds of one kind of call
 * callers MODE --for MS   rounds for that long, or until SIGTERM; prints how many
 *
 * open      opens and closes /dev/shm/callers, in a tmpfs, under the name "opener"
 * ppid      getppid
 * nomsg     msgrcv on an empty queue, which fails with ENOMSG
 * send      a byte through a TCP connection on loopback
 * fault     maps a page, touches it and unmaps it
 * rename    takes another of a thousand names
 * map       maps a page of its own file as code, and unmaps it
 * maps      the same, but it unmaps each only 30,000 rounds later, and in no order
 * fork      a child that ends at once
 * badopt    setsockopt with a segment size of 1, which fails with EINVAL
 * rebind    a second bind of a socket, which fails with EINVAL
 * nap       sleeps for 10 ms, on alternate CPUs
 * recurse   one call of descend() that goes 500 deep
 * escape    leave() jumps out of itself with longjmp, and then stay() returns as usual
 */
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "tests/workloads/workload.h"

#define RECURSION_DEPTH 500

static volatile sig_atomic_t stopping;

static void stop(int signal_number)
{
	stopping = signal_number;
}

static void open_round(uint64_t round)
{
	if (!round)
		prctl(PR_SET_NAME, "opener");
	close((int)MUST(open("/dev/shm/callers", round ? O_RDONLY : O_RDONLY | O_CREAT, 0600)));
}

static void ppid_round(uint64_t round)
{
	(void)round;
	getppid();
}

static void nomsg_round(uint64_t round)
{
	int queue = (int)MUST(msgget(IPC_PRIVATE, 0600));

	if (msgrcv(queue, &round, 0, 0, IPC_NOWAIT) >= 0 || errno != ENOMSG)
		errx(1, "the queue was not empty");
	MUST(msgctl(queue, IPC_RMID, NULL));
}

/* On a port of loopback, which @address is then set to. */
static int socket_bound(struct sockaddr_in *address)
{
	int fd = (int)MUST(socket(AF_INET, SOCK_STREAM, 0));

	*address = (struct sockaddr_in){ .sin_family = AF_INET,
					 .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	MUST(bind(fd, (struct sockaddr *)address, sizeof(*address)));
	MUST(getsockname(fd, (struct sockaddr *)address, &(socklen_t){ sizeof(*address) }));
	return fd;
}

static void send_round(uint64_t round)
{
	static int client, server;

	if (!round) {
		struct sockaddr_in address;
		int listener = socket_bound(&address);

		MUST(listen(listener, 1));
		client = (int)MUST(socket(AF_INET, SOCK_STREAM, 0));
		MUST(setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)));
		MUST(connect(client, (struct sockaddr *)&address, sizeof(address)));
		server = (int)MUST(accept(listener, NULL, NULL));
	}
	MUST(write(client, &round, 1));
	MUST(read(server, &round, 1));
}

static void fault_round(uint64_t round)
{
	volatile uint64_t *page = mmap(NULL, sizeof(*page), PROT_READ | PROT_WRITE,
				       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		err(1, "mmap");
	*page = round;
	MUST(munmap((void *)page, sizeof(*page)));
}

static void rename_round(uint64_t round)
{
	char name[16];

	snprintf(name, sizeof(name), "name%u", (unsigned)(round % 1000));
	MUST(prctl(PR_SET_NAME, name));
}

static void *code_map(void)
{
	static int fd;

	fd = fd ?: (int)MUST(open("/proc/self/exe", O_RDONLY));

	void *page = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);

	if (page == MAP_FAILED)
		err(1, "mmap");
	return page;
}

static void map_round(uint64_t round)
{
	(void)round;
	MUST(munmap(code_map(), 1));
}

static void maps_round(uint64_t round)
{
	static void *pages[30000];
	void **page = &pages[round * 7919 % (sizeof(pages) / sizeof(*pages))];

	if (*page)
		MUST(munmap(*page, 1));
	*page = code_map();
}

static void fork_round(uint64_t round)
{
	(void)round;
	if (!MUST(fork()))
		_exit(0);
	MUST(wait(NULL));
}

static void badopt_round(uint64_t round)
{
	int fd = (int)MUST(socket(AF_INET, SOCK_STREAM, 0));

	(void)round;
	if (!setsockopt(fd, IPPROTO_TCP, TCP_MAXSEG, &(int){ 1 }, sizeof(int)) || errno != EINVAL)
		errx(1, "the size was taken");
	close(fd);
}

static void rebind_round(uint64_t round)
{
	struct sockaddr_in address;
	int fd = socket_bound(&address);

	(void)round;
	if (!bind(fd, (struct sockaddr *)&address, sizeof(address)) || errno != EINVAL)
		errx(1, "the socket was bound again");
	close(fd);
}

static void nap_round(uint64_t round)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(round % (uint64_t)sysconf(_SC_NPROCESSORS_ONLN), &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
	sleep_ms(10);
}

/* Exported and called through pointers, so that the compiler neither clones nor inlines them. */
int descend(int depth);
void leave(jmp_buf *to);
int stay(void);

int descend(int depth)
{
	int (*volatile again)(int) = descend;

	return depth > 1 ? again(depth - 1) + 1 : 1;
}

void leave(jmp_buf *to)
{
	longjmp(*to, 1);
}

int stay(void)
{
	return getpid();
}

static void recurse_round(uint64_t round)
{
	int (*volatile start)(int) = descend;

	(void)round;
	start(RECURSION_DEPTH);
}

static void escape_round(uint64_t round)
{
	void (*volatile first)(jmp_buf *) = leave;
	int (*volatile second)(void) = stay;
	jmp_buf back;

	(void)round;
	if (!setjmp(back))
		first(&back);
	second();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(uint64_t round);
	} modes[] = {
		{ "open", open_round },	      { "ppid", ppid_round },
		{ "nomsg", nomsg_round },     { "nap", nap_round },
		{ "recurse", recurse_round }, { "escape", escape_round },
		{ "send", send_round },	      { "fault", fault_round },
		{ "fork", fork_round },	      { "badopt", badopt_round },
		{ "rebind", rebind_round },   { "rename", rename_round },
		{ "map", map_round },	      { "maps", maps_round },
	};
	int timed = argc == 4 && !strcmp(argv[2], "--for");

	signal(SIGTERM, stop);
	for (size_t i = 0; (argc == 3 || timed) && i < sizeof(modes) / sizeof(*modes); i++) {
		if (strcmp(argv[1], modes[i].name) != 0)
			continue;
		uint64_t limit = number_argument(argv[argc - 1]), end_ms = monotonic_ms() + limit,
			 done = 0;

		while (!stopping && (timed ? done % 64 || monotonic_ms() < end_ms : done < limit))
			modes[i].run(done++);
		if (timed)
			printf("%ju\n", (uintmax_t)done);
		return 0;
	}
	errx(2, "usage: callers MODE N | --for MS");
}
