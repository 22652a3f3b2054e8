// SPDX-License-Identifier: GPL-2.0-or-later
/* The writer's last stage: compresses payloads, hands them to the sink, and keeps the index. */
#pragma once

#include "format/chunk.h"
#include "format/writer.h"

struct packer;

struct packer *packer_new(struct writer_sink sink, bool background, u64 max_bytes);
void packer_free(struct packer *packer);

/*
 * Takes over @payload, and waits only if many are queued. For an end chunk, the index is added
 * to it. After a failure, chunks are discarded.
 */
void packer_give(struct packer *packer, const struct chunk_header *header, struct payload payload);

/* False once a write is known to have failed. With @wait, all that was given has been tried. */
bool packer_check(struct packer *packer, bool wait, struct error *err);

u64 packer_bytes(const struct packer *packer);
