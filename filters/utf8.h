// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline bool utf8_continues(uint8_t byte)
{
	return (byte & 0xc0) == 0x80;
}

/* The bytes of the character at @at, or 0 if it is cut or has no start. A NUL must follow. */
static inline size_t utf8_length(const uint8_t *at)
{
	if (*at < 0xc2 || *at > 0xf4)
		return *at < 0x80;
	size_t length = 2 + (*at >= 0xe0) + (*at >= 0xf0);

	for (size_t i = 1; i < length; i++)
		if (!utf8_continues(at[i]))
			return 0;
	return length;
}
