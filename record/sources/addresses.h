// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <arpa/inet.h>

#include "format/names.h"

/* Replaces the bytes of an IP address by its text. */
static inline void address_spell(struct names *names, struct text **address)
{
	AUTO_NAME struct text *bytes = *address;
	char text[INET6_ADDRSTRLEN];

	*address = text_from(names,
			     inet_ntop(bytes->length == sizeof(struct in_addr) ? AF_INET : AF_INET6,
				       bytes->bytes, text, sizeof(text)));
}
