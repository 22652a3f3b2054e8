// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/diagnosis/ledger.h"

#include "base/options.h"
#include "base/units.h"

#define CAUSES_MAX 16384
#define ENDS_MAX 64

struct ledger_cause *ledger_find(struct ledger *ledger, enum cause_type type, u64 key,
				 struct text *subject)
{
	struct ledger_cause *cause = map_get(&ledger->by_key, hash_mix(type + 1, key));

	/* The rest of each type share a cause without a name. */
	if (!cause && ledger->causes.count >= CAUSES_MAX) {
		key = 0;
		subject = NULL;
		cause = map_get(&ledger->by_key, hash_mix(type + 1, key));
	}
	if (cause)
		return cause;
	cause = xmemdup(&(struct ledger_cause){ .type = type,
						.subject = name_hold(subject),
						.order = ledger->causes.count,
						.from_ns = UINT64_MAX },
			sizeof(*cause));
	map_add(&ledger->by_key, hash_mix(type + 1, key), cause);
	vec_push(&ledger->causes, cause);
	return cause;
}

static void longest_set(struct ledger_cause *cause, const struct episode *episode)
{
	if (cause->longest.number != episode->number) {
		scene_release(&cause->scene);
		if (episode->capture)
			scene_take(&cause->scene, episode->capture, episode->task,
				   episode_range(episode));
	}
	identity_hold(episode->who);
	name_hold(episode->site);
	identity_drop(cause->longest.who);
	name_drop(cause->longest.site);
	cause->longest = *episode;
	cause->longest.duration_ns = cause->open_ns;
}

void cause_charge(struct ledger_cause *cause, const struct episode *episode, u64 duration_ns)
{
	if (TAKE_LEAVING(cause->open_episode, episode->number) != episode->number) {
		cause->open_ns = 0;
		cause->episodes++;
		cause->unusual_episodes += !episode->is_usual;
	}
	cause->open_ns += duration_ns;
	cause->cost_ns += duration_ns;
	cause->unusual_ns += episode->is_usual ? 0 : duration_ns;
	cause->long_ns += episode->duration_ns >= LONG_EPISODE_NS ? duration_ns : 0;
	cause->serving_ns += episode->crew_serves ? duration_ns : 0;
	cause->active_ns = MAX(cause->active_ns, episode->crew_active_ns);
	cause->from_ns = MIN(cause->from_ns, episode->time_ns);
	cause->to_ns = MAX(cause->to_ns, episode->time_ns + episode->duration_ns);
	shares_add(&cause->victims, episode->who, NULL, duration_ns);
	if (episode->site)
		shares_add(&cause->sites, NULL, episode->site, duration_ns);
	if (cause->open_ns > cause->longest.duration_ns)
		longest_set(cause, episode);
}

void cause_add_end(struct ledger_cause *cause, struct ledger_cause *end, u64 duration_ns)
{
	vec_each(&cause->ends, known)
		if (known->cause == end) {
			known->duration_ns += duration_ns;
			return;
		}
	if (cause->ends.count < ENDS_MAX)
		vec_push(&cause->ends, (struct cause_end){ end, duration_ns });
}

void ledger_release(struct ledger *ledger)
{
	vec_each(&ledger->causes, slot) {
		struct ledger_cause *cause = *slot;

		name_drop(cause->subject);
		identity_drop(cause->longest.who);
		name_drop(cause->longest.site);
		scene_release(&cause->scene);
		shares_release(&cause->victims);
		shares_release(&cause->sites);
		shares_release(&cause->culprits);
		shares_release(&cause->activities);
		shares_release(&cause->stacks);
		shares_release(&cause->paths);
		list_release(&cause->remarks);
		vec_release(&cause->ends);
		vec_release(&cause->merged);
	}
	vec_release(&ledger->causes);
	map_release_values(&ledger->by_key);
}
