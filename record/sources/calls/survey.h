// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Where there is no wide stage: watches one CPU for a moment, and
 * picks out the functions beneath the roots. It is a perf event, so nothing is left behind if krec
 * dies.
 */
#pragma once

#include "record/sources/calls/calls.h"

enum survey_method {
	SURVEY_TRACING, /* sees every call, but patches every function */
	SURVEY_SAMPLING, /* sees only what takes time */
};

/* Offers the functions to @search, the most called first. False if the kernel will not do it. */
bool survey_run(struct calls *calls, enum survey_method method, u16 cpu, struct search *search);
