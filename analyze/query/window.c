// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/query/window.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

#include "base/alloc.h"
#include "base/units.h"

#define DAY_S INT64_C(86400)
#define DAY_NS (DAY_S * NS_PER_S)
#define LATEST_S (INT64_MAX / (s64)NS_PER_S - DAY_S)

static const char *fraction_parse(const char *at, u64 *ns)
{
	*ns = 0;
	if (*at != '.')
		return at;
	for (u64 scale = NS_PER_S / 10; isdigit((unsigned char)*++at); scale /= 10)
		*ns += (u64)(*at - '0') * scale;
	return at;
}

/* The rest of a wall-clock time after any date: "14:05", "14:05:09.25+01:00". */
static bool clock_parse(const char *text, struct tm *tm, u64 *fraction_ns, bool *zoned)
{
	const char *at = strptime(text, "%H:%M:%S", tm) ?: strptime(text, "%H:%M", tm);

	if (!at)
		return false;
	at = fraction_parse(at, fraction_ns);
	at += strspn(at, " ");
	*zoned = *at;
	if (*zoned && strcmp(at, "UTC") != 0) {
		at = strptime(at, "%z", tm);
		return at && !*at;
	}
	return true;
}

static bool wall_clock_parse(const char *text, struct bound *bound)
{
	struct tm tm = { .tm_isdst = -1 };
	const char *after_date = strptime(text, "%Y-%m-%d", &tm);
	bool zoned = false;
	u64 fraction_ns = 0;

	if (!after_date)
		tm = (struct tm){ .tm_year = 70, .tm_mday = 2 };
	else if (*after_date == 'T')
		after_date++;
	if ((!after_date || *after_date) &&
	    !clock_parse(after_date ?: text, &tm, &fraction_ns, &zoned))
		return false;

	long offset_s = tm.tm_gmtoff;
	int day = tm.tm_mday;
	s64 seconds = zoned || !after_date ? timegm(&tm) - offset_s : mktime(&tm);

	if (seconds < 0 || seconds > LATEST_S || tm.tm_mday != day)
		return false;
	bound->type = after_date ? BOUND_DATE : zoned ? BOUND_ZONED_CLOCK : BOUND_LOCAL_CLOCK;
	bound->ns = (u64)(after_date ? seconds : seconds % DAY_S) * NS_PER_S + fraction_ns;
	return true;
}

static bool bound_parse(char *text, struct bound *bound, struct error *err)
{
	text += strspn(text, " ");
	for (size_t length = strlen(text); length && text[length - 1] == ' ';)
		text[--length] = 0;
	*bound = (struct bound){ 0 };
	if (!*text)
		return true;
	if (*text == '@') {
		AUTO_FREE char *seconds = xasprintf("%ss", text + 1);

		bound->type = BOUND_DATE;
		return duration_parse(seconds, &bound->ns, err) ||
		       fail(err, ERR_USAGE, "'%s' is not a Unix time like @1740834309.25", text);
	}
	if (strpbrk(text + 1, ":-"))
		return wall_clock_parse(text, bound) ||
		       fail(err, ERR_USAGE,
			    "'%s' is not a time; write it like 1.5s, 14:05:09 or 2025-03-01T14:05:09Z",
			    text);
	bound->type = BOUND_RELATIVE;
	return duration_parse(text, &bound->ns, err);
}

bool option_window(const char *value, void *into, struct error *err)
{
	struct window *window = into;
	AUTO_FREE char *copy = xstrdup(value);
	char *comma = strchr(copy, ',');

	if (!comma)
		return fail(err, ERR_USAGE,
			    "'%s' has no comma; write FROM,TO, such as 1s,2.5s or 10s, or ,500ms",
			    value);
	*comma = 0;
	if (!bound_parse(copy, &window->from, err) || !bound_parse(comma + 1, &window->to, err))
		return false;

	/* Times of day may run past midnight. */
	bool comparable = window->from.type == window->to.type && window->to.type <= BOUND_DATE;

	if (window->to.type && comparable && window->to.ns <= window->from.ns)
		return fail(err, ERR_USAGE, "'%s' is empty: TO must come after FROM", value);
	return true;
}

