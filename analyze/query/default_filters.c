// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/query/default_filters.h"

#include "base/units.h"

const struct default_filter_info default_filters[DEFAULT_FILTER_COUNT] = {
	[DEFAULT_BURSTS] = { "in_bursts", "samples outside krec's bursts of probes", "--bursts",
			     PROPERTY_SAMPLE },
	[DEFAULT_TOP_LAYER] = { "lower_layers", "layer == 0", "--all-layers", PROPERTY_REQUEST },
	[DEFAULT_IDLE] = { "idle", "!idle", "--idle", PROPERTY_BLOCKED, FIELD_SET(HAS(idle)) },
	[DEFAULT_LOCKLESS] = { "without_lock", "lock ~ \"*\"", "--idle", PROPERTY_BLOCKED,
			       FIELD_SET(HAS(lock)) },
};

char *default_filter_describe(enum default_filter filter, const struct total *left_out)
{
	const struct quantity count = count_format(left_out->count);

	if (filter == DEFAULT_BURSTS)
		return xasprintf(
			"Samples left out because krec's probes were running (--bursts keeps them): %s.",
			count.text);
	if (filter == DEFAULT_TOP_LAYER)
		return xasprintf(
			"Top layer only. Requests left out because they repeat those of a "
			"device above (--by device or --all-layers shows every layer): %s.",
			count.text);
	return xasprintf("%s: %s in %s wait%s, left out above; --idle includes them.",
			 filter == DEFAULT_IDLE ? "Idle" : "Not on any lock",
			 duration_format(left_out->amount).text, count.text,
			 plural(left_out->count));
}
