// SPDX-License-Identifier: GPL-2.0-or-later
/* The findings that need no chain: loss, alignment, slow disks and the hottest function. */
#include "analyze/aggregate/diagnosis/habits.h"
#include "analyze/query/trust.h"
#include "analyze/reports/findings/finding.h"
#include "analyze/reports/ioalign/sentences.h"
#include "analyze/reports/ioalign/stripes.h"
#include "analyze/reports/report/page.h"

#define SLOW_DISK_P99_NS (20 * NS_PER_MS)
#define STALL_NS (500 * NS_PER_MS)
#define DISKS_TOLD 8

/* Loss is a problem from one event in this many; or where only halves of pairs are missing, in that
 * many. */
#define LOSS_PARTS 1000
#define UNMATCHED_PARTS 20
#define RECORDER_NOTED_FROM_SHARE 0.05

struct finder {
	struct findings *findings;
	const struct overview *overview;
};

static void command_set(const struct finder *finder, struct finding *finding, const char *command,
			const char *options)
{
	const struct axis *axis = &finder->overview->axis;

	finding->command = command_line(
		finder->findings->query, command, options,
		&(struct time_range){ axis->from_ns, axis->from_ns + axis->length_ns });
}

static void loss_find(const struct finder *finder)
{
	const struct analysis *analysis = finder->overview->analysis;
	AUTO_LIST struct strings warnings = trust_warnings(analysis);
	const struct loss_summary loss = loss_summarize(&analysis->result);
	u64 events = 0;

	if (!warnings.count)
		return;
	vec_each(&analysis->result.captures, capture)
		events += (*capture)->status.events;

	const bool is_slight = !loss_is_damage(&loss) && loss.events &&
			       loss.events - loss.by_cause[LOSS_UNMATCHED] <= events / LOSS_PARTS &&
			       loss.events <= events / UNMATCHED_PARTS;
	struct finding *finding = finding_add(
		finder->findings, is_slight ? SEVERITY_NOTE : SEVERITY_PROBLEM, "loss", "notes",
		"%s",
		loss_is_damage(&loss) ? "Part of the capture is missing" : "Events were lost");

	vec_each(&warnings, warning)
		finding_say(finding, "%s", *warning);
	finding->comes_last = is_slight;
	finding->command = command_line(analysis->query, "info", "", NULL);
}

static void owner_describe(const struct alignment *alignment, struct finding *finding)
{
	const struct group *chief = NULL;
	u64 most = 0;

	vec_each(&alignment->owners.all, group)
		vec_each((const struct group_fits *)(*group)->state, one)
			if (one->fit.misaligned.requests > most) {
				most = one->fit.misaligned.requests;
				chief = *group;
			}
	if (!chief)
		return;

	const struct text *path = group_key(&alignment->owners, chief, FIELD_OF(path)).text;

	finding_say(finding, "The largest sender is %s, with %s to %s%s%s.",
		    name_or_unknown(group_key(&alignment->owners, chief, FIELD_OF(comm)).text),
		    count_format(most).text, path ? path->bytes : "", path ? " on " : "",
		    name_or_unknown(group_key(&alignment->owners, chief, FIELD_OF(device)).text));
}

static void alignment_find(const struct finder *finder, bool is_off_stripes)
{
	const struct alignment *alignment = &finder->overview->alignment;
	u64 misaligned[DIRECTIONS] = { 0 }, judged = 0;

	vec_each(&alignment->disks, disk)
		vec_each(&(*disk)->judgements, judgement) {

			judged += judgement_fit(*judgement).all.requests;
			for (size_t op = 0; op < DIRECTIONS; op++)
				misaligned[op] += fit_avoidable(&(*judgement)->fits[op]);
		}
	if (!judged || (is_off_stripes && !misaligned[IO_READ] && !misaligned[IO_WRITE]))
		return;

	bool writes = misaligned[IO_WRITE], reads = misaligned[IO_READ];
	AUTO_LIST struct strings verdict = blocks_verdict(alignment, writes || reads);
	struct finding *finding = finding_add(finder->findings,
					      writes  ? SEVERITY_PROBLEM
					      : reads ? SEVERITY_NOTE
						      : SEVERITY_FINE,
					      "alignment", "alignment", "%s%s",
					      writes  ? "Misaligned writes"
					      : reads ? "Misaligned reads"
						      : "Block I/O is aligned",
					      writes && reads ? " and reads" : "");

	for (size_t i = 0; i < MIN(verdict.count, DISKS_TOLD); i++)
		finding_say(finding, "%s", verdict.items[i]);
	owner_describe(alignment, finding);
	command_set(finder, finding, "ioalign", "");
}

