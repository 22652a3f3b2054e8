// SPDX-License-Identifier: GPL-2.0-or-later
/* What a reader should look at first. docs/report.md lists these limits. */
#include <inttypes.h>

#include "analyze/query/trust.h"
#include "analyze/reports/ioalign/sentences.h"
#include "analyze/reports/report/page.h"
#include "base/units.h"

#define SLOW_DISK_P99_NS (20 * NS_PER_MS)
#define SLOW_RUNQ_P99_NS (10 * NS_PER_MS)
#define STALL_NS (500 * NS_PER_MS)
#define QUEUED_CPUS 0.5
#define DISKS_MAX 8

enum severity {
	PROBLEM,
	FACT,
	FINE,
	SEVERITY_COUNT,
};

/* Findings are written as they are found, each to the part of the page for its severity. */
struct findings {
	const struct overview *overview;
	struct buffer parts[SEVERITY_COUNT];
	struct page page; /* for the open finding */
};

static struct buffer *finding_open(struct findings *findings, enum severity severity,
				   const char *section, const char *headline, const char *subject)
{
	static const char *const classes[] = { "problem", "fact", "fine" };
	static const char *const labels[] = { "Problem", "Note", "Fine" };
	struct buffer *out = &findings->parts[severity];
	AUTO_FREE char *link = xasprintf("a href=\"#%s\"", section);

	findings->page = (struct page){ findings->overview, out };
	buffer_printf(out, "<article class=\"finding %s\"><h3><b>%s</b> ", classes[severity],
		      labels[severity]);
	html_element(out, link, "%s%s", headline, subject);
	buffer_add_string(out, "</h3>");
	return out;
}

static void finding_close(struct findings *findings, const char *command, const char *options)
{
	page_command(&findings->page, command, options);
	buffer_add_string(findings->page.out, "</article>\n");
}

static double seconds(u64 ns)
{
	return (double)ns / NS_PER_S;
}

static u64 group_total(const struct group *group)
{
	return ((const struct stats *)group->state)->all.amount;
}

static void loss_find(struct findings *findings)
{
	struct strings warnings = trust_warnings(findings->overview->analysis);
	struct loss_summary loss = loss_summarize(&findings->overview->analysis->result);

	if (!warnings.count)
		return;
	html_sentences(finding_open(findings, PROBLEM, "notes",
				    loss_is_damage(&loss) ? "Part of the capture is missing"
							  : "Events were lost",
				    ""),
		       "p", warnings);
	findings->page.whole = true;
	finding_close(findings, "info", "");
}

static void owner_describe(const struct alignment *alignment, struct buffer *out)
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

	html_element(out, "p", "The largest sender is %s, with %s to %s%s%s.",
		     name_or_unknown(group_key(&alignment->owners, chief, FIELD_OF(comm)).text),
		     count_format(most).text, path ? path->bytes : "", path ? " on " : "",
		     name_or_unknown(group_key(&alignment->owners, chief, FIELD_OF(device)).text));
}

static void alignment_find(struct findings *findings)
{
	const struct alignment *alignment = &findings->overview->alignment;
	u64 misaligned[DIRECTIONS] = { 0 }, judged = 0;
	size_t unfit = 0; /* their sentences come first in the verdict */

	vec_each(&alignment->disks, disk)
		vec_each(&(*disk)->judgements, judgement) {
			unfit += judgement_fit(*judgement).misaligned.requests != 0;
			judged += judgement_fit(*judgement).all.requests;
			for (size_t op = 0; op < DIRECTIONS; op++)
				misaligned[op] += (*judgement)->fits[op].misaligned.requests;
		}
	if (!judged)
		return;

	bool writes = misaligned[IO_WRITE], reads = misaligned[IO_READ];
	AUTO_LIST struct strings verdict = alignment_verdict(alignment);
	struct buffer *out = finding_open(findings,
					  writes  ? PROBLEM
					  : reads ? FACT
						  : FINE,
					  "alignment",
					  writes  ? "Misaligned writes"
					  : reads ? "Misaligned reads"
						  : "Block I/O is aligned",
					  writes && reads ? " and reads" : "");

	for (size_t i = 0; i < MIN(unfit ? unfit : verdict.count, DISKS_MAX); i++)
		html_element(out, "p", "%s", verdict.items[i]);
	owner_describe(alignment, out);
	finding_close(findings, "ioalign", "");
}

static bool is_slow(const struct kind_profile *profile, u64 p99_ns)
{
	return profile->stats.histogram.count &&
	       (histogram_percentile(&profile->stats.histogram, 990) >= p99_ns ||
		profile->stats.histogram.max >= STALL_NS);
}

static void spread_describe(const struct kind_profile *profile, const char *what,
			    struct buffer *out)
{
	const struct histogram *durations = &profile->stats.histogram;

	if (durations->count)
		html_element(out, "p",
			     "%s%s%s %s%s: half took up to %s and 99%% up to %s; the longest, at "
			     "%.3f s, took %s.",
			     profile->name ? profile->name->bytes : "", profile->name ? ", " : "",
			     count_format(durations->count).text, what, plural(durations->count),
			     duration_format(histogram_percentile(durations, 500)).text,
			     duration_format(histogram_percentile(durations, 990)).text,
			     seconds(profile->stats.max_time_ns),
			     duration_format(durations->max).text);
}

