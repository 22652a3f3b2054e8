// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * talk serve PORT         answers each 100 bytes with 300, for one client after another
 * talk ignore PORT MS     listens with a backlog of 1 and binds UDP, and reads neither
 * talk ask IP PORT COUNT  makes that many requests on one connection
 * talk knock IP PORT N    starts N connects at once, and sends N * 100 datagrams
 */
#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char data[1000];

static int number(const char *text)
{
	return (int)strtol(text, NULL, 10);
}

static int bound(int type, const struct sockaddr_in *address)
{
	const int fd = socket(AF_INET, type, 0);

	if (bind(fd, (const struct sockaddr *)address, sizeof(*address)))
		exit(1);
	return fd;
}

static int serve(int listener)
{
	for (int client; (client = accept(listener, NULL, NULL)) >= 0; close(client))
		while (recv(client, data, 100, MSG_WAITALL) == 100)
			send(client, data, 300, 0);
	return 1;
}

static int ask(const struct sockaddr_in *address, int count)
{
	const int fd = socket(AF_INET, SOCK_STREAM, 0);

	if (connect(fd, (const struct sockaddr *)address, sizeof(*address)))
		return 1;
	while (count--)
		if (send(fd, data, 100, 0) != 100 || recv(fd, data, 300, MSG_WAITALL) != 300)
			return 1;
	return close(fd);
}

static int knock(const struct sockaddr_in *address, int count)
{
	const int datagrams = socket(AF_INET, SOCK_DGRAM, 0);

	for (int i = 0; i < count; i++) {
		(void)!connect(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0),
			       (const struct sockaddr *)address, sizeof(*address));
		usleep(10000);
	}
	for (int i = 0; i < 100 * count; i++)
		sendto(datagrams, data, sizeof(data), 0, (const struct sockaddr *)address,
		       sizeof(*address));
	return 0;
}

int main(int count, char **words)
{
	struct sockaddr_in address = { AF_INET };

	if (count == 5) {
		inet_pton(AF_INET, words[2], &address.sin_addr);
		address.sin_port = htons((uint16_t)number(words[3]));
		return (strcmp(words[1], "ask") ? knock : ask)(&address, number(words[4]));
	}
	if (count < 3)
		return 2;
	address.sin_port = htons((uint16_t)number(words[2]));

	const int listener = bound(SOCK_STREAM, &address);

	listen(listener, 1);
	if (count == 3)
		return serve(listener);
	bound(SOCK_DGRAM, &address);
	return usleep(1000U * (unsigned)number(words[3]));
}