/* Returns whether some writes are off a stripe or a chunk. */
static bool stripes_find(const struct finder *finder)
{
	const struct alignment *alignment = &finder->overview->alignment;
	unsigned found = 0;

	vec_each(&alignment->disks, disk) {
		const enum stripe_cost cost = stripes_judge(alignment, *disk);

		if (cost < STRIPES_HARMLESS || found++ >= DISKS_TOLD)
			continue;

		AUTO_FREE char *verdict = stripes_verdict(alignment, *disk);
		struct finding *finding = finding_add(
			finder->findings, cost == STRIPES_COSTLY ? SEVERITY_PROBLEM : SEVERITY_NOTE,
			"stripe", "alignment", "Writes are misaligned with the %s of %s",
			stripes_unit(*disk), (*disk)->disk->name->bytes);

		finding_say(finding, "%s", verdict);
		command_set(finder, finding, "ioalign", "");
	}
	return found;
}

static void spread_describe(const struct kind_profile *disk, struct finding *finding)
{
	const struct histogram *durations = &disk->stats.histogram;

	finding_say(
		finding,
		"%s, %s request%s: half took up to %s and 99%% up to %s; the longest, at %.3f s, took %s.",
		name_or_unknown(disk->name), count_format(durations->count).text,
		plural(durations->count),
		duration_format(histogram_percentile(durations, 500)).text,
		duration_format(histogram_percentile(durations, 990)).text,
		(double)disk->stats.max_time_ns / NS_PER_S, duration_format(durations->max).text);
}

static bool is_slow(const struct kind_profile *disk)
{
	const struct histogram *durations = &disk->stats.histogram;

	return disk->kind->properties & PROPERTY_REQUEST && durations->count &&
	       (histogram_percentile(durations, 990) >= SLOW_DISK_P99_NS ||
		durations->max >= STALL_NS);
}

/* A burst of write-back is slow by nature, so where waits are known, they say whether it matters.
 */
static enum severity slow_disk_severity(const struct overview *overview,
					const struct kind_profile *disk)
{
	return !kinds_any(overview->kinds, PROPERTY_BLOCKED) ||
			       histogram_percentile(&disk->stats.histogram, 500) >=
				       SLOW_DISK_P99_NS ||
			       disk->stats.histogram.max >= STALL_NS
		       ? SEVERITY_PROBLEM
		       : SEVERITY_NOTE;
}

static void disks_find(const struct finder *finder)
{
	const struct kind_profile *busiest =
		overview_profile(finder->overview, kind_with(PROPERTY_REQUEST));
	unsigned slow = 0, failing = 0;
	struct finding *finding;

	vec_each(&finder->overview->profiles, slot) {
		const struct kind_profile *disk = *slot;
		const char *name = name_or_unknown(disk->name);

		if (disk->failures && failing++ < DISKS_TOLD) {
			finding = finding_add(finder->findings, SEVERITY_PROBLEM, "io_errors",
					      "latency", "Requests failed on %s", name);
			finding_say(finding, "%s of %s ended with an error.",
				    count_format(disk->failures).text,
				    count_format(disk->stats.all.count).text);
			command_set(finder, finding, "top", "-k io --by device,op,errno");
		}
		if (is_slow(disk) && slow++ < DISKS_TOLD) {
			finding = finding_add(finder->findings,
					      slow_disk_severity(finder->overview, disk), "disk",
					      "latency", "Slow disk: %s", name);
			spread_describe(disk, finding);
			finding->worst = (struct time_range){ disk->stats.max_time_ns,
							      disk->stats.max_time_ns +
								      disk->stats.histogram.max };
			command_set(finder, finding, "top", "-k io --by device,op,comm --sort max");
		}
	}
	if (slow || !busiest || !busiest->stats.histogram.count)
		return;
	finding =
		finding_add(finder->findings, SEVERITY_FINE, "disk", "latency", "No disk is slow");
	spread_describe(busiest, finding);
	command_set(finder, finding, "latency", "-k io --by device,op");
}

