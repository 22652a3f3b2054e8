// SPDX-License-Identifier: GPL-2.0-or-later
/* Causes that need no chain, since the kernel says what was short: memory, or room in the network.
 */
#include "analyze/aggregate/diagnosis/diagnosis.h"
#include "replay/kinds/memory.h"

#define INCIDENTS_MAX 256
/* Lost packets explain a slow peer or consumer if their delays are one part in so many of it. */
#define EXPLAINING_PARTS 5
#define THRASHING_SHARE 0.05

bool cgroup_holds(const struct text *outer, const struct text *inner)
{
	return outer && inner && !strncmp(outer->bytes, inner->bytes, outer->length) &&
	       (!inner->bytes[outer->length] || inner->bytes[outer->length] == '/');
}

static u64 limit_bytes(const struct event_cgroup *cgroup)
{
	return MIN(cgroup->memory_high_bytes ?: UINT64_MAX, cgroup->memory_max_bytes ?: UINT64_MAX);
}

const struct event_cgroup *memory_limit_find(const struct diagnosis *diagnosis,
					     const struct text *path)
{
	const struct event_cgroup *lowest = NULL;

	vec_each(&diagnosis->analysis->result.captures, capture)
		vec_each(&(*capture)->cgroups, cgroup)
			if (cgroup_holds(cgroup->cgroup, path) &&
			    limit_bytes(cgroup) < (lowest ? limit_bytes(lowest) : UINT64_MAX))
				lowest = cgroup;
	return lowest;
}

static void incident_note(struct diagnosis *diagnosis, const struct span *span)
{
	const bool is_kill = span_is(span, PROPERTY_KILL);
	struct text *name = span_field(span, FIELD_name).text;
	const u64 count =
		span_is(span, PROPERTY_REFUSAL) ? span_field(span, FIELD_refused).bits : 1;

	vec_each(&diagnosis->incidents, known)
		if (known->kind == span->class->kind && known->name == name &&
		    known->who->comm == span->who->comm) {
			known->count += count;
			return;
		}
	if (diagnosis->incidents.count < INCIDENTS_MAX ||
	    (is_kill && diagnosis->incidents.count < 2 * INCIDENTS_MAX))
		vec_push(&diagnosis->incidents,
			 (struct incident){
				 .kind = span->class->kind,
				 .who = identity_hold(span->who),
				 .name = name_hold(name),
				 .detail = name_hold(
					 span_field(span, is_kill ? FIELD_reason : FIELD_function)
						 .text),
				 .sender = name_hold(span_field(span, FIELD_sender).text),
				 .count = count,
				 .time_ns = span_field(span, FIELD_time).bits,
				 .size = span_field(span, is_kill ? FIELD_bytes : FIELD_backlog)
						 .bits,
			 });
}

void incident_release(struct incident *incident)
{
	identity_drop(incident->who);
	name_drop(incident->name);
	name_drop(incident->detail);
	name_drop(incident->sender);
}

#define EARLY_PROBE_NS (100 * NS_PER_MS)

static void resend_charge(struct diagnosis *diagnosis, const struct span *span)
{
	const u64 delay_ns = MIN(span_field(span, FIELD_delay).bits,
				 span->start_ns - MIN(span->capture->from_ns, span->start_ns));
	const struct episode episode = episode_of(
		diagnosis, span, (struct time_range){ span->start_ns - delay_ns, span->start_ns });
	struct ledger_cause *cause = ledger_cause_of(&diagnosis->ledger, CAUSE_NETWORK, span->name);

	/* A peer that delays its acknowledgement gets early probes too, so those alone prove no
	 * loss. */
	if (!delay_ns || (!cause->episodes && delay_ns < EARLY_PROBE_NS &&
			  text_equals(span_field(span, FIELD_reason).text, "probe")))
		return;
	cause_charge(cause, &episode, delay_ns);
	shares_add(&cause->activities, NULL, span_field(span, FIELD_reason).text, delay_ns);
}

