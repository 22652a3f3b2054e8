// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <time.h>

struct unit {
	const char *names; /* separated by spaces; the first is the one printed */
	uint64_t scale;
};

static const struct unit time_units[] = {
	{ "ns nsec", 1 },
	{ "us usec \u00b5s \u03bcs", NS_PER_US },
	{ "ms msec", NS_PER_MS },
	{ "s sec secs second seconds", NS_PER_S },
	{ "m min mins minute minutes", 60 * NS_PER_S },
	{ "h hr hour hours", 3600 * NS_PER_S },
	{ 0 },
};

static const struct unit size_units[] = {
	{ "B byte bytes", 1 }, { "KiB k kb", KIB },	 { "MiB m mb", MIB },
	{ "GiB g gb", GIB },   { "TiB t tb", GIB *KIB }, { 0 },
};

static uint64_t unit_scale(const struct unit *units, const char *name, size_t length)
{
	for (; units->names; units++) {
		for (const char *at = units->names; *at; at += strspn(at, " ")) {
			size_t known = strcspn(at, " ");

			if (known == length && !strncasecmp(at, name, length))
				return units->scale;
			at += known;
		}
	}
	return 0;
}

/* One number and its unit, in integer arithmetic so that "0.1s" is exact. */
static bool term_parse(const char **text, const struct unit *units, uint64_t *out, bool *bare)
{
	const char *at = *text + strspn(*text, " ");
	unsigned __int128 value = 0, divisor = 1;
	unsigned digits = 0;

	for (bool point = false; isdigit((unsigned char)*at) || (*at == '.' && !point); at++) {
		if (*at == '.') {
			point = true;
			continue;
		}
		value = value * 10 + (unsigned)(*at - '0');
		divisor *= point ? 10 : 1;
		if (++digits > 24)
			return false;
	}
	at += strspn(at, " ");
	size_t length = strcspn(at, " .0123456789");
	uint64_t scale = length ? unit_scale(units, at, length) : 1;

	*bare = !length;
	*text = at + length + strspn(at + length, " ");
	value *= scale;
	if (!digits || !scale || value / divisor > INT64_MAX || (value && value < divisor) ||
	    (scale == 1 && value % divisor && units == size_units))
		return false;
	*out = (uint64_t)(value / divisor);
	return true;
}

bool duration_parse(const char *text, uint64_t *out_ns, struct error *err)
{
	const char *at = text;

	*out_ns = 0;
	do {
		uint64_t term_ns;
		bool bare;

		if (!term_parse(&at, time_units, &term_ns, &bare) || *out_ns + term_ns > INT64_MAX)
			return fail(err, ERR_USAGE,
				    "'%s' is not a time; write it like 500ms, 1.5s or 2m", text);
		if (bare && (term_ns || *at))
			return fail(err, ERR_USAGE, "'%s' needs a unit: ns, us, ms, s, m or h",
				    text);
		*out_ns += term_ns;
	} while (*at);
	return true;
}

bool size_parse(const char *text, uint64_t *out_bytes, struct error *err)
{
	const char *at = text;
	bool bare;

	if (!term_parse(&at, size_units, out_bytes, &bare) || *at)
		return fail(err, ERR_USAGE, "'%s' is not a size; write it like 512, 4k or 1.5M",
			    text);
	return true;
}

bool count_parse(const char *text, uint64_t *out, struct error *err)
{
	const char *at = text;

	for (*out = 0; isdigit((unsigned char)*at); at++)
		if (__builtin_mul_overflow(*out, 10, out) ||
		    __builtin_add_overflow(*out, *at - '0', out))
			return fail(err, ERR_USAGE, "%s is too large", text);
	if (at == text || *at)
		return fail(err, ERR_USAGE, "'%s' is not a whole number", text);
	return true;
}

static struct quantity scaled_format(uint64_t value, const struct unit *unit, bool keep_zeros)
{
	struct quantity out;
	double scaled = (double)value / (double)unit->scale;
	int decimals = scaled < 9.995 ? 2 : scaled < 99.95;

	if (unit->scale == 1 || (!keep_zeros && value % unit->scale == 0))
		decimals = 0;
	snprintf(out.text, sizeof(out.text), "%.*f %.*s", decimals, scaled,
		 (int)strcspn(unit->names, " "), unit->names);
	return out;
}

struct quantity duration_format(uint64_t ns)
{
	const struct unit *unit = time_units;

	while (unit->scale < NS_PER_S && ns >= unit[1].scale - unit->scale / 2)
		unit++;
	return scaled_format(ns, unit, true);
}

struct quantity size_format(uint64_t bytes)
{
	const struct unit *unit = size_units;

	while (unit[1].names && bytes >= unit[1].scale)
		unit++;
	return scaled_format(bytes, unit, false);
}

struct quantity count_format(uint64_t count)
{
	struct quantity out = { 0 };
	char digits[24], *at = out.text;
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*at++ = ',';
		*at++ = digits[i];
	}
	return out;
}

/* Set at most once, before any thread reads the clock. */
static int64_t clock_shift_ns;

void clock_shift(int64_t shift_ns)
{
	clock_shift_ns = shift_ns;
}

uint64_t clock_now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec + (uint64_t)clock_shift_ns;
}