static u64 group_total(const struct group *group)
{
	return ((const struct stats *)group->state)->all.amount;
}

static bool is_recorders(const struct group *group)
{
	return thread_is_recorder(&(struct identity){ .comm = group->keys[1].text });
}

/* The groups are by function and thread name, and the hottest function is that of all names
 * together. */
static const struct group *hottest_find(const struct summary *samples, u64 *total_ns)
{
	struct map totals = { 0 };
	const struct text *hottest = NULL;
	const struct group *chief = NULL;

	vec_each(&samples->groups.all, group) {
		u64 *total = map_get(&totals, (*group)->keys[0].bits);

		if (!total)
			map_add(&totals, (*group)->keys[0].bits,
				total = xcalloc(1, sizeof(*total)));
		*total += is_recorders(*group) ? 0 : group_total(*group);
		hottest = *total > *total_ns ? (*group)->keys[0].text : hottest;
		*total_ns = MAX(*total_ns, *total);
	}
	map_release_values(&totals);
	vec_each(&samples->groups.all, group)
		if ((*group)->keys[0].text == hottest && !is_recorders(*group) &&
		    (!chief || group_total(*group) > group_total(chief)))
			chief = *group;
	return chief;
}

static void cpu_find(const struct finder *finder)
{
	const struct summary *samples =
		overview_summary(finder->overview, kind_with(PROPERTY_SAMPLE));
	const double duration_ns =
		(double)MAX(result_duration_ns(&finder->overview->analysis->result), 1);
	u64 hottest_ns = 0, recorder_ns = 0;
	const struct group *hottest = hottest_find(samples, &hottest_ns);
	struct finding *finding;

	vec_each(&samples->groups.all, group)
		recorder_ns += is_recorders(*group) ? group_total(*group) : 0;
	if (hottest) {
		finding = finding_add(finder->findings, SEVERITY_NOTE, "hottest", "cpu",
				      "The hottest function: %s",
				      name_or_unknown(hottest->keys[0].text));
		finding_say(
			finding,
			"Mostly in %s, it has %.1f%% of %s sample%s. On average %.2f CPUs were busy.",
			name_or_unknown(hottest->keys[1].text),
			100 * (double)hottest_ns / (double)MAX(samples->all.amount, 1),
			count_format(samples->all.count).text, plural(samples->all.count),
			(double)samples->all.amount / duration_ns);
		command_set(finder, finding, "top", "--by function");
	}
	if ((double)recorder_ns < RECORDER_NOTED_FROM_SHARE * duration_ns)
		return;
	finding = finding_add(finder->findings, SEVERITY_NOTE, "recorder", "cpu",
			      "Recording took %.2f CPUs", (double)recorder_ns / duration_ns);
	finding_say(finding,
		    "That is the time of krec's own threads, which are in no other finding.");
	finding->comes_last = true;
	command_set(finder, finding, "top", "--by comm");
}

bool findings_add_machine(struct findings *findings, struct analysis *analysis,
			  struct process_ranking *ranking, struct error *err)
{
	AUTO(overview_release) struct overview overview = { .is_brief = true, .ranking = ranking };
	const struct finder finder = { findings, &overview };

	if (!overview_collect(&overview, analysis, err))
		return false;
	vec_each(&overview.by_kind, of_kind)
		findings->matched |= of_kind->all.count;
	loss_find(&finder);
	alignment_find(&finder, stripes_find(&finder));
	disks_find(&finder);
	cpu_find(&finder);
	return true;
}
