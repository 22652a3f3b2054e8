// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/calls/roots.h"

#include "base/suggest.h"
#include "base/units.h"
#include "record/sources/calls/uprobes/functions.h"
#include "record/sources/calls/uprobes/types.h"

#define VARIADIC "variadic; name it exactly to probe it all the same"
#define INDIRECT_NOTE \
	"an indirect function is measured in its implementations, which another may share, as memcpy and memmove do"

struct tally_row {
	const char *reason;
	u64 count;
};

void tally_add(struct tally *tally, const char *reason)
{
	vec_each(tally, row) {
		if (row->reason == reason) {
			row->count++;
			return;
		}
	}
	vec_push(tally, (struct tally_row){ reason, 1 });
}

static char *tally_text(const struct tally *tally)
{
	struct buffer text = { 0 };

	vec_each(tally, row)
		buffer_printf(&text, "\n  %8s  %s", count_format(row->count).text, row->reason);
	return buffer_string(&text);
}

void tally_report(const struct tally *tally, struct console *console, const char *argument)
{
	AUTO_FREE char *text = tally_text(tally);
	u64 total = 0;

	vec_each(tally, row)
		total += row->count;
	if (total)
		console_say(console, "%s: skipped %s function%s:%s", argument,
			    count_format(total).text, plural(total), text);
}

static bool no_match(const struct calls *calls, const char *argument, const char *pattern,
		     struct error *err)
{
	struct suggestions near = { .wanted = pattern };

	error_set(err, ERR_USAGE, "this kernel has no function '%s'", argument);
	if (!pattern_is_glob(pattern))
		vec_each(&calls->catalog.kallsyms->symbols, symbol)
			if (symbol_is_function(symbol))
				suggest_consider(&near, symbol->name);
	suggest_append(&near, err);
	error_append(
		err,
		"\nIt may be inlined, or in a module that is not loaded; `krec --list 'GLOB'` shows what there is.");
	return false;
}

static bool kernel_match(struct calls *calls, const char *argument, struct symbol_list *found,
			 struct error *err)
{
	AUTO_FREE char *pattern = pattern_expand(argument);

	catalog_match(&calls->catalog, pattern, found);
	return found->count || no_match(calls, argument, pattern, err);
}

static const char *root_refusal(struct calls *calls, const struct kernel_symbol *symbol,
				bool by_glob)
{
	const char *refusal = catalog_refusal(&calls->catalog, symbol);

	return !refusal && by_glob && catalog_signature(&calls->catalog, symbol, false).variadic
		       ? VARIADIC
		       : refusal;
}

static bool root_add(struct calls *calls, struct probe *probe, const char *alias, struct error *err)
{
	if (!probe)
		return fail(err, ERR_USAGE, "more than %d functions match; narrow the glob",
			    FUNCTION_MAX_ID - 1);
	if (!(probe->flags & FUNCTION_ROOT))
		vec_push(&calls->roots, probe);
	probe->flags |= FUNCTION_ROOT;
	if (alias && !probe->alias)
		probe->alias = xstrdup(alias);
	return true;
}

static bool kernel_roots_add(struct calls *calls, const char *argument, struct error *err)
{
	AUTO_VEC struct symbol_list found = { 0 };
	AUTO_VEC struct tally skipped = { 0 };
	bool by_glob = pattern_is_glob(argument), added = false;

	if (!kernel_match(calls, argument, &found, err))
		return false;
	vec_each(&found, symbol) {
		const char *refusal = root_refusal(calls, *symbol, by_glob),
			   *syscall = strstr((*symbol)->name, "_sys_");
		AUTO_FREE char *alias = syscall && !strncmp(argument, "sys:", 4)
						? xasprintf("sys:%s", syscall + 5)
						: NULL;

		if (refusal)
			tally_add(&skipped, refusal);
		else if (!root_add(calls, probes_add(&calls->probes, *symbol), alias, err))
			return false;
		added |= !refusal;
	}
	if (added) {
		tally_report(&skipped, &calls->recording->console, argument);
		return true;
	}
	AUTO_FREE char *reasons = tally_text(&skipped);

	if (found.count == 1 && skipped.count)
		return fail(err, ERR_USAGE, "%s cannot be probed (%s); try its caller", argument,
			    skipped.items[0].reason);
	return fail(err, ERR_USAGE, "nothing that matches '%s' can be probed:%s", argument,
		    reasons);
}

static struct probed_file *user_match(struct calls *calls, const char *argument,
				      struct user_functions *found, struct error *err)
{
	const char *pattern;
	AUTO_FREE char *path = user_argument_split(argument, &pattern, err);
	struct probed_file *file = path ? sites_open(&calls->sites, path, err) : NULL;

