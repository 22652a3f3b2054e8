// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Random filters, with their verdicts on some random spans worked out the naive way as they are
 * built: 128-bit arithmetic, fnmatch() and regexec(). Nothing here comes from filters/.
 */
#pragma once

#include "base/buffer.h"
#include "tests/unit/filters/fixture.h"

#define SAMPLE_SPANS 32

struct generator {
	u64 seed;
	struct plain_span spans[SAMPLE_SPANS];
	struct buffer text;
};

void generator_init(struct generator *generator, u64 seed);
void generator_release(struct generator *generator);

/* Appends a condition to `text`, and returns a bit for each of the spans that it holds for. */
u32 condition_generate(struct generator *generator, unsigned depth);

/* These append a pattern over the letters a to c. */
void glob_generate(u64 *seed, struct buffer *out);
void regex_generate(u64 *seed, unsigned depth, struct buffer *out);
