// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/explain/critical_path.h"

#include <ctype.h>
#include <inttypes.h>

#include "analyze/render/table.h"
#include "base/units.h"

/* In text, links below one part in this many are summed up. */
#define SHOWN_PARTS 100
#define SHOWN_FUNCTIONS 3

/* The end of one or more paths. */
struct path_end {
	char *text;
	const struct link *link, *thread; /* the last link, and the last that is about a thread */
	struct text *through; /* the wait with which its longest path starts, unless the text says
				 that */
	u64 total_ns;
};

struct path_ends {
	VEC_MEMBERS(struct path_end);
};

static void thread_describe(const struct identity *who, struct buffer *out)
{
	buffer_add_string(out, who->comm ? who->comm->bytes : "?");
	if (identity_has_ids(who))
		buffer_printf(out, " (%" PRIu64 ")", who->tid);
	buffer_add_byte(out, ' ');
}

static void link_describe(const struct link *link, struct buffer *out)
{
	if (link->key.type == LINK_END)
		buffer_add_string(out, "evidence ends: ");
	if (link->key.who)
		thread_describe(link->key.who, out);
	if (link->key.type == LINK_QUOTA)
		buffer_add_string(out, "throttled by ");
	if (link->key.type == LINK_WAKER)
		buffer_add_string(out, "until woken by ");
	buffer_add(out, link->key.label->bytes, link->key.label->length);
}

static void samples_describe(const struct link *link, struct buffer *out)
{
	u64 total = 0;

	vec_each(&link->samples, function)
		total += function->count;
	if (!total)
		return;
	for (size_t i = 0; i < MIN(link->samples.count, SHOWN_FUNCTIONS); i++)
		buffer_printf(out, "%s%s %" PRIu64 "%%", i ? ", " : " in ",
			      link->samples.items[i].name->bytes,
			      100 * link->samples.items[i].count / total);
	buffer_printf(out, " (of %s sample%s)", count_format(total).text, plural(total));
}

/* A disk's or a rival's time is the same cause whoever waited; anything else is about the wait. */
static void causes_gather(const struct link *link, const struct link *first,
			  const struct link *thread, struct path_ends *causes)
{
	struct buffer text = { 0 };

	vec_each(&link->children, child)
		causes_gather(*child, first, link->key.who ? link : thread, causes);
	if (link->children.count)
		return;
	bool about_wait = thread && (link->key.type == LINK_WAKER || link->key.type == LINK_END);

	if (about_wait) {
		link_describe(thread, &text);
		buffer_add_string(&text, link->key.type == LINK_END ? "; " : ", ");
	}
	link_describe(link, &text);
	vec_push(causes,
		 (struct path_end){
			 buffer_string(&text), link, link->key.who && !about_wait ? link : thread,
			 first == link || (first == thread && about_wait) ? NULL : first->key.label,
			 link->total_ns });
}

static int text_order(const void *left, const void *right)
{
	const struct path_end *a = left, *b = right;

	return strcmp(a->text, b->text) ?: COMPARE(b->total_ns, a->total_ns);
}

static int time_order(const void *left, const void *right)
{
	return COMPARE(((const struct path_end *)right)->total_ns,
		       ((const struct path_end *)left)->total_ns)
		       ?: text_order(left, right);
}

static struct path_ends causes_rank(const struct chain *chain)
{
	struct path_ends causes = { 0 };
	size_t kept = 0;

	vec_each(&chain->root.children, first)
		if ((*first)->key.type != LINK_RUNNING)
			causes_gather(*first, *first, NULL, &causes);
	vec_sort(&causes, text_order);
	vec_each(&causes, cause) {
		if (kept && !strcmp(causes.items[kept - 1].text, cause->text)) {
			causes.items[kept - 1].total_ns += cause->total_ns;
			free(cause->text);
		} else {
			causes.items[kept++] = *cause;
		}
	}
	causes.count = kept;
	vec_sort(&causes, time_order);
	return causes;
}

static const char *type_name(enum link_type type)
{
	static const char *const names[] = { "running",	  "runq",   "blocked", "request",  "rival",
					     "waker",	  "end",    "quota",   "io_limit", "tags",
					     "scheduler", "memory", "network" };

	return names[type];
}

static struct value tid_of(const struct link *link)
{
	return link && link->key.who && identity_has_ids(link->key.who)
		       ? value_of(FORM_INT, link->key.who->tid)
		       : NO_VALUE;
}

static struct value comm_of(const struct link *link)
{
	return value_text(link && link->key.who ? link->key.who->comm : NULL);
}

static const struct table_column end_columns[] = {
	{ "total_ns" },
	{ "share" },
	{ "type", SHOW_DATA_ONLY },
	{ "tid", SHOW_DATA_ONLY },
	{ "comm", SHOW_DATA_ONLY },
	{ "cause", SHOW_LEFT },
	{ "through", SHOW_LEFT | SHOW_IF_ANY | SHOW_IF_ROOM },
	{ "chain_time_ns", SHOW_DATA_ONLY },
	{ 0 },
};

