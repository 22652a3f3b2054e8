// SPDX-License-Identifier: GPL-2.0-or-later
/* Replays one capture of an input, after any first looks that its window or its waits call for. */
#pragma once

#include "analyze/query/pass.h"

/* An input that is open, and stands at the start of a capture. */
struct visit_place {
	struct analysis *analysis;
	struct input *input;
	int fd;
};

/* Whether a pipe must be copied for @pass, so that it can be looked at more than once. */
bool pass_looks_twice(const struct analysis *analysis, const struct pass *pass);

/* What replay must do for @pass, without a window or a driver. */
struct replay_request request_of_pass(const struct analysis *analysis, const struct pass *pass);

/*
 * Fills in @capture, whose name, length and place are set. It leaves @place at any next one. The
 * spans that end in the first @quiet_bytes are not given to @pass.
 */
bool capture_visit(const struct visit_place *place, const struct pass *pass, u64 quiet_bytes,
		   struct capture *capture, struct error *err);

/* Reads only its declarations, and with @to_end finds whether another follows, which it returns. */
bool capture_declare(const struct visit_place *place, bool to_end);

/* Goes back to the start of @capture, in a file or in the copy of a pipe. */
bool capture_return(const struct visit_place *place, const struct capture *capture,
		    struct error *err);

/* The waits of the capture that count as long, as replay_find_long_waits() gives them. */
bool capture_long_waits(const struct visit_place *place, const struct capture *capture,
			struct long_waits *out, struct error *err);
