// SPDX-License-Identifier: GPL-2.0-or-later
/* Two real captures, each aggregated by itself and then merged, against both in one pass. */
#include "analyze/aggregate/alignment.h"
#include "analyze/aggregate/chain.h"
#include "analyze/aggregate/comparison.h"
#include "analyze/aggregate/contrast.h"
#include "analyze/aggregate/counter_totals.h"
#include "analyze/aggregate/folding.h"
#include "analyze/aggregate/forest.h"
#include "analyze/aggregate/inclusive.h"
#include "analyze/aggregate/summary.h"
#include "analyze/reports/ioalign/tables.h"
#include "tests/harness/unit.h"

enum {
	FIRST,
	SECOND,
	BOTH,
	RUNS
};

struct runs {
	struct replay_tables tables;
	struct query queries[RUNS];
	struct analysis of[RUNS];
	char *paths[BOTH];
	struct error err;
};

static void runs_start(struct runs *runs, const char *kinds)
{
	runs->paths[FIRST] = xasprintf("%s/tests/frozen/linux-6.1.krec", getenv("ROOT") ?: ".");
	runs->paths[SECOND] = xasprintf("%s/tests/frozen/linux-6.12.krec", getenv("ROOT") ?: ".");
	for (int run = 0; run < RUNS; run++) {
		for (unsigned i = 0; i < BOTH; i++)
			if (run == BOTH || run == (int)i)
				vec_push(&runs->queries[run].paths, runs->paths[i]);
		runs->of[run].tables = &runs->tables;
		ck_assert(analysis_init(&runs->of[run], &runs->queries[run], kinds, &runs->err));
	}
}

static void runs_release(struct runs *runs)
{
	for (int run = 0; run < RUNS; run++) {
		analysis_release(&runs->of[run]);
		query_release(&runs->queries[run]);
	}
	tables_release(&runs->tables);
	free(runs->paths[FIRST]);
	free(runs->paths[SECOND]);
}

#define RUNS_OF(kinds) \
	AUTO(runs_release) struct runs runs = { 0 }; \
	runs_start(&runs, kinds)

static void assert_tables_equal(struct table *merged, struct table *whole)
{
	table_sort(merged, 0, (struct sort_key){ 0 });
	table_sort(whole, 0, (struct sort_key){ 0 });
	ck_assert_uint_gt(whole->cells.count, 0);
	ck_assert_uint_eq(merged->cells.count, whole->cells.count);
	for (size_t i = 0; i < whole->cells.count; i++)
		ck_assert_msg(!value_compare(merged->cells.items[i], whole->cells.items[i]),
			      "%s differs", whole->columns.items[i % whole->columns.count].key);
	table_release(merged);
	table_release(whole);
}

static void assert_summaries_merge(const char *kinds)
{
	RUNS_OF(kinds);
	struct summary of[RUNS];
	struct table tables[RUNS] = { 0 };

	for (int run = 0; run < RUNS; run++) {
		summary_init(&of[run], &runs.queries[run], runs.queries[run].kinds,
			     &FIELD_LIST(FIELD_OF(name)), FIELD_OF(duration));
		summary_extend(&of[run]);
		ck_assert(summary_collect(&of[run], &runs.of[run], &runs.err));
	}
	summary_merge(&of[FIRST], &of[SECOND]);
	for (int run = FIRST; run < RUNS; run += BOTH) {
		inclusive_settle(&of[run]);
		summary_add_columns(&of[run], &tables[run]);
		summary_add_rows(&of[run], &runs.of[BOTH], &tables[run]);
	}
	assert_tables_equal(&tables[FIRST], &tables[BOTH]);
	for (int run = 0; run < RUNS; run++)
		summary_release(&of[run]);
}

TEST(summaries_merge_with_their_extensions)
{
	/* The two captures are older than the sources `net` and `memory`. */
	for (size_t id = 0; id < KIND_COUNT; id++)
		if (builtin_kinds[id].source != SOURCE_net &&
		    builtin_kinds[id].source != SOURCE_memory)
			assert_summaries_merge(builtin_kinds[id].name);
}

