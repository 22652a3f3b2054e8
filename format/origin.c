// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/origin.h"

#include <inttypes.h>

#include "base/units.h"

/* Far more than there are sources and causes. Only a forged capture has more, and they share. */
#define MAX_LOSS_TOTALS 256

struct text *wall_clock_moved(const struct event *event, u64 later_ns)
{
	const struct event_fact *fact = EVENT_AS(fact, event);
	struct error ignored;
	char value[24];
	u64 wall_ns;

	if (event_base(event) != EVENT_fact || !fact->key || !fact->value ||
	    strcmp(fact->key->bytes, "wall_clock_ns") != 0 ||
	    !count_parse(fact->value->bytes, &wall_ns, &ignored))
		return NULL;
	snprintf(value, sizeof(value), "%" PRIu64, wall_ns + later_ns);
	return text_from(fact->key->name.pool, value);
}

u64 *loss_total_of(struct loss_totals *totals, const struct event_loss *loss)
{
	vec_each(totals, known)
		if (known->source == loss->source && known->cause == loss->cause)
			return &known->total;
	if (totals->count < MAX_LOSS_TOTALS)
		vec_push(totals, (struct loss_total){ name_hold(loss->source), loss->cause, 0 });
	return &vec_last(totals).total;
}

void loss_totals_release(struct loss_totals *totals)
{
	vec_each(totals, known)
		name_drop(known->source);
	vec_release(totals);
}
