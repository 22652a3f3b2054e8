// SPDX-License-Identifier: GPL-2.0-or-later
/* The source `cpu`: timer samples. An idle CPU gives none. */
#pragma once

#define FIELDS_SAMPLE(FIELD) FIELD(UINT, period_ns, PUBLIC) FIELD(STACK, stack, PUBLIC)

#define EVENTS_CPU(EVENT) EVENT(sample, FIELDS_SAMPLE, STATELESS)