	return file && user_functions_find(file->code, pattern, found, err) ? file : NULL;
}

/* A name without a glob stands for all its clones and implementations, and needs every one. */
static bool user_roots_add(struct calls *calls, const char *argument, struct error *err)
{
	AUTO(user_functions_release) struct user_functions found = { 0 };
	struct probed_file *file = user_match(calls, argument, &found, err);
	bool by_glob = pattern_is_glob(argument), is_indirect = false;

	if (!file)
		return false;
	vec_each(&found, function) {
		struct probe *probe =
			probes_add_user(&calls->probes, file, function->name, function->address);
		const char *refusal = function->refusal
					      ?: by_glob
						 ? NULL
						 : sites_refusal(file->code, function->address);

		if (refusal && !by_glob)
			return fail(err, ERR_USAGE,
				    "%s cannot be probed safely: %s; try its caller", argument,
				    refusal);
		if (!root_add(calls, probe, by_glob ? NULL : argument, err))
			return false;
		probe->failure = refusal;
		is_indirect |= function->is_implementation;
	}
	if (!is_indirect)
		return true;
	console_inform(&calls->recording->console, "%s: %s", argument, INDIRECT_NOTE);
	recording_cover(calls->recording, SOURCE_calls, "%s.", INDIRECT_NOTE);
	return true;
}

bool roots_resolve(struct calls *calls, struct error *err)
{
	vec_each(&calls->options.functions, argument)
		if (names_user_function(*argument) ? !user_roots_add(calls, *argument, err)
						   : !kernel_roots_add(calls, *argument, err))
			return false;
	user_results_find(&calls->probes, calls->recording);
	if (calls->sites.files.count)
		trial_plan_user(&calls->calibration, &calls->probes, &calls->sites);
	sites_plan(&calls->sites, &calls->probes.all);
	return true;
}

static void backends_print(struct calls *calls, const struct kernel_symbol *symbol, FILE *out)
{
	struct signature signature = catalog_signature(&calls->catalog, symbol, true);
	bool any = false;

	for (unsigned backend = 0; backend < BACKEND_UPROBE; backend++) {
		if (calls->backends.refusals[backend] ||
		    (backend == BACKEND_FENTRY && (!signature.type_id || signature.variadic)))
			continue;
		fprintf(out, "%s%s", any ? ", " : "yes: ", backend_name(backend));
		any = true;
	}
	if (!any)
		fputs("no: this kernel refuses function probes", out);
	fprintf(out, "%s\n", any && signature.variadic ? " (" VARIADIC ")" : "");
}

static int name_compare(const void *left, const void *right)
{
	const struct kernel_symbol *a = *(const struct kernel_symbol *const *)left,
				   *b = *(const struct kernel_symbol *const *)right;

	return strcmp(a->name, b->name) ?: COMPARE(a, b);
}

static bool user_list(struct calls *calls, const char *pattern, FILE *out, struct error *err)
{
	AUTO(user_functions_release) struct user_functions found = { 0 };
	struct probed_file *file = user_match(calls, pattern, &found, err);

	if (!file)
		return false;
	vec_each(&found, function) {
		const char *refusal = calls->backends.refusals[BACKEND_UPROBE] ? "this kernel has no uprobes"
			: function->refusal ?: sites_refusal(file->code, function->address);

		for (char *at = function->name; *at; at++)
			*at = (unsigned char)*at < ' ' ? '?' : *at;
		fprintf(out, "%-48s %s: %s%s\n", function->name, refusal ? "no" : "yes",
			refusal ?: "uprobe",
			function->is_implementation
				? " (one implementation of an indirect function)"
				: "");
	}
	return true;
}

bool roots_list(struct calls *calls, const char *pattern, FILE *out, struct error *err)
{
	AUTO_VEC struct symbol_list found = { 0 };

	if (names_user_function(pattern))
		return user_list(calls, pattern, out, err);
	if (!kernel_match(calls, pattern, &found, err))
		return false;
	vec_sort(&found, name_compare);
	vec_each(&found, slot) {
		const struct kernel_symbol *symbol = *slot;
		const char *refusal = catalog_refusal(&calls->catalog, symbol);
		AUTO_FREE char *label = symbol->module
						? xasprintf("%s [%s]", symbol->name, symbol->module)
						: xstrdup(symbol->name);

		fprintf(out, "%-48s ", label);
		if (refusal)
			fprintf(out, "no: %s\n", refusal);
		else
			backends_print(calls, symbol, out);
	}
	return true;
}
