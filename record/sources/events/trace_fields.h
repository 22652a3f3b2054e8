// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Turns a tracepoint's format into its arguments, and into a format that kanalyze can print
 * without this kernel: names of enumerators become numbers, and addresses become texts.
 */
#pragma once

#include "record/sources/events/constants.h"
#include "record/sources/events/named.h"
#include "record/sources/events/trace_format.h"

/* Gives @event its one site, its arguments and, if there can be one, its format. */
void trace_fields_describe(struct named_event *event, struct trace_format *format,
			   struct constants *constants);