static void line_hash(void *sum, const struct fold_line *line)
{
	u64 hash = line->weight;

	vec_each(&line->frames, frame)
		hash = hash_mix(hash, frame->name->name.hash);
	*(u64 *)sum += hash;
}

TEST(foldings_merge_with_their_trees)
{
	RUNS_OF("call");
	struct folding of[RUNS];
	u64 hashes[RUNS] = { 0 };

	for (int run = 0; run < RUNS; run++)
		ck_assert(
			folding_run(&of[run], &runs.of[run], &(struct fold_args){ 0 }, &runs.err));
	folding_merge(&of[FIRST], &of[SECOND]);
	for (int run = 0; run < RUNS; run++) {
		folding_visit(&of[run], line_hash, &hashes[run]);
		folding_release(&of[run]);
	}
	ck_assert_uint_eq(hashes[FIRST], hashes[BOTH]);
	ck_assert_uint_ne(hashes[SECOND], hashes[BOTH]);
}

static u64 forest_hash(struct forest *forest)
{
	u64 hash = 0;

	forest_finish(forest, false);
	vec_each(&forest->trees, entry) {
		AUTO_VEC struct tree_nodes nodes = tree_list(&(*entry)->merged.root);

		vec_each(&nodes, slot) {
			const struct call_node *node = *slot;

			hash += hash_mix(hash_mix(node->calls, node->corrected_self_ns),
					 node->roots + node->live_roots);
		}
		vec_each(&(*entry)->singles, single)
			hash = hash_mix(hash, single->time_ns);
	}
	return hash;
}

TEST(forests_merge_and_keep_the_slowest_calls)
{
	RUNS_OF("call");
	struct forest of[RUNS];

	for (int run = 0; run < RUNS; run++) {
		forest_init(&of[run], &runs.queries[run]);
		of[run].singles = 3;
		of[run].slowest = true;
		ck_assert(forest_measure(&of[run], &runs.of[run], &runs.err));
	}
	forest_merge(&of[FIRST], &of[SECOND]);
	ck_assert_uint_gt(of[BOTH].trees.count, 0);
	ck_assert_uint_eq(forest_hash(&of[FIRST]), forest_hash(&of[BOTH]));
	for (int run = 0; run < RUNS; run++)
		forest_release(&of[run]);
}

TEST(alignments_merge)
{
	RUNS_OF("io");
	struct alignment of[RUNS];
	struct table groups[RUNS] = { 0 }, sizes[RUNS] = { 0 };

	for (int run = 0; run < RUNS; run++) {
		alignment_init(&of[run], &(struct numbers){ 0 }, &(struct field_list){ 0 }, 0);
		ck_assert(alignment_collect(&of[run], &runs.of[run], &runs.err));
	}
	alignment_merge(&of[FIRST], &of[SECOND]);
	for (int run = FIRST; run < RUNS; run += BOTH) {
		alignment_group_columns(&of[run].groups, &groups[run]);
		alignment_group_rows(&of[run].groups, &groups[run]);
		disk_size_table(of[run].disks.items[0], &sizes[run]);
	}
	assert_tables_equal(&groups[FIRST], &groups[BOTH]);
	assert_tables_equal(&sizes[FIRST], &sizes[BOTH]);
	for (int run = 0; run < RUNS; run++)
		alignment_release(&of[run]);
}

TEST(chains_merge)
{
	RUNS_OF("offcpu");
	struct chains of[RUNS] = { 0 };
	u64 hashes[RUNS] = { 0 };

	for (int run = 0; run < RUNS; run++)
		ck_assert(chains_collect(
			&of[run], &runs.of[run],
			&(struct chain_request){ runs.queries[run].kinds, &(struct numbers){ 0 } },
			&runs.err));
	chain_merge(*of[FIRST].items, *of[SECOND].items);
	for (int run = 0; run < RUNS; run++) {
		AUTO_VEC struct tree_nodes links = tree_list(&of[run].items[0]->root);

		vec_each(&links, link)
			hashes[run] +=
				hash_mix(of[run].items[0]->spans, ((struct link *)*link)->total_ns);
		chains_release(&of[run]);
	}
	ck_assert_uint_eq(hashes[FIRST], hashes[BOTH]);
	ck_assert_uint_ne(hashes[SECOND], hashes[BOTH]);
}

