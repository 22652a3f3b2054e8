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
	if (link->type == LINK_END)
		buffer_add_string(out, "evidence ends: ");
	if (link->who)
		thread_describe(link->who, out);
	if (link->type == LINK_WAKER)
		buffer_add_string(out, "until woken by ");
	buffer_add(out, link->label->bytes, link->label->length);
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
		causes_gather(*child, first, link->who ? link : thread, causes);
	if (link->children.count)
		return;
	bool about_wait = thread && (link->type == LINK_WAKER || link->type == LINK_END);

	if (about_wait) {
		link_describe(thread, &text);
		buffer_add_string(&text, link->type == LINK_END ? "; " : ", ");
	}
	link_describe(link, &text);
	vec_push(causes,
		 (struct path_end){
			 buffer_string(&text), link, link->who && !about_wait ? link : thread,
			 first == link || (first == thread && about_wait) ? NULL : first->label,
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
		if ((*first)->type != LINK_RUNNING)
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
	static const char *const names[] = { "running", "runq",	 "blocked", "request",
					     "rival",	"waker", "end" };

	return names[type];
}

static struct value tid_of(const struct link *link)
{
	return link && link->who && identity_has_ids(link->who) ? value_of(FORM_INT, link->who->tid)
								: NO_VALUE;
}

static struct value comm_of(const struct link *link)
{
	return value_text(link && link->who ? link->who->comm : NULL);
}

static void causes_print(const struct chain *chain, size_t limit, struct output *out)
{
	AUTO_VEC struct path_ends causes = causes_rank(chain);
	AUTO_TABLE struct table table = { 0 };

	table_add_columns(&table, (const struct table_column[]){
					  { "total_ns" },
					  { "share" },
					  { "type", SHOW_DATA_ONLY },
					  { "tid", SHOW_DATA_ONLY },
					  { "comm", SHOW_DATA_ONLY },
					  { "cause", SHOW_LEFT },
					  { "through", SHOW_LEFT | SHOW_IF_ANY | SHOW_IF_ROOM },
					  { 0 } });
	vec_each(&causes, cause) {
		table_add(&table, value_of(FORM_TIME, cause->total_ns));
		table_add(&table, value_share(cause->total_ns, chain->root.total_ns));
		table_add(&table, value_string(type_name(cause->link->type)));
		table_add(&table, tid_of(cause->thread));
		table_add(&table, comm_of(cause->thread));
		table_add(&table, value_string(cause->text));
		table_add(&table, value_text(cause->through));
	}
	table_limit(&table, 0, limit);
	table_print(&table, "causes", out);
	vec_each(&causes, cause)
		free(cause->text);
}

static void path_line(const struct chain *chain, u64 total_ns, unsigned depth, const char *text,
		      struct output *out)
{
	output_line(out, STYLE_PLAIN, "%8s %5.1f%%  %*s%s", duration_format(total_ns).text,
		    100.0 * (double)total_ns / (double)chain->root.total_ns, (int)(2 * depth), "",
		    text);
}

static void paths_print(const struct chain *chain, const struct link *parent, unsigned depth,
			struct output *out)
{
	u64 small_ns = 0, small = 0;

	vec_each(&parent->children, slot) {
		const struct link *link = *slot;
		AUTO_BUFFER struct buffer text = { 0 };

		if (link->total_ns < chain->root.total_ns / SHOWN_PARTS) {
			small_ns += link->total_ns;
			small++;
			continue;
		}
		link_describe(link, &text);
		samples_describe(link, &text);
		path_line(chain, link->total_ns, depth, buffer_string(&text), out);
		paths_print(chain, link, depth + 1, out);
	}
	if (small_ns >= chain->root.total_ns / SHOWN_PARTS && small) {
		AUTO_FREE char *text =
			xasprintf("%s more, each under 1%%", count_format(small).text);

		path_line(chain, small_ns, depth, text, out);
	}
}

static void paths_write(const struct chain *chain, const struct link *parent, const char *key,
			struct json *json)
{
	json_open_array(json, key);
	vec_each(&parent->children, slot) {
		const struct link *link = *slot;

		json_open_object(json, NULL);
		json_string(json, "type", type_name(link->type));
		json_value(json, "tid", tid_of(link));
		json_value(json, "comm", comm_of(link));
		json_text(json, "what", link->label);
		json_number(json, "total_ns", link->total_ns);
		json_value(json, "share", value_share(link->total_ns, chain->root.total_ns));
		json_text(json, "function",
			  link->samples.count ? link->samples.items[0].name : NULL);
		paths_write(chain, link, "children", json);
		json_close_object(json);
	}
	json_close_array(json);
}

void chain_print(const struct chain *chain, const char *subject, size_t max_causes,
		 struct output *out)
{
	u64 running_ns = 0;

	vec_each(&chain->root.children, first)
		running_ns += (*first)->type == LINK_RUNNING ? (*first)->total_ns : 0;
	if (out->format == FORMAT_JSON) {
		json_open_object(&out->json, "chain");
		json_number(&out->json, "spans", chain->spans);
		json_number(&out->json, "total_ns", chain->root.total_ns);
		json_number(&out->json, "running_ns", running_ns);
	} else if (out->format == FORMAT_TEXT) {
		output_line(out, STYLE_HEADING, "%c%s took %s: %s running, and %s held up%s",
			    toupper(*subject), subject + 1,
			    duration_format(chain->root.total_ns).text,
			    duration_format(running_ns).text,
			    duration_format(chain->root.total_ns - running_ns).text,
			    running_ns < chain->root.total_ns ? ", in the end by:" : ".");
	}
	if (running_ns < chain->root.total_ns || out->format != FORMAT_TEXT)
		causes_print(chain, max_causes, out);
	if (out->format == FORMAT_JSON) {
		paths_write(chain, &chain->root, "path", &out->json);
		json_close_object(&out->json);
	} else if (out->format == FORMAT_TEXT) {
		fputc('\n', out->file);
		output_line(out, STYLE_HEADING,
			    "The critical path; beneath each wait is what it was waiting for:");
		paths_print(chain, &chain->root, 0, out);
	}
}
