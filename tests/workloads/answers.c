// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * answers tcp|unix COUNT DELAY_MS: a client sends COUNT requests of 100 bytes to a server, which is
 * its child and answers each after that delay.
 */
#include <netinet/in.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "tests/workloads/workload.h"

int main(int argc, char **argv)
{
	union {
		struct sockaddr any;
		struct sockaddr_in tcp;
		struct sockaddr_un local;
	} address = { .local = { AF_UNIX, "answers.sock" } };
	socklen_t size_bytes = sizeof(address.local);
	char message[100] = { 0 };

	if (argc != 4)
		errx(2, "usage: answers tcp|unix COUNT DELAY_MS");
	if (!strcmp(argv[1], "tcp"))
		address.tcp = (struct sockaddr_in){ AF_INET, 0, { htonl(INADDR_LOOPBACK) } };

	const int listener = (int)MUST(socket(address.any.sa_family, SOCK_STREAM, 0));

	MUST(bind(listener, &address.any, size_bytes));
	MUST(listen(listener, 1));
	MUST(getsockname(listener, &address.any, &size_bytes));
	if (!MUST(fork())) {
		const int connection = (int)MUST(accept(listener, NULL, NULL));

		while (MUST(read(connection, message, sizeof(message)))) {
			sleep_ms(number_argument(argv[3]));
			MUST(write(connection, message, 1));
		}
		return 0;
	}

	const int connection = (int)MUST(socket(address.any.sa_family, SOCK_STREAM, 0));

	MUST(connect(connection, &address.any, size_bytes));
	for (uint64_t left = number_argument(argv[2]); left; left--) {
		MUST(send(connection, message, sizeof(message), 0));
		MUST(recv(connection, message, 1, 0));
	}
	close(connection);
	MUST(wait(NULL));
	unlink("answers.sock");
	return 0;
}
