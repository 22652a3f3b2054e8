// SPDX-License-Identifier: GPL-2.0-or-later
/* Count, total and distribution of one field, for each group of spans: `top` and `latency`. */
#pragma once

#include "analyze/aggregate/groups.h"
#include "analyze/aggregate/histogram.h"
#include "analyze/query/pass.h"

/* The state of each group. A span counts in the interval where it starts; its time is spread. */
struct stats {
	u64 count; /* of every span, `partial` and `in_bursts` included */
	u64 partial, in_bursts;
	u64 total;
	struct histogram histogram; /* of the rest, where the field is present */
	u64 max_time_ns; /* when the largest started, from the capture's start */
	_Alignas(8) char extras[];
};

/*
 * Columns that `top` adds for some kinds. To add some, write a file that ends with
 * TOP_EXTENSION(); top_sums.c is an example.
 */
struct top_extension {
	/* Whether it applies to a summary of @kinds. */
	bool (*applies)(u32 kinds);
	bool of_duration; /* and only where the summary's value is the duration */
	int order; /* among the extensions, lowest first */
	u64 fields; /* those that `add` reads */
	const struct table_column *columns;
	size_t state_bytes; /* for each group; zeroed */
	void (*add)(void *state, const struct span *span);
	/* Adds a cell for each column. @elapsed_ns is the time that the row covers. */
	void (*fill)(const void *state, const struct stats *stats, u64 elapsed_ns,
		     struct table *table);
	void (*release)(void *state); /* optional */
};

#define TOP_EXTENSION(extension) REGISTER(top_extensions, extension)

struct summary_extra {
	const struct top_extension *extension;
	size_t offset; /* in `stats.extras` */
};

struct summary {
	u32 kinds;
	enum field value;
	struct groups groups;
	VEC(struct summary_extra) extras;
	u64 total, count;
	bool overflowed;
};

#define AUTO_SUMMARY AUTO(summary_release)

/* Groups by @by, and by the query's interval. @value is a time or a size. */
void summary_init(struct summary *summary, const struct query *query, u32 kinds,
		  const struct field_list *by, enum field value);

/* Adds the extensions that apply. Before any span. */
void summary_extend(struct summary *summary);
void summary_release(struct summary *summary);

/* For a report that feeds several summaries from one pass. */
u64 summary_fields(const struct summary *summary);
void summary_add(struct summary *summary, const struct span *span);

/* A whole pass, and notes about what stayed out of the percentiles. */
bool summary_collect(struct summary *summary, struct analysis *analysis, struct error *err);

/* The columns of `top`; then a row for each group, in no order. */
void summary_add_columns(const struct summary *summary, struct table *table);
void summary_add_rows(const struct summary *summary, const struct analysis *analysis,
		      struct table *table);

/* A total or a percentile, as a time or a size; and "p50_ns" or "p50_bytes" for "p50". */
struct value summary_value(const struct summary *summary, bool present, u64 amount);
#define SUMMARY_KEY(summary, name) \
	(field_info((summary)->value)->type == VALUE_TIME ? name "_ns" : name "_bytes")

/* Reads --value, where NULL means `duration`. */
bool summary_value_parse(const char *name, u32 kinds, enum field *value, struct error *err);