static void end_rows_add(const struct chain *chain, size_t limit, struct table *table)
{
	AUTO_VEC struct path_ends causes = causes_rank(chain);

	table->omitted += causes.count - MIN(limit, causes.count);
	for (size_t i = 0; i < MIN(limit, causes.count); i++) {
		const struct path_end *cause = &causes.items[i];
		table_add(table, value_of(FORM_TIME, cause->total_ns));
		table_add(table, value_share(cause->total_ns, chain->root.total_ns));
		table_add(table, value_string(type_name(cause->link->key.type)));
		table_add(table, tid_of(cause->thread));
		table_add(table, comm_of(cause->thread));
		table_add(table, table_printf(table, "%s", cause->text));
		table_add(table, value_text(cause->through));
		table_add(table, value_of(FORM_MOMENT, chain->time_ns));
	}
	vec_each(&causes, cause)
		free(cause->text);
}

static void causes_print(const struct chain *chain, size_t limit, enum audience audience,
			 struct document *doc)
{
	AUTO_TABLE struct table table = { 0 };

	table_add_columns(&table, end_columns);
	end_rows_add(chain, limit, &table);
	document_table(doc, &table, "causes", audience);
}

void chains_print_ends(const struct chains *chains, size_t max_causes, struct document *doc)
{
	AUTO_TABLE struct table table = { 0 };

	table_add_columns(&table, end_columns);
	vec_each(chains, chain)
		end_rows_add(*chain, max_causes, &table);
	document_table(doc, &table, "causes", FOR_CSV);
}

static void path_row_add(const struct chain *chain, const struct link *link, u64 level,
			 const char *text, struct table *table)
{
	table_begin_node(table, level);
	table_add(table, value_string(type_name(link->key.type)));
	table_add(table, tid_of(link));
	table_add(table, comm_of(link));
	table_add(table, value_text(link->key.label));
	table_add(table, value_of(FORM_TIME, link->total_ns));
	table_add(table, value_share(link->total_ns, chain->root.total_ns));
	table_add(table, value_text(link->samples.count ? link->samples.items[0].name : NULL));
	table_add(table, table_printf(table, "%s", text));
}

/* Links shorter than @least_ns are summed up. */
static void path_rows_add(const struct chain *chain, const struct link *parent, u64 level,
			  u64 least_ns, struct table *table)
{
	struct link rest = { 0 };
	u64 small = 0;

	vec_each(&parent->children, slot) {
		const struct link *link = *slot;
		AUTO_BUFFER struct buffer text = { 0 };

		if (link->total_ns < least_ns) {
			rest.total_ns += link->total_ns;
			small++;
			continue;
		}
		link_describe(link, &text);
		samples_describe(link, &text);
		path_row_add(chain, link, level, buffer_string(&text), table);
		path_rows_add(chain, link, level + 1, least_ns, table);
	}
	if (small && rest.total_ns >= least_ns) {
		AUTO_FREE char *text =
			xasprintf("%s more, each under 1%%", count_format(small).text);

		path_row_add(chain, &rest, level, text, table);
	}
}

static void paths_print(const struct chain *chain, u64 least_ns, enum audience audience,
			struct document *doc)
{
	static const struct table_column columns[] = {
		{ "type", SHOW_DATA_ONLY },
		{ "tid", SHOW_DATA_ONLY },
		{ "comm", SHOW_DATA_ONLY },
		{ "what", SHOW_DATA_ONLY },
		{ "total_ns" },
		{ "share" },
		{ "function", SHOW_DATA_ONLY },
		{ "path", SHOW_TEXT_ONLY | SHOW_LEFT | SHOW_TREE },
		{ 0 },
	};
	AUTO_TABLE struct table table = { 0 };

	table_add_columns(&table, columns);
	path_rows_add(chain, &chain->root, 0, least_ns, &table);
	document_section(
		doc, &table, "path",
		"The critical path; beneath each wait is what it was waiting for:", audience);
}

void chain_print(const struct chain *chain, const char *key, const char *subject, size_t max_causes,
		 struct document *doc)
{
	u64 running_ns = 0;

	vec_each(&chain->root.children, first)
		running_ns += (*first)->key.type == LINK_RUNNING ? (*first)->total_ns : 0;
	document_open_object(doc, key);
	document_number(doc, "spans", chain->spans);
	document_number(doc, "total_ns", chain->root.total_ns);
	document_number(doc, "running_ns", running_ns);
	document_line(doc, STYLE_HEADING, "%c%s took %s: %s running, and %s held up%s",
		      toupper((u8)*subject), subject + 1,
		      duration_format(chain->root.total_ns).text, duration_format(running_ns).text,
		      duration_format(chain->root.total_ns - running_ns).text,
		      running_ns < chain->root.total_ns ? ", in the end by:" : ".");
	causes_print(chain, max_causes,
		     running_ns < chain->root.total_ns ? FOR_PEOPLE | FOR_JSON : FOR_JSON, doc);
	paths_print(chain, 0, FOR_JSON, doc);
	paths_print(chain, chain->root.total_ns / SHOWN_PARTS, FOR_PEOPLE, doc);
	document_close_object(doc);
}
