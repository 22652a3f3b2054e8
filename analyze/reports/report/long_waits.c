// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/report/long_waits.h"

#include "base/units.h"

#define STALL_NS (100 * NS_PER_MS)
#define KEPT_MAX 2000

static void wait_release(const struct listed_wait *wait)
{
	for (size_t i = 0; i < ARRAY_SIZE(wait->cells); i++)
		value_drop(wait->cells[i]);
}

static int wait_order(const void *left, const void *right)
{
	const struct listed_wait *a = left, *b = right;

	return COMPARE(b->stall, a->stall) ?: COMPARE(b->duration_ns, a->duration_ns) ?: COMPARE(a->offset_ns, b->offset_ns) ?: value_compare(a->cells[1], b->cells[1]);
}

void wait_list_settle(struct wait_list *list)
{
	vec_sort(list, wait_order);
	for (; list->count > KEPT_MAX; list->count--) {
		list->dropped_ns = MAX(list->dropped_ns, vec_last(list).duration_ns);
		wait_release(&vec_last(list));
	}
}

void wait_list_add(struct wait_list *list, const struct span *span, u8 process)
{
	static const enum field fields[] = { FIELD_comm, FIELD_tid,    FIELD_name,
					     FIELD_site, FIELD_reason, FIELD_waker };
	const struct text *reason = span_field(span, FIELD_reason).text;
	struct listed_wait wait = { span_offset_ns(span), span->duration_ns, span->partial,
				    span->duration_ns >= STALL_NS && (text_equals(reason, "lock") ||
								      text_equals(reason, "io")),
				    process };

	if (text_equals(reason, "sleep") || text_equals(reason, "poll") ||
	    (!wait.stall && wait.duration_ns <= list->dropped_ns && list->dropped_ns))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		wait.cells[i] = value_hold(span_field(span, fields[i]));
	vec_push(list, wait);
	if (list->count / 2 == KEPT_MAX)
		wait_list_settle(list);
}

void wait_list_release(struct wait_list *list)
{
	vec_each(list, wait)
		wait_release(wait);
	vec_release(list);
}

void wait_list_tabulate(const struct wait_list *list, const struct axis *axis, size_t rows,
			struct table *table)
{
	static const struct table_column columns[] = {
		{ "at" },
		{ "duration" },
		{ "comm", SHOW_LEFT },
		{ "tid" },
		{ "in", SHOW_LEFT },
		{ "site", SHOW_LEFT | SHOW_IF_ANY },
		{ "reason", SHOW_LEFT },
		{ "waker", SHOW_LEFT },
		{ 0 },
	};

	table_add_columns(table, columns);
	for (size_t row = 0; row < MIN(rows, list->count); row++) {
		const struct listed_wait *wait = &list->items[row];

		table_add(table, value_of(FORM_MOMENT, axis->from_ns + wait->offset_ns));
		table_add(table, table_printf(table, "%s%s", wait->partial ? "at least " : "",
					      duration_format(wait->duration_ns).text));
		for (size_t i = 0; i < ARRAY_SIZE(wait->cells); i++)
			table_add(table, wait->cells[i]);
	}
}
