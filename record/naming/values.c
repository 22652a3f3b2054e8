// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/values.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <sys/un.h>

#include "bpf/wire/values.h"

void ip_address_add(struct buffer *out, const void *bytes, size_t size_bytes)
{
	char text[INET6_ADDRSTRLEN];

	buffer_add_string(out, inet_ntop(size_bytes == sizeof(struct in_addr) ? AF_INET : AF_INET6,
					 bytes, text, sizeof(text)));
}

static void endpoint_add(struct buffer *out, int family, const void *address, u16 port)
{
	buffer_add_string(out, family == AF_INET6 ? "[" : "");
	ip_address_add(out, address,
		       family == AF_INET6 ? sizeof(struct in6_addr) : sizeof(struct in_addr));
	buffer_printf(out, "%s:%u", family == AF_INET6 ? "]" : "", port);
}

/* An abstract name starts with a NUL, and has no other end than its length. */
static void unix_name_add(struct buffer *out, const char *name, size_t size_bytes)
{
	const bool is_abstract = size_bytes && !*name;

	buffer_add_string(out, is_abstract ? "@" : "");
	buffer_add_quoted(out, name + is_abstract,
			  strnlen(name + is_abstract, size_bytes - is_abstract));
}

static void address_add(struct buffer *out, const void *bytes, size_t size_bytes)
{
	union {
		struct sockaddr_in four;
		struct sockaddr_in6 six;
		struct sockaddr_un local;
	} address = { 0 };

	size_bytes = MIN(size_bytes, sizeof(address));
	memcpy(&address, bytes, size_bytes);
	if (address.local.sun_family == AF_INET)
		endpoint_add(out, AF_INET, &address.four.sin_addr, ntohs(address.four.sin_port));
	else if (address.local.sun_family == AF_INET6)
		endpoint_add(out, AF_INET6, &address.six.sin6_addr, ntohs(address.six.sin6_port));
	else if (address.local.sun_family == AF_UNIX)
		unix_name_add(out, address.local.sun_path,
			      MIN(size_bytes - MIN(size_bytes, sizeof(sa_family_t)),
				  sizeof(address.local.sun_path)));
	else if (address.local.sun_family == AF_NETLINK)
		buffer_add_string(out, "NETLINK");
	else
		buffer_printf(out, "family %u", address.local.sun_family);
}

static void unix_socket_add(struct buffer *out, const struct wire_socket *socket)
{
	buffer_printf(out, "UNIX%s:[%" PRIu64, socket->type == SOCK_STREAM ? "-STREAM" : "",
		      socket->inode);
	if (socket->peer_inode)
		buffer_printf(out, "->%" PRIu64, socket->peer_inode);
	if (socket->name_bytes) {
		buffer_add_byte(out, ',');
		unix_name_add(out, socket->name, socket->name_bytes);
	}
	buffer_add_byte(out, ']');
}

static void socket_add(struct buffer *out, const struct wire_socket *socket)
{
	if (socket->family == AF_UNIX)
		return unix_socket_add(out, socket);
	if (socket->family != AF_INET && socket->family != AF_INET6)
		return buffer_printf(out, "%s:[%" PRIu64 "]",
				     socket->family == AF_NETLINK ? "NETLINK" : "socket",
				     socket->inode);
	buffer_printf(out, "%s%s:[",
		      socket->protocol == IPPROTO_TCP	? "TCP"
		      : socket->protocol == IPPROTO_UDP ? "UDP"
							: "IP",
		      socket->family == AF_INET6 ? "v6" : "");
	if (socket->port || socket->peer_port)
		endpoint_add(out, socket->family, socket->address, socket->port);
	else
		buffer_printf(out, "%" PRIu64, socket->inode);
	if (socket->peer_port) {
		buffer_add_string(out, "->");
		endpoint_add(out, socket->family, socket->peer_address, ntohs(socket->peer_port));
	}
	buffer_add_byte(out, ']');
}

