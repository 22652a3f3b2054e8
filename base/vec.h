// SPDX-License-Identifier: GPL-2.0-or-later
/* A typed growable array. All zeros is an empty one. The macros evaluate @vec more than once. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/alloc.h"

#define VEC_MEMBERS(type) \
	type *items; \
	size_t count, capacity

#define VEC(type) \
	struct { \
		VEC_MEMBERS(type); \
	}

struct strings {
	VEC_MEMBERS(const char *);
};

struct numbers {
	VEC_MEMBERS(uint64_t);
};

void *vec_grow(void *items, size_t *capacity, size_t needed, size_t item_bytes) NEVER_NULL;

#define vec_reserve(vec, needed) \
	do { \
		if (UNLIKELY((needed) > (vec)->capacity || !(vec)->items)) \
			(vec)->items = vec_grow((void *)(vec)->items, &(vec)->capacity, needed, \
						sizeof(*(vec)->items)); \
	} while (0)

#define vec_push(vec, ...) \
	do { \
		vec_reserve(vec, (vec)->count + 1); \
		(vec)->items[(vec)->count] = (__VA_ARGS__); \
		(vec)->count++; \
	} while (0)

/* Lengthens @vec with zeros, if it is shorter than @length. */
#define vec_extend(vec, length) \
	do { \
		size_t length_ = (length); \
		if (length_ > (vec)->count) { \
			vec_reserve(vec, length_); \
			memset((void *)((vec)->items + (vec)->count), 0, \
			       (length_ - (vec)->count) * sizeof(*(vec)->items)); \
			(vec)->count = length_; \
		} \
	} while (0)

#define vec_last(vec) ((vec)->items[(vec)->count - 1])

#define vec_sort(vec, compare) \
	do { \
		if ((vec)->count > 1) \
			qsort((void *)(vec)->items, (vec)->count, sizeof(*(vec)->items), compare); \
	} while (0)

#define vec_release(vec) \
	do { \
		free((void *)(vec)->items); \
		memset(vec, 0, sizeof(*(vec))); \
	} while (0)

/* @item points to each element in turn. */
#define vec_each(vec, item) \
	for (__typeof__(&*(vec)->items) item = (vec)->items; \
	     item && item < (vec)->items + (vec)->count; item++)

/* The items come first in every VEC, so the guard of a pointer frees them. */
#define AUTO_VEC AUTO_FREE