static void disks_find(struct findings *findings)
{
	const struct kind_profile *busiest =
		overview_profile(findings->overview, kind_with(PROPERTY_REQUEST));
	unsigned slow = 0, failing = 0;

	vec_each(&findings->overview->profiles, slot) {
		const struct kind_profile *disk = *slot;
		const char *name = name_or_unknown(disk->name);

		if (disk->failures && failing++ < DISKS_MAX) {
			html_element(finding_open(findings, PROBLEM, "latency",
						  "Requests failed on ", name),
				     "p", "%s of %s ended with an error.",
				     count_format(disk->failures).text,
				     count_format(disk->stats.all.count).text);
			finding_close(findings, "top", "-k io --by device,op,errno");
		}
		if (disk->kind->properties & PROPERTY_REQUEST && is_slow(disk, SLOW_DISK_P99_NS) &&
		    slow++ < DISKS_MAX) {
			spread_describe(
				disk, "request",
				finding_open(findings, PROBLEM, "latency", "Slow disk: ", name));
			finding_close(findings, "top", "-k io --by device,op,comm --sort max");
		}
	}
	if (slow || !busiest || !busiest->stats.histogram.count)
		return;
	spread_describe(busiest, "request",
			finding_open(findings, FINE, "latency", "No disk is slow", ""));
	finding_close(findings, "latency", "-k io --by device,op");
}

static double cpus_of(const struct overview *overview, u64 total_ns)
{
	return (double)total_ns / (double)MAX(result_duration_ns(&overview->analysis->result), 1);
}

static void runq_find(struct findings *findings)
{
	const struct overview *overview = findings->overview;
	const struct kind_profile *runq = overview_profile(overview, kind_with(PROPERTY_QUEUED));
	const struct group *worst = overview_largest(overview, kind_with(PROPERTY_QUEUED));

	if (!runq)
		return;

	double queued = cpus_of(overview, runq->stats.all.amount);
	bool slow = is_slow(runq, SLOW_RUNQ_P99_NS) || queued >= QUEUED_CPUS;
	struct buffer *out =
		finding_open(findings, slow ? PROBLEM : FINE, "latency",
			     slow ? "Threads waited for a CPU" : "Little run-queue delay", "");

	spread_describe(runq, "wait", out);
	if (slow)
		html_element(
			out, "p",
			"On average %.2f threads were in the queue; %s waited most, %s in all.",
			queued, name_or_unknown(worst->keys[0].text),
			duration_format(group_total(worst)).text);
	finding_close(findings, "top", "-k runq --by comm");
}

static void waits_find(struct findings *findings)
{
	const struct long_wait *wait = findings->overview->waits.items;

	if (!wait)
		return;

	bool stall = wait->stall;
	struct buffer *out = finding_open(findings, stall ? PROBLEM : FACT, "waits",
					  stall ? "A thread stalled: " : "The longest wait: ",
					  name_or_unknown(wait->comm.text));
	AUTO_FREE char *thread =
		xasprintf("-t %" PRIu64 " --time %" PRIu64 "us,%" PRIu64 "us", wait->tid.bits,
			  (uint64_t)(wait->time_ns / NS_PER_US),
			  (uint64_t)((wait->time_ns + wait->duration_ns) / NS_PER_US + 1));

	html_element(out, "p", "From %.3f s it was blocked for %s%s in %s (reason: %s)%s%s.",
		     seconds(wait->time_ns), wait->partial ? "at least " : "",
		     duration_format(wait->duration_ns).text, name_or_unknown(wait->place.text),
		     name_or_unknown(wait->reason.text),
		     wait->waker.form ? ", until woken by " : "",
		     wait->waker.form ? wait->waker.text->bytes : "");
	findings->page.whole = wait->tid.form;
	finding_close(findings, wait->tid.form ? "explain" : "top",
		      wait->tid.form ? thread : "-k offcpu --sort max");
}

static void cpu_find(struct findings *findings)
{
	const struct overview *overview = findings->overview;
	const struct group *hottest = overview_largest(overview, kind_with(PROPERTY_SAMPLE));
	const struct summary *samples = overview_summary(overview, kind_with(PROPERTY_SAMPLE));
	const struct kind_profile *running =
		overview_profile(overview, kind_with(PROPERTY_RUNNING));

	if (!hottest)
		return;
	html_element(finding_open(findings, FACT, "cpu",
				  "The hottest function: ", name_or_unknown(hottest->keys[0].text)),
		     "p", "In %s, it has %.1f%% of %s sample%s. On average %.2f CPUs were busy.",
		     name_or_unknown(hottest->keys[1].text),
		     100 * (double)group_total(hottest) / (double)MAX(samples->all.amount, 1),
		     count_format(samples->all.count).text, plural(samples->all.count),
		     cpus_of(overview, running ? running->stats.all.amount : samples->all.amount));
	finding_close(findings, "top", "--by function,comm");
}

void findings_draw(const struct page *page)
{
	static void (*const finders[])(struct findings *) = {
		loss_find, alignment_find, disks_find, runq_find, waits_find, cpu_find,
	};
	struct findings findings = { page->overview };

	for (size_t i = 0; i < ARRAY_SIZE(finders); i++)
		finders[i](&findings);
	if (!findings.parts[PROBLEM].count)
		html_element(
			page->out, "p",
			"No problem stands out in what was recorded, and no events were lost.");
	for (enum severity severity = 0; severity < SEVERITY_COUNT; severity++) {
		buffer_add_string(page->out, buffer_string(&findings.parts[severity]));
		vec_release(&findings.parts[severity]);
	}
}
