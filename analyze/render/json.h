// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes JSON as it goes. Every @key is NULL inside an array, or for the outermost value. */
#pragma once

#include "base/buffer.h"
#include "replay/spans/value.h"

/* Start with { .file = ... }. The outermost value ends with a newline, and frees the rest. */
struct json {
	FILE *file;
	struct buffer text;
	unsigned depth;
	bool after_value;
};

void json_open_object(struct json *json, const char *key);
void json_close_object(struct json *json);
void json_open_array(struct json *json, const char *key);
void json_close_array(struct json *json);
void json_value(struct json *json, const char *key, struct value value);

static inline void json_number(struct json *json, const char *key, u64 number)
{
	json_value(json, key, value_of(FORM_UNSIGNED, number));
}

static inline void json_bool(struct json *json, const char *key, bool truth)
{
	json_value(json, key, value_of(FORM_BOOL, truth));
}

/* These two write null for NULL. */
static inline void json_string(struct json *json, const char *key, const char *string)
{
	json_value(json, key, value_string(string));
}

static inline void json_text(struct json *json, const char *key, struct text *text)
{
	json_value(json, key, value_text(text));
}