/* The first moment at or after @earliest_ns at which a clock shows @bound. */
static u64 clock_next_ns(struct bound bound, u64 earliest_ns)
{
	for (time_t day = (time_t)(earliest_ns / NS_PER_S);; day += DAY_S / 2) {
		s64 seconds = (s64)(bound.ns / NS_PER_S);
		struct tm tm;

		if (bound.type == BOUND_LOCAL_CLOCK && localtime_r(&day, &tm)) {
			tm.tm_hour = (int)(seconds / 3600);
			tm.tm_min = (int)(seconds / 60 % 60);
			tm.tm_sec = (int)(seconds % 60);
			tm.tm_isdst = -1;
			seconds = mktime(&tm);
		} else {
			seconds += day - day % DAY_S;
		}

		u64 moment_ns = (u64)MAX(seconds, 0) * NS_PER_S + bound.ns % NS_PER_S;

		if (moment_ns >= earliest_ns)
			return moment_ns;
	}
}

/* A part of the capture in which the clock was not set. */
struct clock_run {
	u64 from_ns, to_ns, unix_ns;
};

static struct clock_run run_at(const struct wall_clock *clock, size_t index)
{
	const struct clock_steps *steps = &clock->steps;
	struct clock_step start =
		index ? steps->items[index - 1] : (struct clock_step){ 0, clock->start_ns };

	return (struct clock_run){ start.offset_ns,
				   index < steps->count ? steps->items[index].offset_ns
							: clock->duration_ns,
				   MIN(start.unix_ns, (u64)LATEST_S * NS_PER_S) };
}

/* A time of day means the one nearest to @unix_ns, or else the next after the bound @after. */
static u64 bound_unix_ns(struct bound bound, struct bound after, u64 unix_ns)
{
	u64 earliest_ns = unix_ns - MIN(unix_ns, DAY_NS / 2);

	if (after.type > BOUND_RELATIVE)
		earliest_ns =
			after.type == BOUND_DATE ? after.ns : clock_next_ns(after, earliest_ns);
	return bound.type == BOUND_DATE ? bound.ns : clock_next_ns(bound, earliest_ns);
}

/*
 * The first moment from @least_ns on at which the clock showed @bound. If it never did, the first
 * at which it showed a later time, or else one beyond the end.
 */
static u64 bound_offset_ns(struct bound bound, struct bound after, const struct wall_clock *clock,
			   u64 least_ns)
{
	u64 passed_ns = UINT64_MAX, offset_ns = 0;

	if (bound.type <= BOUND_RELATIVE)
		return bound.ns;
	for (size_t i = 0; i <= clock->steps.count; i++) {
		struct clock_run run = run_at(clock, i);
		u64 unix_ns = bound_unix_ns(bound, after, run.unix_ns);

		offset_ns = add_saturating(run.from_ns, unix_ns - MIN(unix_ns, run.unix_ns));
		if (offset_ns < least_ns)
			continue;
		if (unix_ns < run.unix_ns)
			passed_ns = MIN(passed_ns, offset_ns);
		else if (offset_ns < run.to_ns)
			return offset_ns;
	}
	return MIN(passed_ns, offset_ns);
}

void window_resolve(const struct window *window, const struct wall_clock *clock, u64 *from_ns,
		    u64 *to_ns)
{
	*from_ns = bound_offset_ns(window->from, (struct bound){ 0 }, clock, 0);
	*to_ns = window->to.type ? bound_offset_ns(window->to, window->from, clock, *from_ns)
				 : UINT64_MAX;
}

struct date date_format(u64 unix_ns)
{
	struct date out = { "" };
	time_t seconds = (time_t)(unix_ns / NS_PER_S);
	struct tm tm;

	if (!localtime_r(&seconds, &tm))
		return out;

	size_t used = strftime(out.text, sizeof(out.text), "%Y-%m-%dT%H:%M:%S", &tm);
	long minutes = labs(tm.tm_gmtoff) / 60;

	snprintf(out.text + used, sizeof(out.text) - used, ".%03d%c%02d:%02d",
		 (int)(unix_ns % NS_PER_S / NS_PER_MS), tm.tm_gmtoff < 0 ? '-' : '+',
		 (int)(minutes / 60 % 100), (int)(minutes % 60));
	return out;
}
