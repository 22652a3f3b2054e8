// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The writer's last stage: encodes and compresses drafts side by side, hands them to the sink in
 * order, and keeps the index.
 */
#pragma once

#include "format/draft.h"
#include "format/writer.h"

struct packer;

/* With no @threads, it works as it is given a draft. */
struct packer *packer_new(struct writer_sink sink, unsigned threads, u64 max_bytes);

/* Every draft must have been taken back. */
void packer_free(struct packer *packer);

/* Whether a draft must be taken back before another is given. */
bool packer_is_full(const struct packer *packer);

/* An end chunk gets the index. After a failure, drafts come back as they were. */
void packer_give(struct packer *packer, struct draft *draft);

/* The oldest draft, once the sink has it. NULL if there is none, or if it would have to @wait. */
struct draft *packer_take(struct packer *packer, bool wait);

/* False once a write is known to have failed. */
bool packer_check(const struct packer *packer, struct error *err);

u64 packer_bytes(const struct packer *packer);
