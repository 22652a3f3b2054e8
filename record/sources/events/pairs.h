// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * --span NAME=BEGIN,END. Each END closes the latest BEGIN of its thread that is still open, and the
 * two become one event, at the END, with the arguments and the stack of the BEGIN. Only the
 * pipeline's thread pairs them.
 */
#pragma once

#include "record/sources/events/named.h"

struct pairing {
	char *name, *begin, *end;
	const struct named_event *first;
	struct layout layout;
	unsigned elapsed, partial, unended; /* columns */
	int stack;
	struct map threads; /* of struct open_begins */
	u64 lost_until_ns; /* the end of the latest loss */
	u64 stray_ends; /* that found nothing open */
	bool is_over;
};

/* Takes @text apart. Failures are ERR_USAGE. */
struct pairing *pairing_parse(const char *text, struct error *err);
void pairing_free(struct pairing *pairing);

/* Once `first` is known: lays out its events, and declares its kind. */
void pairing_start(struct pairing *pairing, bool has_stack, struct recording *recording);

/* For observers. */
void pairing_begin(struct pairing *pairing, struct converter *converter, struct pipeline *pipeline,
		   const struct event_hit *hit);
void pairing_end(struct pairing *pairing, struct pipeline *pipeline, const struct event *hit);

/* Events were lost until @until_ns, so what is open by then may be closed by the wrong END. */
void pairing_doubt(struct pairing *pairing, u64 until_ns);

/* Writes as unended what is open in the task of @moment; or, if that has none, everywhere. */
void pairing_abandon(struct pairing *pairing, struct pipeline *pipeline,
		     const struct event *moment);
