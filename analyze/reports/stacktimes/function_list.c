// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/stacktimes/function_list.h"

#include "analyze/aggregate/correction.h"
#include "analyze/aggregate/groups.h"
#include "analyze/aggregate/sampled.h"
#include "analyze/query/trust.h"
#include "replay/kinds/calls/call.h"
#include "replay/spans/frames.h"

#define DEFAULT_FUNCTIONS 20
#define DEFAULT_STACKS 5

struct offered {
	struct text *name, *object;
	const struct function *function; /* NULL if it is only on stacks */
	struct total all; /* its calls; or its samples, and its time on and off the CPU */
	u64 self_ns, cpu_ns, corrected_ns, corrected_self_ns;
	u64 last_stack;
};

struct stack_time {
	struct total samples, waits;
};

struct offer {
	struct map measured, sampled; /* of struct offered, by name and object */
	struct groups stacks;
	u64 cpu_ns;
	bool raw; /* whether text has times of calls as measured */
};

static void offered_release(struct map *map)
{
	map_each(map, slot) {
		name_drop(((struct offered *)slot->value)->name);
		name_drop(((struct offered *)slot->value)->object);
	}
	map_release_values(map);
}

static void offer_release(struct offer *offer)
{
	offered_release(&offer->measured);
	offered_release(&offer->sampled);
	groups_release(&offer->stacks, NULL);
}

static bool offered_equals(const void *value, const void *wanted)
{
	const struct offered *a = value, *b = wanted;

	return a->name == b->name && a->object == b->object;
}

static struct offered *offered_get(struct map *map, struct text *name, struct text *object)
{
	const struct offered wanted = { name, object };
	u64 hash = hash_mix((uintptr_t)name, (uintptr_t)object);
	struct offered *offered = map_find(map, hash, offered_equals, &wanted);

	if (!offered) {
		offered = xmemdup(&(struct offered){ name_hold(name), name_hold(object) },
				  sizeof(*offered));
		map_add(map, hash, offered);
	}
	return offered;
}

static void on_span(void *context, const struct span *span)
{
	struct offer *offer = context;

	if (!span_is(span, PROPERTY_NESTS)) {
		struct stack_time *time = groups_find(&offer->stacks, span)->state;
		bool sample = span_is(span, PROPERTY_SAMPLE);

		total_add(sample ? &time->samples : &time->waits, span);
		offer->cpu_ns += sample ? span->duration_ns : 0;
	} else if (!span->partial) {
		const struct function *function = call_of(span)->function;
		struct offered *offered =
			offered_get(&offer->measured, function->name, function->object);

		offered->function = function;
		total_add(&offered->all, span);
		offered->self_ns += span_field(span, FIELD_self).bits;
		offered->corrected_ns +=
			MIN(call_corrected_ns(call_of(span)), span_counted_ns(span));
		offered->corrected_self_ns += span_field(span, FIELD_corrected_self).bits;
	}
}

static void stacks_spread(struct offer *offer)
{
	for (size_t number = 1; number <= offer->stacks.all.count; number++) {
		const struct group *group = offer->stacks.all.items[number - 1];
		const struct stack_time *time = group->state;
		const struct stack *stack = group->keys[0].stack;

		for (u32 i = 0; stack && i < stack->count; i++) {
			struct text *name = frame_name(stack->frames[i]);

			if (name->bytes[0] == '[')
				continue;

			struct offered *offered = offered_get(
				&offer->sampled, name, object_name(stack->frames[i]->object));

			offered->self_ns += i ? 0 : time->samples.amount;
			if (offered->last_stack == number)
				continue;
			offered->last_stack = number;
			total_merge(&offered->all, &time->samples);
			offered->cpu_ns += time->samples.amount;
			offered->all.amount += time->waits.amount;
		}
	}
}

/* The order of a row's first cells, in both tables of functions. */
enum {
	NAME_CELL,
	METHOD_CELL,
	CALLS_CELL,
	TOTAL_CELL,
	SELF_CELL,
	CPU_CELL,
	CORRECTED_CELL = CPU_CELL + 5,
};

