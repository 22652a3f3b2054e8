// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/spans/capture.h"

#include "analyze/spans/value.h"
#include "base/units.h"

enum source_id source_find(const char *name, size_t length)
{
	enum source_id source = 0;

	while (source < SOURCE_COUNT && (strlen(source_name(source)) != length ||
					 memcmp(source_name(source), name, length) != 0))
		source++;
	return source;
}

struct text *capture_fact(const struct capture *capture, const char *key)
{
	vec_each(&capture->facts, fact)
		if (text_equals(fact->key, key))
			return fact->value;
	return NULL;
}

bool capture_fact_number(const struct capture *capture, const char *key, u64 *out)
{
	const struct text *value = capture_fact(capture, key);
	struct error ignored;

	return value && count_parse(value->bytes, out, &ignored);
}

void capture_free(struct capture *capture)
{
	name_drop(capture->name);
	name_drop(capture->host);
	vec_each(&capture->facts, fact) {
		name_drop(fact->key);
		name_drop(fact->value);
	}
	vec_release(&capture->facts);
	devices_release(&capture->devices);
	for (size_t i = 0; i < SOURCE_COUNT; i++)
		name_drop(capture->coverage[i].note);
	free(capture);
}
