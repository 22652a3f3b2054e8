// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/counter_totals.h"

#include "replay/module.h"

#define MAX_GROUPS 200000

struct counter_listener {
	struct stage stage;
	size_t count;
	size_t columns[COUNTERS_MAX]; /* of this capture's counters, in the totals */
};

/* What both kinds of event say. */
struct reading {
	u64 start_ns, end_ns;
	u64 enabled_ns, runs, run_ns;
	const u64 *values, *paused_ns;
};

/* A reading of running has the fields of an `oncpu` span, for --by and --filter. */
static const struct span_class reading_class = { .kind = KIND_oncpu,
						 .get = { [FIELD_name] = span_comm } };

static struct counter_totals *totals_of(const void *self)
{
	return stage_replay(self)->pass->context;
}

static void on_fact(void *self, struct task *task UNUSED, const struct event *event)
{
	const struct event_fact *fact = EVENT_AS(fact, event);
	struct counter_listener *listener = self;
	struct counter_totals *totals = totals_of(self);

	if (!text_equals(fact->key, "counters") || !fact->value)
		return;
	AUTO_LIST struct strings names = list_split(fact->value->bytes);

	for (listener->count = 0; listener->count < MIN(names.count, COUNTERS_MAX);) {
		const char *name = names.items[listener->count];
		size_t column = 0;

		while (column < totals->names.count &&
		       !text_equals(totals->names.items[column], name))
			column++;
		if (column == TOTALS_MAX_COUNTERS)
			return;
		if (column == totals->names.count)
			vec_push(&totals->names,
				 text_from(&stage_replay(self)->capture->vocabulary->pool, name));
		listener->columns[listener->count++] = column;
	}
}

static struct reading reading_of(const struct event *event)
{
	const u64 *fields = (const u64 *)(event + 1);
	u64 elapsed_ns = MIN(MAX(fields[0], 1), event->time_ns);

	return (struct reading){ .start_ns = event->time_ns - elapsed_ns,
				 .end_ns = event->time_ns,
				 .enabled_ns = elapsed_ns,
				 .values = fields + 1,
				 .paused_ns = fields + 1 + COUNTERS_MAX };
}

/* The share of @amount between two times. Shares that adjoin add up exactly. */
static u64 share(const struct reading *reading, u64 amount, u64 from_ns, u64 to_ns)
{
	unsigned __int128 wide = amount;
	u64 length_ns = reading->end_ns - reading->start_ns;

	return (u64)(wide * (to_ns - reading->start_ns) / length_ns -
		     wide * (from_ns - reading->start_ns) / length_ns);
}

static void part_add(const struct counter_listener *listener, struct counter_sums *sums,
		     const struct reading *reading, u64 from_ns, u64 to_ns)
{
	sums->runs += share(reading, reading->runs, from_ns, to_ns);
	sums->run_ns += share(reading, reading->run_ns, from_ns, to_ns);
	for (size_t i = 0; i < listener->count; i++) {
		struct counter_sum *sum = &sums->counters[listener->columns[i]];

		sum->value += share(reading, reading->values[i], from_ns, to_ns);
		sum->enabled_ns += share(reading, reading->enabled_ns, from_ns, to_ns);
		sum->paused_ns += share(reading, reading->paused_ns[i], from_ns, to_ns);
	}
}

/* Spreads @reading evenly over the intervals, from @from_ns, which lies in @group's. */
static void reading_add(void *self, struct group *group, const struct reading *reading, u64 from_ns)
{
	struct counter_totals *totals = totals_of(self);
	struct groups *groups = &totals->groups;
	u64 origin_ns = stage_replay(self)->capture->status.start_ns;

	while (groups->interval_ns &&
	       reading->end_ns - origin_ns - group->interval_start_ns > groups->interval_ns) {
		u64 to_ns = origin_ns + group->interval_start_ns + groups->interval_ns;

		totals->overflowed = groups->all.count > MAX_GROUPS;
		if (totals->overflowed)
			return;
		part_add(self, group->state, reading, from_ns, to_ns);
		from_ns = to_ns;
		group = groups_next_interval(groups, group);
	}
	part_add(self, group->state, reading, from_ns, reading->end_ns);
}

static void on_counts(void *self, struct task *task, const struct event *event)
{
	struct replay *replay = stage_replay(self);
	const struct reading reading = reading_of(event);
	AUTO(span_release) struct span span = { 0 };
	u64 from_ns = MAX(reading.start_ns, replay->capture->from_ns);

	if (totals_of(self)->by_program || from_ns >= reading.end_ns)
		return;
	replay_begin_span(replay, &span, &reading_class, task, event, 0);
	span.start_ns = from_ns;
	span.duration_ns = reading.end_ns - from_ns;
	if (analysis_accepts(replay->analysis, &span))
		reading_add(self, groups_find(&totals_of(self)->groups, &span), &reading, from_ns);
	vocabulary_sweep(&replay->analysis->vocabulary);
}

static void on_program_counts(void *self, struct task *task UNUSED, const struct event *event)
{
	const struct event_program_counts *counts = EVENT_AS(program_counts, event);
	const struct value keys[] = { value_of(FORM_INT, counts->program),
				      value_text(counts->name) };
	const struct capture *capture = stage_replay(self)->capture;
	struct groups *groups = &totals_of(self)->groups;
	struct reading reading = reading_of(event);
	u64 from_ns = MAX(reading.start_ns, capture->from_ns);
	u64 time_ns = from_ns - capture->status.start_ns;

	if (!totals_of(self)->by_program || from_ns >= reading.end_ns)
		return;
	reading.enabled_ns = counts->counted_ns;
	reading.runs = counts->runs;
	reading.run_ns = counts->run_ns;
	time_ns = groups->interval_ns ? time_ns - time_ns % groups->interval_ns : 0;
	reading_add(self, groups_with_keys(groups, time_ns, keys), &reading, from_ns);
}

static const struct replay_module counter_listener = {
	.state_bytes = sizeof(struct counter_listener),
	.on = { [EVENT_fact] = on_fact,
		[EVENT_counts] = on_counts,
		[EVENT_program_counts] = on_program_counts },
};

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
			     .listener = &counter_listener };

	vec_each(&analysis->tests, test)
		pass.fields |= test->fields;
	totals->groups.state_bytes = sizeof(struct counter_sums);
	return analysis_run(analysis, &pass, err) &&
	       (!totals->overflowed ||
		fail(err, ERR_FAILED,
		     "--interval makes too many rows; lengthen it, narrow --time, or group by less"));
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