static void functions_tabulate(const struct offer *offer, bool measured, struct table *table)
{
	const u32 if_measured = measured ? 0 : SHOW_DATA_ONLY;
	const u32 if_sampled = measured ? SHOW_DATA_ONLY : 0;
	const u32 if_raw = offer->raw ? if_measured : SHOW_DATA_ONLY;
	const u32 if_corrected = offer->raw ? SHOW_DATA_ONLY : if_measured;
	const struct table_column columns[] = {
		{ "name", SHOW_LEFT, "FUNCTION" },
		{ "method", SHOW_DATA_ONLY },
		{ "calls", if_measured },
		{ "total_ns", if_raw },
		{ "self_ns", if_raw },
		{ "cpu_ns", if_sampled, "ON CPU" },
		{ "cpu_share", if_sampled, "SHARE" },
		{ "own_cpu_ns", if_sampled, "SELF" },
		{ "waiting_ns", if_sampled },
		{ "mean_ns", if_raw },
		{ "corrected_total_ns", if_corrected, "TOTAL" },
		{ "self", if_corrected | SHOW_TEXT_ONLY },
		{ "mean", if_corrected | SHOW_TEXT_ONLY },
		{ "probed_as", SHOW_LEFT | if_measured | SHOW_IF_ROOM, "PROBED AS" },
		{ "object", SHOW_LEFT | SHOW_IF_ANY | SHOW_IF_ROOM },
		{ 0 },
	};

	if (!table->columns.count)
		table_add_columns(table, columns);
	map_each(measured ? &offer->measured : &offer->sampled, slot) {
		const struct offered *offered = slot->value;
		u64 flags = measured ? offered->function->flags : 0;

		table_add(table, value_text(offered->name));
		table_add(table, value_string(measured ? "measured" : "sampled"));
		table_add(table, value_if(measured, FORM_COUNT, offered->all.count));
		table_add(table, value_of(FORM_TIME, offered->all.amount));
		table_add(table, value_of(FORM_TIME, offered->self_ns));
		table_add(table, value_if(!measured, FORM_TIME, offered->cpu_ns));
		table_add(table, value_share(offered->cpu_ns, measured ? 0 : offer->cpu_ns));
		table_add(table, value_if(!measured, FORM_TIME, offered->self_ns));
		table_add(table,
			  value_if(!measured, FORM_TIME, offered->all.amount - offered->cpu_ns));
		table_add(table,
			  measured ? value_of(FORM_TIME, offered->all.amount / offered->all.count)
				   : NO_VALUE);
		table_add(table, value_if(measured, FORM_TIME, offered->corrected_ns));
		table_add(table, value_of(FORM_TIME, offered->corrected_self_ns));
		table_add(table,
			  value_of(FORM_TIME, offered->corrected_ns / MAX(offered->all.count, 1)));
		table_add(table,
			  !measured ? NO_VALUE
				    : table_printf(table, "%s%s",
						   flags & FUNCTION_ROOT ? "root" : "inner",
						   flags & FUNCTION_BURST ? ", in bursts" : ""));
		table_add(table, value_text(offered->object));
	}
}

static bool functions_rank(const struct offer *offer, bool measured, const struct query *query,
			   struct table *table, struct error *err)
{
	struct sort_key key = { measured	? (offer->raw ? TOTAL_CELL : CORRECTED_CELL)
				: offer->cpu_ns ? CPU_CELL
						: TOTAL_CELL,
				true };

	functions_tabulate(offer, measured, table);
	if (query->sort && !sort_key_parse(&table->columns, query->sort, &key, err))
		return false;
	table_sort(table, 0, key);
	table_limit(table, 0, query_row_limit(query, DEFAULT_FUNCTIONS));
	return true;
}

