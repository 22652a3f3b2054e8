// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/vec.h"

void *vec_grow(void *items, size_t *capacity, size_t needed, size_t item_bytes)
{
	size_t size_bytes;

	/* There may be one for each task, and most of those never get a second item. */
	*capacity = MAX(MAX(needed, *capacity * 2), item_bytes < 32 ? 4 : 1);
	if (__builtin_mul_overflow(*capacity, item_bytes, &size_bytes))
		size_bytes = PTRDIFF_MAX;
	return xrealloc(items, size_bytes);
}
