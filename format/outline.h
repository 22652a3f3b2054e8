// SPDX-License-Identifier: GPL-2.0-or-later
/* What the first and last chunks of a capture say about it. Nothing is unpacked. */
#pragma once

#include "base/buffer.h"
#include "model/event.h"

struct capture_outline {
	u64 beginning; /* a hash of its chunks, up to the first with events */
	/* These two are 0 unless the file can seek, and ends with this capture's last chunk. */
	u64 ending, length_ns;
};

/*
 * Of the capture at which @fd stands, and where it stays. What this takes from a pipe is added to
 * @unread: see struct reader_options. False if there is no capture, which a reader can explain.
 */
bool capture_outline(int fd, struct buffer *unread, struct capture_outline *outline);

/* Whether they are copies of one capture, of which either may be cut short. */
static inline bool outlines_match(const struct capture_outline *a, const struct capture_outline *b)
{
	return a->beginning == b->beginning && (!a->ending || !b->ending || a->ending == b->ending);
}
