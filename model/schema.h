// SPDX-License-Identifier: GPL-2.0-or-later
/* Kinds and fields by name. Failures are ERR_USAGE, and suggest what was meant. */
#pragma once

#include "base/error.h"
#include "model/kinds.h"

#define ALL_KINDS ((1U << KIND_COUNT) - 1)
#define ALL_FIELDS (~0ULL >> (64 - FIELD_COUNT))

struct field_list {
	unsigned count;
	enum field items[FIELD_COUNT];
};

/* "duration_ns" for FIELD_duration: its name in JSON and CSV. */
const char *field_key(enum field field);

/* Takes both spellings. */
bool field_parse(const char *name, enum field *out, struct error *err);

/* Fails unless one of @kinds has @field. */
bool field_belongs(enum field field, u32 kinds, struct error *err);

/* Adds @field unless it is there. */
void field_list_add(struct field_list *list, enum field field);
u64 field_list_set(const struct field_list *list);
bool field_list_check(const struct field_list *list, u32 kinds, struct error *err);

/* The fields that any of @kinds has. */
u64 kinds_fields(u32 kinds);
u32 kinds_having(enum field field);

struct kind_names {
	char text[160];
};

/* "cpu,offcpu" */
struct kind_names kinds_format(u32 kinds);

static inline bool kinds_several(u32 kinds)
{
	return kinds & (kinds - 1);
}

/* Option parsers, for lists with commas: into a u32, and into a struct field_list. */
bool option_kinds(const char *value, void *into, struct error *err);
bool option_fields(const char *value, void *into, struct error *err);
