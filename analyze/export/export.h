// SPDX-License-Identifier: GPL-2.0-or-later
/* The formats of `export`. Each runs its own pass, and writes to @out. */
#pragma once

#include "analyze/query/pass.h"
#include "analyze/render/output.h"

struct export_request {
	struct kinds kinds;
	const char *value; /* --value, or NULL */
};

typedef bool exporter(struct analysis *analysis, const struct export_request *request,
		      struct output *out, struct error *err);

exporter perfetto_export, pprof_export, sqlite_export, parquet_export;

/* The warnings and notes of the last pass, escaped, to travel with the data. See list_release(). */
struct strings export_remarks(const struct analysis *analysis);

/* A text, or a stack as root;...;leaf, escaped. It replaces what @out held. */
void export_text(struct buffer *out, struct value name);
/* Adds @wanted to @taken, and returns it. SQL ignores case, so it may need a `_` to be told apart.
 */
const char *name_claim(struct strings *taken, const char *wanted);