/* A fault on a file is a read like any other, and its wait is charged to the disk. */
static void stall_charge(struct diagnosis *diagnosis, const struct span *span)
{
	const struct text *reason = span_field(span, FIELD_reason).text;
	const bool is_dirty = text_equals(reason, "dirty"),
		   is_machines = text_equals(reason, "direct") || text_equals(reason, "compaction");

	if (!span->duration_ns || (span_is(span, PROPERTY_PAGING) && !text_equals(reason, "swap")))
		return;

	const struct episode episode = episode_of(diagnosis, span, span_range(span));
	struct ledger_cause *cause =
		ledger_cause_of(&diagnosis->ledger, is_dirty ? CAUSE_DIRTY : CAUSE_MEMORY,
				is_dirty || is_machines ? NULL : span->who->cgroup);
	struct text *activity = is_dirty ? span_field(span, FIELD_device).text
					 : span_word(span, memory_stall_describe(span)).text;

	cause_charge(cause, &episode, span->duration_ns);
	if (activity)
		shares_add(&cause->activities, NULL, activity, span->duration_ns);
	if (is_dirty && span->path)
		shares_add(&cause->paths, NULL, span->path, span->duration_ns);
	shares_add(&cause->stacks, NULL, stack_named(span->stack), span->duration_ns);
}

void shortage_judge(struct diagnosis *diagnosis, const struct span *span)
{
	if (span_is(span, INCIDENT_PROPERTIES))
		incident_note(diagnosis, span);
	else if (span_is(span, PROPERTY_RESEND))
		resend_charge(diagnosis, span);
	else
		stall_charge(diagnosis, span);
}

/* Whether most of what the cgroup read had been in memory before, and was reclaimed for its limit.
 */
static bool thrashes(const struct diagnosis *diagnosis, const struct text *path)
{
	const struct event_cgroup *limit = memory_limit_find(diagnosis, path);
	u64 read_bytes = 0;

	vec_each(&diagnosis->read_bytes, reader)
		read_bytes +=
			limit && cgroup_holds(limit->cgroup, reader->what) ? reader->amount : 0;
	return limit && limit->refault_bytes && 2 * limit->refault_bytes >= read_bytes;
}

static bool is_mostly_reads(const struct ledger_cause *disk)
{
	u64 reads_ns = 0;

	vec_each(&disk->activities, activity)
		reads_ns += strstr(((const struct text *)activity->what)->bytes, " read on ")
				    ? activity->amount
				    : 0;
	return 2 * reads_ns >= disk->activities.total;
}

static bool explains(const struct diagnosis *diagnosis, const struct ledger_cause *cause,
		     const struct ledger_cause *other)
{
	if (cause->type == CAUSE_MEMORY)
		return other->type == CAUSE_DISK && other->longest.who->cgroup == cause->subject &&
		       is_mostly_reads(other) && thrashes(diagnosis, cause->subject);
	if (cause->type != CAUSE_NETWORK ||
	    EXPLAINING_PARTS * cause->cost_ns < (other->type == CAUSE_PEER
							 ? other->unusual_ns ?: other->cost_ns
							 : other->cost_ns))
		return false;
	if (other->type == CAUSE_PEER)
		return other->subject == cause->subject;
	return (other->type == CAUSE_CONSUMER || other->type == CAUSE_INPUT) &&
	       cause_has_victim_like(other, &cause->victims);
}

void shortages_merge(struct diagnosis *diagnosis,
		     void (*merge)(struct ledger_cause *into, struct ledger_cause *from))
{
	struct ledger *ledger = &diagnosis->ledger;
	struct ledger_cause *machines = NULL;

	vec_each(&ledger->causes, slot) {
		struct ledger_cause *cause = *slot;

		if (!cause->cost_ns ||
		    (cause->type != CAUSE_MEMORY && cause->type != CAUSE_NETWORK))
			continue;
		vec_each(&ledger->causes, other)
			if ((*other)->cost_ns && !(*other)->merged_into &&
			    explains(diagnosis, cause, *other))
				merge(cause, *other);
		if (cause->type != CAUSE_MEMORY)
			continue;
		cause->is_problem |=
			cause->merged.count &&
			(double)cause->merged_ns >=
				THRASHING_SHARE * (double)MAX(diagnosis->duration_ns, NS_PER_S);
		if (!memory_limit_find(diagnosis, cause->subject))
			merge(machines = machines ?: cause, cause);
	}
}
