// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/evidence.h"

#include "base/units.h"

/* Either method is good to about a tenth with this many calls or samples. */
#define ENOUGH 100

static bool has_callees(const struct call_node *node)
{
	vec_each(&node->children, child)
		if ((*child)->key.type == STEP_CALL)
			return true;
	return false;
}

/* Why the samples are the better evidence, or NULL. */
static char *weakness_describe(const struct call_node *measured, const struct call_node *sampled)
{
	u64 outliers = node_outliers(measured);

	if (!has_callees(measured) && has_callees(sampled))
		return xstrdup("nothing beneath the function was measured");
	if (outliers && outliers < MIN(sampled->calls, ENOUGH))
		return xasprintf("%s outlier%s among the %s measured calls hold half of their time",
				 count_format(outliers).text, plural(outliers),
				 count_format(measured->calls).text);
	if (measured->calls < MIN(sampled->calls, ENOUGH))
		return xasprintf("only %s call%s measured", count_format(measured->calls).text,
				 measured->calls == 1 ? " was" : "s were");
	return NULL;
}

static void pair_judge(struct function_tree **first, struct function_tree **second)
{
	struct function_tree *measured = *first, *sampled = *second;
	struct quantity samples = count_format(sampled->merged.root.calls);
	AUTO_FREE char *weakness = weakness_describe(&measured->merged.root, &sampled->merged.root);

	if (!weakness) {
		measured->evidence = xasprintf(
			"This is the better evidence: it has counts and times of single calls, and no "
			"few of them decide it. The estimate from %s samples, which covers the whole capture, follows.",
			samples.text);
		return;
	}
	sampled->evidence = xasprintf("This is the better evidence: its %s samples cover the whole "
				      "capture, and %s. The measured tree follows.",
				      samples.text, weakness);
	*first = sampled;
	*second = measured;
}

void forest_weigh_evidence(struct forest *forest)
{
	struct function_tree **trees = forest->trees.items;
	size_t count = forest->trees.count, first_sampled = 0;

	while (first_sampled < count && !trees[first_sampled]->merged.sampled)
		first_sampled++;
	for (size_t at = 0; first_sampled < count && at < count; at++) {
		for (size_t other = at + 1; !trees[at]->merged.sampled && other < count; other++) {
			struct function_tree *sampled = trees[other];

			if (!sampled->merged.sampled || sampled->group != trees[at]->group ||
			    sampled->merged.root.key.name != trees[at]->merged.root.key.name)
				continue;
			memmove((void *)(trees + at + 2), (void *)(trees + at + 1),
				(other - at - 1) * sizeof(struct function_tree *));
			trees[at + 1] = sampled;
			pair_judge(&trees[at], &trees[at + 1]);
			at++;
			break;
		}
	}
}
