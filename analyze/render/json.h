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
