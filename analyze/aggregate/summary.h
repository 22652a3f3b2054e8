// SPDX-License-Identifier: GPL-2.0-or-later
/* Count, total and distribution of one field, for each group of spans: `top` and `latency`. */
#pragma once

#include "analyze/aggregate/groups.h"
#include "analyze/aggregate/stats.h"
#include "analyze/query/pass.h"

/* Columns that `top` adds for some kinds. Each has a row in TOP_EXTENSIONS. */
struct top_extension {
	/* Whether it applies to a summary of @kinds. */
	bool (*applies)(struct kinds kinds);
	bool of_duration; /* and only where the summary's value is the duration, */
	bool of_corrected, of_measured; /* or is a corrected time, or is not */
	struct field_set fields; /* those that `add` reads */
	const struct table_column *columns;
	size_t state_bytes; /* for each group; zeroed */
	void (*add)(void *state, const struct span *span);
	/* Adds a cell for each column. @elapsed_ns is the time that the row covers. */
	void (*fill)(const void *state, const struct stats *stats, u64 elapsed_ns,
		     struct table *table);
	void (*merge)(void *into, const void *from);
	/* These are optional. The first is as groups_move(). */
	void (*move)(void *state, struct adoption *adoption);
	void (*release)(void *state);
};

/* In the order of their columns. */
// clang-format off
#define TOP_EXTENSIONS(ROW) \
	ROW(bytes) ROW(traffic) ROW(inclusive) ROW(self) ROW(corrected_self) ROW(depth) ROW(errors) \
	ROW(corrected)
// clang-format on
#define EXTENSION_DECLARE(name) extern const struct top_extension name##_extension;
TOP_EXTENSIONS(EXTENSION_DECLARE)

/* The `merge` of a state that is one u64. */
void sum_merge(void *into, const void *from);

struct summary_extra {
	const struct top_extension *extension;
	size_t offset; /* in a group's state */
};

/* A group's state starts with a struct stats. A span counts where it starts; its time is spread. */
struct summary {
	struct kinds kinds;
	const struct field_info *value;
	struct groups groups;
	VEC(struct summary_extra) extras;
	struct total all;
	bool keeps_bursts, is_part;
	bool is_spread; /* some span lies in more than one interval */
	u64 without_amount;
};

#define AUTO_SUMMARY AUTO(summary_release)

/* Groups by @by, and by the query's interval. @value is a time or a size. */
void summary_init(struct summary *summary, const struct query *query, struct kinds kinds,
		  const struct field_list *by, const struct field_info *value);

/* Adds the extensions that apply, or only @one if it does. Before any span. */
void summary_extend(struct summary *summary);
void summary_extend_by(struct summary *summary, const struct top_extension *one);
void summary_release(struct summary *summary);

/* For a report that feeds several summaries from one pass. */
struct field_set summary_fields(const struct summary *summary);
const struct group *summary_add(struct summary *summary, const struct span *span);

/*
 * For intervals that are printed as they pass. The first adds only the time of an open @span from
 * `first_interval_ns` to @end_ns. The second is summary_add() for a span that has had that.
 */
void summary_add_open(struct summary *summary, const struct span *span, u64 end_ns);
void summary_add_rest(struct summary *summary, const struct span *span);

/* An empty one that is set up alike. Such a one can take all of @from, or one @group of it. */
struct summary summary_like(const struct summary *summary);
void summary_merge(struct summary *into, const struct summary *from);
void summary_merge_group(struct summary *into, const struct group *group);

/* False once --interval has made too many rows. */
bool summary_has_room(const struct summary *summary);

/* After the last span: estimates what could not be corrected, and notes what the percentiles lack.
 */
bool summary_settle(struct summary *summary, struct analysis *analysis, struct error *err);

/* A whole pass, and then that. */
bool summary_collect(struct summary *summary, struct analysis *analysis, struct error *err);

/* The columns of `top`; then a row for each group, in no order. */
void summary_add_columns(const struct summary *summary, struct table *table);
void summary_add_row(const struct summary *summary, const struct analysis *analysis,
		     const struct group *group, struct table *table);
void summary_add_rows(const struct summary *summary, const struct analysis *analysis,
		      struct table *table);

/* The cells of the extensions, for one group. */
void summary_add_extras(const struct summary *summary, const struct analysis *analysis,
			const struct group *group, struct table *table);

/* A total or a percentile, as a time or a size; and "p50_ns" or "p50_bytes" for "p50". */
struct value summary_value(const struct summary *summary, bool present, u64 amount);
#define SUMMARY_KEY(summary, name) \
	((summary)->value->type == VALUE_TIME	? name "_ns" \
	 : (summary)->value->type == VALUE_SIZE ? name "_bytes" \
						: name)

/* Whether its spans have no length, so that only their count says anything. */
bool summary_is_count(const struct summary *summary);

/* For a report about durations: says so if the kinds of the query have none. */
void marks_note(struct analysis *analysis);

#define WITHOUT_AMOUNT "Spans whose --value is negative or a text, which add nothing to the figures"

/* Reads --value, where NULL means `duration`, or the weight of a kind that has one. */
bool summary_value_parse(const char *name, struct kinds kinds, const struct field_info **value,
			 struct error *err);
