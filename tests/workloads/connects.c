// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * connects: makes TCP connections to its own sockets on the loopback interface. For each it prints
 * the destination and the errno that it should have. The last gets no answer, and is given up after
 * 200 ms.
 */
#include <netdb.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <sys/socket.h>

#include "tests/workloads/workload.h"

struct server {
	const char *shown;
	struct sockaddr_storage address;
	socklen_t size_bytes;
};

/* One that does not listen refuses. */
static struct server server_start(const char *host, const char *shown, bool listens)
{
	struct server server = { shown, .size_bytes = sizeof(server.address) };
	struct addrinfo *found;

	if (getaddrinfo(host, "0", &(struct addrinfo){ .ai_flags = AI_NUMERICHOST }, &found))
		errx(1, "%s is not an address", host);
	int fd = (int)MUST(socket(found->ai_family, SOCK_STREAM, 0));

	MUST(bind(fd, found->ai_addr, found->ai_addrlen));
	MUST(getsockname(fd, (struct sockaddr *)&server.address, &server.size_bytes));
	if (listens)
		MUST(listen(fd, 0));
	freeaddrinfo(found);
	return server;
}

static int client_start(const struct server *server, int flags)
{
	int fd = (int)MUST(socket(server->address.ss_family, SOCK_STREAM | flags, 0));
	int error = connect(fd, (const void *)&server->address, server->size_bytes) ? errno : 0;

	/* Both families have their port at the same place. */
	printf("%s:%d %d\n", server->shown,
	       ntohs(((const struct sockaddr_in *)&server->address)->sin_port),
	       error == EINPROGRESS ? ECONNABORTED : error);
	return fd;
}

int main(void)
{
	const struct server servers[] = {
		server_start("127.0.0.1", "127.0.0.1", true),
		server_start("127.0.0.1", "127.0.0.1", false),
		server_start("::1", "[::1]", true),
		server_start("::1", "[::1]", false),
		server_start("::ffff:127.0.0.1", "127.0.0.1", true),
	};

	for (size_t i = 0; i < sizeof(servers) / sizeof(*servers); i++)
		client_start(&servers[i], 0);
	/* The first server's queue is now full, so it drops this SYN. */
	sleep_ms(50);
	int unanswered = client_start(&servers[0], SOCK_NONBLOCK);

	sleep_ms(200);
	close(unanswered);
	return 0;
}