static void stacks_rank(const struct offer *offer, const struct query *query, struct table *table)
{
	static const struct table_column columns[] = {
		{ "cpu_ns", 0, "ON CPU" },
		{ "cpu_share", 0, "SHARE" },
		{ "samples" },
		{ "stack", SHOW_LEFT | SHOW_BELOW },
		{ 0 },
	};

	table_add_columns(table, columns);
	vec_each(&offer->stacks.all, group) {
		const struct stack_time *time = (*group)->state;

		if (!time->samples.count || !(*group)->keys[0].form)
			continue;
		table_add(table, value_of(FORM_TIME, time->samples.amount));
		table_add(table, value_share(time->samples.amount, offer->cpu_ns));
		table_add(table, value_of(FORM_COUNT, time->samples.count));
		table_add(table, (*group)->keys[0]);
	}
	table_sort(table, 0, (struct sort_key){ 0, true });
	table_limit(table, 0, query_row_limit(query, DEFAULT_STACKS));
}

static void section_print(const char *title, const struct table *table, struct document *doc)
{
	if (!table_rows(table))
		return;
	document_prose(doc, STYLE_HEADING, "%s", title);
	document_table(doc, table, NULL, FOR_PEOPLE);
	document_gap(doc);
}

static void text_print(const struct table *measured, const struct table *sampled,
		       const struct table *stacks, struct document *doc)
{
	const struct table *best = table_rows(measured) ? measured : sampled;

	section_print("Measured functions", measured, doc);
	section_print("Functions on the stacks of samples and waits (estimates)", sampled, doc);
	section_print("The hottest stacks", stacks, doc);
	if (table_rows(best))
		document_prose(doc, STYLE_PLAIN,
			       "To see the tree beneath one, add -f FUNC, as in -f %s",
			       table_row(best, 0)[NAME_CELL].text->bytes);
	else
		document_prose(doc, STYLE_PLAIN, "There are no measured calls and no stacks here.");
}

/* Each function is a tree without its children. */
static void trees_write(const struct table *table, struct document *doc)
{
	for (size_t row = 0; row < table_rows(table); row++) {
		document_open_object(doc, NULL);
		document_members(doc, table, row);
		document_open_array(doc, "children");
		document_close_array(doc);
		document_close_object(doc);
	}
}

static void offer_print(struct table *measured, const struct table *sampled,
			const struct table *stacks, struct document *doc)
{
	text_print(measured, sampled, stacks, doc);
	document_open_array(doc, "trees");
	trees_write(measured, doc);
	trees_write(sampled, doc);
	document_close_array(doc);
	document_table(doc, stacks, "stacks", FOR_JSON);
	vec_each(&sampled->cells, cell)
		table_add(measured, *cell);
	document_table(doc, measured, NULL, FOR_CSV);
}

bool offer_report(struct analysis *analysis, bool raw, struct document *doc, struct error *err)
{
	AUTO(offer_release)
	struct offer offer = {
		.stacks = { FIELD_LIST(FIELD_OF(stack)), 0, sizeof(struct stack_time) },
		.raw = raw,
	};
	struct pass pass = { kinds_union(SAMPLED_KINDS, kinds_with(PROPERTY_NESTS)),
			     FIELD_SET(HAS(stack), HAS(self)), &offer, on_span, .optional = true };
	AUTO_TABLE struct table measured = { 0 };
	AUTO_TABLE struct table sampled = { 0 };
	AUTO_TABLE struct table stacks = { 0 };

	if (!analysis_run(analysis, &pass, err))
		return false;
	if (!kinds_count(kinds_intersection(result_kinds(&analysis->result), pass.kinds)))
		return fail(err, ERR_FAILED,
			    "there are no calls, samples or waits in %s\nRecord some with: krec -f "
			    "FUNCTION -- COMMAND",
			    analysis_label(analysis));
	stacks_spread(&offer);
	if (!functions_rank(&offer, true, analysis->query, &measured, err) ||
	    !functions_rank(&offer, false, analysis->query, &sampled, err))
		return false;
	stacks_rank(&offer, analysis->query, &stacks);
	if (offer.measured.count && !raw)
		correction_note(analysis, "--raw");
	document_begin(doc);
	offer_print(&measured, &sampled, &stacks, doc);
	report_end(analysis, doc);
	return true;
}
