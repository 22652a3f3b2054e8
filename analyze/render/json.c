// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/render/json.h"

#include "analyze/render/escape.h"
#include "analyze/render/values.h"

#define FLUSH_BYTES 65536

static void member_begin(struct json *json, const char *key)
{
	if (json->after_value)
		buffer_add_byte(&json->text, ',');
	if (key) {
		escape_json(&json->text, key, strlen(key));
		buffer_add_byte(&json->text, ':');
	}
}

static void member_end(struct json *json)
{
	json->after_value = json->depth;
	if (!json->depth)
		buffer_add_byte(&json->text, '\n');
	if (!json->depth || json->text.count >= FLUSH_BYTES) {
		fwrite(json->text.items, 1, json->text.count, json->file);
		json->text.count = 0;
	}
	if (!json->depth)
		vec_release(&json->text);
}

static void container_open(struct json *json, const char *key, u8 bracket)
{
	member_begin(json, key);
	buffer_add_byte(&json->text, bracket);
	json->depth++;
	json->after_value = false;
}

static void container_close(struct json *json, u8 bracket)
{
	buffer_add_byte(&json->text, bracket);
	json->depth--;
	member_end(json);
}

void json_open_object(struct json *json, const char *key)
{
	container_open(json, key, '{');
}

void json_close_object(struct json *json)
{
	container_close(json, '}');
}

void json_open_array(struct json *json, const char *key)
{
	container_open(json, key, '[');
}

void json_close_array(struct json *json)
{
	container_close(json, ']');
}

void json_value(struct json *json, const char *key, struct value value)
{
	member_begin(json, key);
	value_add_json(&json->text, value);
	member_end(json);
}
