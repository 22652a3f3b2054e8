// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/counter_totals.h"

#define MAX_GROUPS 200000

/* The column of the counter @name, which is added if need be; or TOTALS_MAX_COUNTERS. */
static size_t column_of(struct counter_totals *totals, struct text *name)
{
	size_t column = 0;

	while (column < totals->names.count && totals->names.items[column] != name)
		column++;
	if (column == totals->names.count && column < TOTALS_MAX_COUNTERS)
		vec_push(&totals->names, name_hold(name));
	return column;
}

static void columns_follow(struct counter_totals *totals, const struct capture *capture)
{
	const struct text *listed = capture_fact(capture, "counters");

	if (listed == TAKE_LEAVING(totals->listed, listed))
		return;

	AUTO_LIST struct strings names = list_split(listed ? listed->bytes : "");

	for (totals->listed_count = 0; totals->listed_count < MIN(names.count, COUNTERS_MAX);) {
		AUTO_NAME struct text *name =
			text_from(&capture->vocabulary->pool, names.items[totals->listed_count]);
		const size_t column = column_of(totals, name);

		if (column == TOTALS_MAX_COUNTERS)
			return;
		totals->columns[totals->listed_count++] = column;
	}
}

/* The share of @amount between two times. Shares that adjoin add up exactly. */
static u64 share(const struct reading *reading, u64 amount, u64 from_ns, u64 to_ns)
{
	unsigned __int128 wide = amount;
	u64 length_ns = reading->end_ns - reading->start_ns;

	return (u64)(wide * (to_ns - reading->start_ns) / length_ns -
		     wide * (from_ns - reading->start_ns) / length_ns);
}

static void part_add(const struct counter_totals *totals, struct counter_sums *sums,
		     const struct reading *reading, u64 from_ns, u64 to_ns)
{
	sums->runs += share(reading, reading->runs, from_ns, to_ns);
	sums->run_ns += share(reading, reading->run_ns, from_ns, to_ns);
	for (size_t i = 0; i < totals->listed_count; i++) {
		struct counter_sum *sum = &sums->counters[totals->columns[i]];

		sum->value += share(reading, reading->values[i], from_ns, to_ns);
		sum->enabled_ns += share(reading, reading->enabled_ns, from_ns, to_ns);
		sum->paused_ns += share(reading, reading->paused_ns[i], from_ns, to_ns);
	}
}

static struct group *group_of(struct groups *groups, const struct reading *reading)
{
	const struct value keys[] = { value_of(FORM_INT, reading->program),
				      value_text(reading->program_name) };
	const u64 time_ns = reading->from_ns - reading->capture->status.start_ns;

	if (reading->span)
		return groups_find(groups, reading->span);
	return groups_with_keys(
		groups, groups->interval_ns ? time_ns - time_ns % groups->interval_ns : 0, keys);
}

/* Spreads it evenly over the intervals. */
static void on_reading(void *context, const struct reading *reading)
{
	struct counter_totals *totals = context;
	struct groups *groups = &totals->groups;
	const u64 origin_ns = reading->capture->status.start_ns;
	u64 from_ns = reading->from_ns;

	if (totals->by_program == (reading->span != NULL))
		return;

	struct group *group = group_of(groups, reading);

	columns_follow(totals, reading->capture);
	while (groups->interval_ns &&
	       reading->to_ns - origin_ns - group->interval_start_ns > groups->interval_ns) {
		u64 to_ns = origin_ns + group->interval_start_ns + groups->interval_ns;

		totals->overflowed = groups->all.count > MAX_GROUPS;
		if (totals->overflowed)
			return;
		part_add(totals, group->state, reading, from_ns, to_ns);
		from_ns = to_ns;
		group = groups_next_interval(groups, group);
	}
	part_add(totals, group->state, reading, from_ns, reading->to_ns);
}

static bool has_room(void *context)
{
	return !((const struct counter_totals *)context)->overflowed;
}

bool counter_totals_collect(struct counter_totals *totals, struct analysis *analysis,
			    struct error *err)
{
	struct pass pass = { .fields = field_list_set(&totals->groups.by),
			     .context = totals,
			     .pause = has_room,
			     .reading = on_reading };

	totals->groups.state_bytes = sizeof(struct counter_sums);
	if (!analysis_run(analysis, &pass, err))
		return false;
	vec_each(&analysis->result.captures, capture)
		columns_follow(totals, *capture);
	return (!totals->overflowed ||
		fail(err, ERR_FAILED,
		     "--interval makes too many rows; lengthen it, narrow --time, or group by less"));
}

struct merging {
	size_t count, columns[TOTALS_MAX_COUNTERS];
};

static void sums_merge(void *context, void *into, const void *from)
{
	const struct merging *merging = context;
	const struct counter_sums *other = from;
	struct counter_sums *sums = into;

	sums->runs += other->runs;
	sums->run_ns += other->run_ns;
	for (size_t i = 0; i < merging->count && merging->columns[i] < TOTALS_MAX_COUNTERS; i++) {
		struct counter_sum *sum = &sums->counters[merging->columns[i]];

		sum->value += other->counters[i].value;
		sum->enabled_ns += other->counters[i].enabled_ns;
		sum->paused_ns += other->counters[i].paused_ns;
	}
}

void counter_totals_merge(struct counter_totals *into, const struct counter_totals *from)
{
	struct merging merging = { 0 };

	vec_each(&from->names, name)
		merging.columns[merging.count++] = column_of(into, *name);
	groups_merge(&into->groups, &from->groups, sums_merge, &merging);
	into->overflowed |= from->overflowed;
}

void counter_totals_release(struct counter_totals *totals)
{
	groups_release(&totals->groups, NULL);
	vec_each(&totals->names, name)
		name_drop(*name);
	vec_release(&totals->names);
}

bool counter_sum_scaled(const struct counter_sum *sum, u64 *out)
{
	if (sum->paused_ns >= sum->enabled_ns)
		return false;
	*out = (u64)((unsigned __int128)sum->value * sum->enabled_ns /
		     (sum->enabled_ns - sum->paused_ns));
	return true;
}