static u64 counters_hash(const struct counter_totals *totals)
{
	u64 hash = 0;

	vec_each(&totals->groups.all, group)
		hash += hash_bytes((*group)->state, sizeof(struct counter_sums));
	return hash;
}

TEST(counter_totals_merge_by_name)
{
	RUNS_OF("oncpu");
	struct counter_totals of[RUNS] = { 0 };

	for (int run = 0; run < RUNS; run++) {
		of[run].groups.by = FIELD_LIST(FIELD_OF(comm));
		ck_assert(counter_totals_collect(&of[run], &runs.of[run], &runs.err));
	}
	counter_totals_merge(&of[FIRST], &of[SECOND]);
	ck_assert_uint_ne(counters_hash(&of[SECOND]), counters_hash(&of[BOTH]));
	ck_assert_uint_eq(counters_hash(&of[FIRST]), counters_hash(&of[BOTH]));
	for (int run = 0; run < RUNS; run++)
		counter_totals_release(&of[run]);
}

static u64 traits_count(const struct contrast *contrast)
{
	u64 count = 0;

	map_each(&contrast->traits, slot)
		count += ((const struct trait *)slot->value)->spans[COHORT_SLOW];
	map_each(&contrast->stalls, slot)
		count += ((const struct stall *)slot->value)->times.total_ns[COHORT_SLOW];
	return count;
}

/* The cohorts depend on all the spans, so the same ones are gathered twice. */
TEST(contrasts_merge)
{
	RUNS_OF("syscall");
	AUTO_CONTRAST struct contrast into = { 0 }, from = { 0 };

	ck_assert(contrast_collect(&into, &runs.of[FIRST], &runs.err));
	ck_assert(contrast_collect(&from, &runs.of[FIRST], &runs.err));
	contrast_merge(&into, &from);
	ck_assert_uint_gt(traits_count(&from), 0);
	ck_assert_uint_eq(traits_count(&into), 2 * traits_count(&from));
	ck_assert_uint_eq(into.traits.count, from.traits.count);
	ck_assert_uint_eq(into.spans[COHORT_SLOW], 2 * from.spans[COHORT_SLOW]);
}

TEST(comparisons_merge)
{
	RUNS_OF("call,io");
	AUTO(comparison_release) struct comparison into = { 0 }, from = { 0 };
	const struct kinds kinds = runs.queries[BOTH].kinds;
	struct sides sides;

	ck_assert(sides_init(&sides, &runs.of[BOTH], &runs.err));
	ck_assert(comparison_collect(&into, &sides, kinds, true, &runs.err));
	ck_assert(comparison_collect(&from, &sides, kinds, true, &runs.err));
	comparison_merge(
		&into, &from,
		(u64[]){ side_duration_ns(&sides, BEFORE), side_duration_ns(&sides, AFTER) });
	ck_assert_uint_gt(from.subjects.count, 4);
	ck_assert_uint_eq(into.subjects.count, from.subjects.count);
	for (size_t i = 0; i < from.subjects.count; i++) {
		const struct subject *twice = into.subjects.items[i],
				     *once = from.subjects.items[i];
		const u64 spans = (once->root ?: once)->sides[AFTER].exact;

		ck_assert_uint_eq(twice->sides[AFTER].all.amount,
				  2 * once->sides[AFTER].all.amount);
		ck_assert_double_eq_tol(
			batch_means_estimate(&twice->sides[AFTER].each[0], 2 * spans).value,
			batch_means_estimate(&once->sides[AFTER].each[0], spans).value, 1e-3);
	}
}
