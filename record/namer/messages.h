// SPDX-License-Identifier: GPL-2.0-or-later
/* One message, with a descriptor or without. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>
#include <sys/uio.h>

/* @fd may be -1. @flags are those of sendmsg(). */
bool message_send(int socket, const struct iovec *parts, size_t count, int fd, int flags);

/* Its size, or 0 or less at the end. Unless @fd is NULL, it gets any descriptor, or -1. */
ssize_t message_receive(int socket, void *into, size_t room_bytes, int *fd);
