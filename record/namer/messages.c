// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/namer/messages.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union descriptor_room {
	struct cmsghdr head;
	char bytes[CMSG_SPACE(sizeof(int))];
};

bool message_send(int socket, const struct iovec *parts, size_t count, int fd, int flags)
{
	union descriptor_room room = { .bytes = { 0 } };
	struct msghdr message = { .msg_iov = (struct iovec *)parts, .msg_iovlen = count };

	if (fd >= 0) {
		room.head = (struct cmsghdr){ CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS };
		memcpy(CMSG_DATA(&room.head), &fd, sizeof(fd));
		message.msg_control = &room;
		message.msg_controllen = sizeof(room);
	}
	return sendmsg(socket, &message, flags | MSG_NOSIGNAL) > 0;
}

ssize_t message_receive(int socket, void *into, size_t room_bytes, int *fd)
{
	union descriptor_room room = { .bytes = { 0 } };
	struct msghdr message = { .msg_iov = &(struct iovec){ into, room_bytes },
				  .msg_iovlen = 1,
				  .msg_control = fd ? &room : NULL,
				  .msg_controllen = fd ? sizeof(room) : 0 };
	const ssize_t got = TEMP_FAILURE_RETRY(recvmsg(socket, &message, 0));

	if (fd)
		*fd = -1;
	if (fd && got > 0 && room.head.cmsg_type == SCM_RIGHTS)
		memcpy(fd, CMSG_DATA(&room.head), sizeof(*fd));
	return got;
}
