// SPDX-License-Identifier: GPL-2.0-or-later
/* The options that commands share. Each command says which of them it takes. */
#pragma once

#include "analyze/query/window.h"
#include "base/options.h"
#include "model/field_set.h"
#include "replay/stacks/symbolizer.h"

enum shared_option {
	TAKES_KINDS = 1 << 0,
	TAKES_FUNCTIONS = 1 << 1,
	TAKES_BY = 1 << 2,
	TAKES_TIME = 1 << 3,
	TAKES_FILTER = 1 << 4, /* whatever narrows the spans by their contents */
	TAKES_INTERVAL = 1 << 5,
	TAKES_SORT = 1 << 6,
	TAKES_ROWS = 1 << 7,
	TAKES_JSON = 1 << 8, /* and HTML */
	TAKES_CSV = 1 << 9,
	TAKES_IDLE = 1 << 10,
	TAKES_LIVE = 1 << 11,
	TAKES_SYMBOLS = 1 << 20,
	TAKES_SPANS = TAKES_SYMBOLS | TAKES_KINDS | TAKES_FUNCTIONS | TAKES_TIME | TAKES_FILTER,
	TAKES_TABLE = TAKES_SORT | TAKES_ROWS | TAKES_JSON | TAKES_CSV,
};

/* A count for which zero is a value. */
struct optional_count {
	bool given;
	u64 count;
};

struct query {
	struct strings paths;
	struct strings kind_lists, by_lists; /* as they were typed */
	struct strings functions; /* -f: names or globs */
	struct strings filters, durings; /* expressions or @FILE */
	struct window window;
	u64 interval_ns;
	struct symbolizer_options symbols;
	const char *sort;
	struct optional_count rows, threads;
	const char *output_path;
	bool json, csv, html, bursts, idle, all_layers, live, help;

	/* From query_resolve(). */
	struct kinds kinds;
	struct field_list by;
};

struct option_specs {
	VEC_MEMBERS(struct option_spec);
};

/* The rows for a command that takes @shared, ended as options_parse() needs. Free `items`. */
struct option_specs query_options(u32 shared);

/*
 * Looks up its kinds and fields in @schema, and refuses options that contradict each other.
 * @default_kinds is as for -k, or NULL.
 */
bool query_resolve(struct query *query, const struct schema *schema, const char *default_kinds,
		   struct error *err);

/* The most rows to show: -n, or else @text_default in text, or else all of them. */
size_t query_row_limit(const struct query *query, size_t text_default);

/* How many threads may work besides the first: -j, or else one for each further CPU. */
unsigned query_spare_threads(const struct query *query);

void query_release(struct query *query);
