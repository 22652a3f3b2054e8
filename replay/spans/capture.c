// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/spans/capture.h"

#include "base/units.h"
#include "replay/spans/value.h"

struct kinds capture_kinds(const struct capture *capture)
{
	return kinds_union(sources_kinds(capture->sources), capture->declared);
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

char *quota_describe(u64 limit_ns, u64 period_ns)
{
	return xasprintf("%g ms of CPU in every %g ms", (double)limit_ns / NS_PER_MS,
			 (double)period_ns / NS_PER_MS);
}

u64 capture_lost_by(const struct capture *capture, size_t source)
{
	u64 count = 0;

	for (size_t cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
		count += cause == LOSS_DAMAGE ? 0 : capture->lost[source][cause];
	return count;
}

u64 capture_lost(const struct capture *capture)
{
	u64 count = 0;

	for (size_t source = 0; source <= SOURCE_ANY; source++)
		count += capture_lost_by(capture, source);
	return count;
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
	vec_release(&capture->clock_steps);
	vec_each(&capture->cgroups, cgroup) {
		name_drop(cgroup->cgroup);
		name_drop(cgroup->io_max);
	}
	vec_release(&capture->cgroups);
	devices_release(&capture->devices);
	for (size_t i = 0; i <= SOURCE_ANY; i++)
		name_drop(capture->coverage[i].note);
	free(capture);
}