/* Spelt the same at both ends, whichever of them has an IPv6 socket. */
static void socket_end_add(struct buffer *out, const struct wire_socket *socket, bool own)
{
	const bool is_abstract = socket->name_bytes && !*socket->name;
	const u16 port = own ? socket->port : ntohs(socket->peer_port);
	struct in6_addr address;

	memcpy(&address, own ? socket->address : socket->peer_address, sizeof(address));
	if (socket->family == AF_UNIX && !own && socket->peer_pid)
		buffer_printf(out, "pid %" PRIu32, socket->peer_pid);
	else if (socket->family == AF_UNIX)
		buffer_printf(out, "%s%.*s", is_abstract ? "@" : "",
			      socket->name_bytes - is_abstract, socket->name + is_abstract);
	else if (socket->family == AF_INET6 && IN6_IS_ADDR_V4MAPPED(&address))
		endpoint_add(out, AF_INET, &address.s6_addr32[3], port);
	else
		endpoint_add(out, socket->family, &address, port);
}

/* A title that is shorter than the arguments were is followed by NULs or blanks. */
static void title_add(struct buffer *out, const char *bytes, size_t size_bytes)
{
	while (size_bytes && (!bytes[size_bytes - 1] || bytes[size_bytes - 1] == ' '))
		size_bytes--;
	for (size_t i = 0; i < size_bytes; i++)
		buffer_add_byte(out, (u8)bytes[i] ?: ' ');
}

static void time_add(struct buffer *out, const void *bytes, size_t size_bytes, int digits,
		     s64 parts)
{
	const bool wide = size_bytes == 2 * sizeof(s64);
	const s64 seconds = wide ? ((const s64 *)bytes)[0] : ((const s32 *)bytes)[0];
	const s64 rest = wide ? ((const s64 *)bytes)[1] : ((const s32 *)bytes)[1];

	if (seconds >= 0 && rest >= 0 && rest < parts)
		buffer_printf(out, "%" PRId64 ".%0*" PRId64 "s", seconds, digits, rest);
	else
		buffer_printf(out, "{%" PRId64 ", %" PRId64 "}", seconds, rest);
}

static void strings_add(struct buffer *out, const char *bytes, size_t size_bytes)
{
	buffer_add_byte(out, '[');
	for (size_t at = 0, length; at < size_bytes; at += length + 1) {
		length = strnlen(bytes + at, size_bytes - at);
		buffer_add_string(out, at ? ", " : "");
		buffer_add_quoted(out, bytes + at, length);
	}
	buffer_add_byte(out, ']');
}

void wire_value_add(struct buffer *out, enum wire_form form, const void *bytes, size_t size_bytes)
{
	switch (form) {
	case WIRE_UNREADABLE:
		return buffer_add_string(out, WIRE_UNREADABLE_MARK);
	case WIRE_SOCKET:
		return socket_add(out, bytes);
	case WIRE_OWN_END:
	case WIRE_OTHER_END:
		return socket_end_add(out, bytes, form == WIRE_OWN_END);
	case WIRE_TITLE:
		return title_add(out, bytes, size_bytes);
	case WIRE_SOCKET_ADDRESS:
		return address_add(out, bytes, size_bytes);
	case WIRE_PIPE:
		return buffer_printf(out, "pipe:[%" PRIu64 "]", *(const u64 *)bytes);
	case WIRE_ANONYMOUS:
		return buffer_printf(out, "anon_inode:%.*s", (int)size_bytes, (const char *)bytes);
	case WIRE_TIMESPEC:
		return time_add(out, bytes, size_bytes, 9, 1000000000);
	case WIRE_TIMEVAL:
		return time_add(out, bytes, size_bytes, 6, 1000000);
	case WIRE_INT:
		return buffer_printf(out, "[%d]", *(const s32 *)bytes);
	case WIRE_STRINGS:
		return strings_add(out, bytes, size_bytes);
	default:
		return buffer_add(out, bytes,
				  form == WIRE_STRING ? strnlen(bytes, size_bytes) : size_bytes);
	}
}
