// SPDX-License-Identifier: GPL-2.0-or-later
/* unit-tests [SUITE [GLOB]]: exits with 1 if a test fails, and 2 if there is no such suite. */
#include <fnmatch.h>

#include "base/vec.h"
#include "tests/harness/unit.h"

REGISTRY_DECLARE(unit_tests, struct unit_test);

static char *suite_name(const TTest *test)
{
	const char *file = basename(test->file);

	return xstrndup(file, strcspn(file, "."));
}

static int test_compare(const void *a, const void *b)
{
	const TTest *first = *((const struct unit_test *)a)->test;
	const TTest *second = *((const struct unit_test *)b)->test;

	return strcmp(first->file, second->file) ?: COMPARE(first->line, second->line);
}

/* check notes the place of each assertion that passes, and before any the test's own. */
static bool result_judge(TestResult *result, const TTest *test)
{
	const char *file = tr_lfile(result) ?: test->file;
	bool asserted = tr_lno(result) != test->line || strcmp(file, test->file) != 0;

	if (tr_rtype(result) == CK_PASS && asserted)
		return true;
	printf("%s:%d: %s\n", file, tr_lno(result),
	       tr_rtype(result) == CK_PASS ? "the test made no assertion" : tr_msg(result));
	return false;
}

static bool test_run(const struct unit_test *entry, const char *name)
{
	Suite *suite = suite_create(name);
	TCase *group = tcase_create(name);

	tcase_set_timeout(group, entry->limit_s);
	tcase_add_test(group, *entry->test);
	suite_add_tcase(suite, group);

	SRunner *runner = srunner_create(suite);

	fflush(stdout);
	srunner_run_all(runner, CK_SILENT);

	AUTO_FREE TestResult **results = srunner_results(runner);
	bool passed = srunner_ntests_run(runner) == 1 && result_judge(results[0], *entry->test);

	srunner_free(runner);
	return passed;
}

int main(int argc, char **argv)
{
	AUTO_VEC VEC(struct unit_test) tests = { 0 };
	bool found = false, failed = false;

	registry_each(unit_tests, slot)
		vec_push(&tests, **slot);
	vec_sort(&tests, test_compare);
	vec_each(&tests, entry) {
		const TTest *test = *entry->test;
		AUTO_FREE char *suite = suite_name(test);
		AUTO_FREE char *name = xstrndup(test->name, strlen(test->name) - strlen("_test"));

		if (argc > 1 && strcmp(argv[1], suite) != 0)
			continue;
		found = true;
		if (argc > 2 && fnmatch(argv[2], name, 0))
			continue;
		bool passed = test_run(entry, suite);

		printf("%s unit/%s %s\n", passed ? "ok" : "FAIL", suite, name);
		failed |= !passed;
	}
	if (found)
		return failed;
	puts("this binary has no such suite; build it again with `make unit-tests`");
	return 2;
}
