// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/suggest.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

#define NAME_MAX_LENGTH 96

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Edits between two names, counting a swap of neighbours as one. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t rows[3][NAME_MAX_LENGTH + 1];

	for (size_t i = 0; i <= a_length; i++) {
		size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *older = rows[(i + 1) % 3];

		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				row[j] = i + j;
				continue;
			}
			row[j] = MIN(MIN(above[j], row[j - 1]) + 1,
				     above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				row[j] = MIN(row[j], older[j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

/* Misspellings come first, then names that hold the wanted one. */
static size_t name_distance(const char *wanted, const char *candidate)
{
	size_t length = strlen(wanted), other = strlen(candidate);
	size_t allowed = MIN(length / 4 + 1, 3);

	if (length > NAME_MAX_LENGTH || other > NAME_MAX_LENGTH)
		return SIZE_MAX;
	if (other <= length + allowed && length <= other + allowed) {
		size_t distance = edit_distance(wanted, length, candidate, other);

		if (distance <= allowed && distance < length)
			return distance;
	}
	return length >= 3 && strcasestr(candidate, wanted) ? allowed + other - length : SIZE_MAX;
}

void suggest_consider(struct suggestions *suggestions, const char *candidate)
{
	struct suggestion *best = suggestions->best;
	size_t distance = name_distance(suggestions->wanted, candidate), at = 0;

	if (distance == SIZE_MAX)
		return;
	for (; at < suggestions->count; at++) {
		int order =
			COMPARE(distance, best[at].distance) ?: strcmp(candidate, best[at].name);

		if (!order)
			return;
		if (order < 0)
			break;
	}
	if (at == SUGGEST_MAX)
		return;
	suggestions->count = MIN(suggestions->count + 1, SUGGEST_MAX);
	memmove(&best[at + 1], &best[at], (suggestions->count - at - 1) * sizeof(*best));
	best[at] = (struct suggestion){ candidate, distance };
}

bool suggest_append(const struct suggestions *suggestions, struct error *err)
{
	for (size_t i = 0; i < suggestions->count; i++) {
		bool last = i + 1 == suggestions->count;
		const char *joint = last ? " or " : ", ";

		error_append(err, "%s%s%s", i ? joint : "; did you mean ",
			     suggestions->best[i].name, last ? "?" : "");
	}
	return suggestions->count > 0;
}
