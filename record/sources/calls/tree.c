// SPDX-License-Identifier: GPL-2.0-or-later
/* Without a wide stage, those are what earlier captures saw, and then the nearest direct callees.
 */
#include "record/sources/calls/tree.h"

#include "base/units.h"
#include "record/sources/calls/earlier.h"
#include "record/sources/calls/roots.h"
#include "record/sources/calls/wide.h"

/* Probes beneath the roots: at the start, and in all. */
#define MULTI_FIRST 512
#define MULTI_TOTAL 2048
#define SINGLE_FIRST 64
#define SINGLE_TOTAL 128

/* fentry is the cheapest for each event, so it is used where attaching and detaching allow. */
#define FENTRY_ALWAYS_ROOTS 16
#define FENTRY_BUDGET_NS (2 * NS_PER_S)
#define REFUSE_ABOVE_NS (120 * NS_PER_S)
/* Detaching waits for grace periods, and takes several times as long as attaching. */
#define DETACH_FACTOR 4
#define DETACH_MIN_NS (30 * NS_PER_MS)

#define FAILURES_NAMED 10

static bool offered(const struct calls *calls, enum call_backend backend)
{
	return !calls->backends.refusals[backend];
}

static bool attaches_at_once(const struct calls *calls, enum call_backend backend)
{
	return backend == BACKEND_MULTI ||
	       (backend == BACKEND_UPROBE && calls->backends.has_uprobe_multi);
}

static u64 one_by_one_ns(const struct calls *calls, size_t count)
{
	return count * (calls->attach_ns + MAX(calls->patch_ns * DETACH_FACTOR, DETACH_MIN_NS));
}

/* The first use of a back end calibrates it. One by one, it also shows how long attaching takes. */
static void batch_attach(struct calls *calls, enum call_backend backend,
			 const struct probe_list *batch, bool recording)
{
	AUTO_VEC struct probe_list all = { 0 };
	struct probe *trial = trial_prepare(&calls->calibration, &calls->probes, backend);

	if (trial)
		vec_push(&all, trial);
	vec_each(batch, probe) {
		vec_push(&all, *probe);
		/* It will fire before it is known to be live, and must have a name by then. */
		(*probe)->backend = backend;
		if (recording && !(*probe)->failure)
			probe_note(*probe, calls->recording);
	}
	size_t step = attaches_at_once(calls, backend) ? all.count : 1;

	for (size_t done = 0; done < all.count && !calls->stopping && !recording_interrupted();
	     done += step) {
		u64 start_ns = clock_now_ns(), loading_ns = calls->backends.loading_ns;

		if (!recording)
			console_status(&calls->recording->console, "attaching probes: %zu of %zu",
				       done, all.count);
		backends_attach(&calls->backends, backend, all.items + done, step);
		if (step == 1 && !calls->attach_ns && all.items[done]->live) {
			calls->attach_ns = clock_now_ns() - start_ns;
			calls->patch_ns =
				calls->attach_ns - (calls->backends.loading_ns - loading_ns);
		}
		trial_run(&calls->calibration, calls->recording, backend);
		for (size_t i = done; i < done + step; i++)
			if (all.items[i]->live && all.items[i] != trial)
				probe_note(all.items[i], calls->recording);
	}
}

/* What fentry cannot take, such as clones, goes to a back end that attaches by address. */
static void probes_attach(struct calls *calls, enum call_backend backend,
			  const struct probe_list *batch, bool recording)
{
	AUTO_VEC struct probe_list left = { 0 };

	if (!batch->count)
		return;
	batch_attach(calls, backend, batch, recording);
	vec_each(batch, probe)
		if (backend == BACKEND_FENTRY &&
		    offered(calls, backends_by_address(&calls->backends)) && (*probe)->failure)
			vec_push(&left, *probe);
	if (left.count)
		batch_attach(calls, backends_by_address(&calls->backends), &left, recording);
	vec_each(batch, probe)
		if ((*probe)->failure)
			probe_note(*probe, calls->recording);
}

/* Tries fentry, or else kprobes, on the trial function, to learn whether it works and how slowly.
 */
static void single_backend_try(struct calls *calls, enum call_backend backend)
{
	const struct trial *trial = &calls->calibration.trials[backend];

	if (!offered(calls, backend))
		return;
	batch_attach(calls, backend, &(struct probe_list){ 0 }, false);
	if (trial->probe && trial->probe->failure)
		calls->backends.refusals[backend] = "refused";
}

static enum call_backend backend_for(const struct calls *calls, size_t count, bool roots)
{
	bool quick = calls->attach_ns && one_by_one_ns(calls, count) <= FENTRY_BUDGET_NS;

	if (calls->options.backend)
		return (enum call_backend)(calls->options.backend - 1);
	/* Where tasks can be preempted inside it, fentry skips the calls of others. */
	if (calls->recording->loader.preempts &&
	    (offered(calls, BACKEND_MULTI) || offered(calls, BACKEND_KPROBE)))
		return backends_by_address(&calls->backends);
	if (offered(calls, BACKEND_FENTRY) &&
	    (quick || !offered(calls, BACKEND_MULTI) || (roots && count <= FENTRY_ALWAYS_ROOTS)))
		return BACKEND_FENTRY;
	return backends_by_address(&calls->backends);
}

/* The @count functions take @probes attachments. */
static bool set_is_feasible(const struct calls *calls, enum call_backend backend, size_t count,
			    size_t probes, struct error *err)
{
	if (!offered(calls, backend))
		return fail(err, ERR_UNSUPPORTED, "this kernel refuses function probes by %s (%s)",
			    backend_name(backend), calls->backends.refusals[backend]);
	if (attaches_at_once(calls, backend) || one_by_one_ns(calls, probes) <= REFUSE_ABOVE_NS)
		return true;
	return fail(
		err, ERR_USAGE,
		"%s functions would take about %.0f minutes to attach and detach one by one%s; narrow the glob to %s or fewer",
		count_format(count).text, (double)one_by_one_ns(calls, probes) / (60 * NS_PER_S),
		offered(calls, BACKEND_MULTI) || backend == BACKEND_UPROBE
			? ""
			: ", since this kernel lacks kprobe.multi",
		count_format(REFUSE_ABOVE_NS * count / one_by_one_ns(calls, probes)).text);
}

void search_harvest(struct calls *calls, struct search *search, bool descend, size_t limit,
		    struct probe_list *batch)
{
	struct sighting sighting;

	while (batch->count < MIN(limit, calls->room) && search_next(search, descend, &sighting)) {
		if (probe_is_taken(probes_find(&calls->probes, sighting.symbol)))
			continue;
		struct probe *probe = probes_add(&calls->probes, sighting.symbol);

		if (!probe)
			break;
		probe->level = sighting.level;
		if (!probe->signature.variadic)
			vec_push(batch, probe);
	}
}

void inner_attach(struct calls *calls, const struct probe_list *batch, bool recording)
{
	probes_attach(calls, calls->inner_backend, batch, recording);
	calls->room -= batch->count;
	vec_each(batch, probe)
		if ((*probe)->live)
			vec_push(&calls->unexplored, *probe);
}

static bool first_inner_find(struct calls *calls, const struct probe_list *roots,
			     struct probe_list *batch, struct error *err)
{
	AUTO(search_release) struct search search = { &calls->catalog, calls_max_depth(calls) };
	bool multi = backend_for(calls, MULTI_FIRST, false) == BACKEND_MULTI;
	size_t first = multi ? MULTI_FIRST : SINGLE_FIRST;

	calls->room = calls->options.max_functions ?: multi ? MULTI_TOTAL : SINGLE_TOTAL;
	vec_each(roots, root)
		search_exclude(&search, (*root)->symbol);
	vec_each(&calls->options.earlier_captures, path)
		if (!earlier_read(*path, roots, &calls->catalog, &search, err))
			return false;
	size_t known = search.queue.count;

	vec_each(roots, root)
		if (search.queue.count < calls->room)
			search_beneath(&search, (*root)->symbol, 0);
	search_harvest(calls, &search, true, calls->options.max_functions ?: MAX(first, known),
		       batch);
	return true;
}

static void user_failures_name(struct calls *calls)
{
	AUTO_BUFFER struct buffer names = { 0 };
	size_t count = 0;

	vec_each(&calls->roots, root)
		if ((*root)->file && (*root)->failure && ++count <= FAILURES_NAMED)
			buffer_printf(&names, "%s%s", names.count ? ", " : "", (*root)->name);
	if (count)
		console_say(&calls->recording->console, "not measuring %s%s", buffer_string(&names),
			    count > FAILURES_NAMED ? " and more; --list shows them all" : "");
}

static bool roots_report(struct calls *calls, struct error *err)
{
	AUTO_VEC struct tally skipped = { 0 };
	size_t live = 0;

	vec_each(&calls->roots, root) {
		live += (*root)->live;
		if ((*root)->failure)
			tally_add(&skipped, (*root)->failure);
	}
	if (live || recording_interrupted()) {
		tally_report(&skipped, &calls->recording->console, "-f");
		user_failures_name(calls);
		return true;
	}
	return fail(err, ERR_UNSUPPORTED,
		    "no probe could be attached to %s: %s; --verbose shows the kernel's reason",
		    calls->roots.items[0]->name, calls->roots.items[0]->failure);
}

/* Calibrates each back end that may be needed, and takes its probe off again. */
static void trials_finish(struct calls *calls)
{
	for (enum call_backend backend = 0; backend < BACKEND_UPROBE; backend++) {
		size_t before = calls->backends.attachments.count;

		if (backend == BACKEND_FENTRY || backend == backends_by_address(&calls->backends) ||
		    backend + 1 == calls->options.backend)
			single_backend_try(calls, backend);
		backends_detach_since(&calls->backends, before);
	}
}

/* With rethook, a tail call and its caller return through the kernel's trampoline together. */
static void tail_calls_calibrate(struct calls *calls, enum call_backend backend)
{
	size_t before = calls->backends.attachments.count;

	if (!calls_max_depth(calls) || trials_are_crowded(&calls->probes) ||
	    (backend != BACKEND_KPROBE &&
	     (backend != BACKEND_MULTI || !backends_use_rethook(&calls->backends))))
		return;
	/* The back end gets the first choice of function. */
	trial_prepare(&calls->calibration, &calls->probes, backend);
	struct probe *pair[] = { trial_tail_caller(&calls->probes),
				 trial_prepare(&calls->calibration, &calls->probes,
					       TRIAL_TWINNED) };

	if (!pair[0] || !pair[1])
		return;
	backends_attach(&calls->backends, backend, pair, ARRAY_SIZE(pair));
	if (pair[0]->live && pair[1]->live)
		trial_run_tail(&calls->calibration, calls->recording, backend);
	backends_detach_since(&calls->backends, before);
	calls->calibration.trials[backend].done = false;
}

static bool starts_wide(struct calls *calls, const struct probe_list *roots,
			const struct probe_list *likely)
{
	bool any = false;

	vec_each(roots, root)
		any |= (*root)->live;
	return any && wide_is_wanted(calls) && offered(calls, BACKEND_MULTI) &&
	       (!calls->options.backend || calls->options.backend == BACKEND_MULTI + 1) &&
	       !recording_interrupted() && wide_attach(calls, likely);
}

static bool kernel_attach(struct calls *calls, const struct probe_list *roots, struct error *err)
{
	AUTO_VEC struct probe_list inner = { 0 };

	if (trials_are_crowded(&calls->probes))
		trials_finish(calls);
	if (backend_for(calls, 1, true) == BACKEND_FENTRY)
		single_backend_try(calls, BACKEND_FENTRY);
	if (backend_for(calls, 1, true) == BACKEND_KPROBE)
		single_backend_try(calls, BACKEND_KPROBE);
	enum call_backend backend = backend_for(calls, roots->count, true);

	if (!set_is_feasible(calls, backend, roots->count, roots->count, err) ||
	    !first_inner_find(calls, roots, &inner, err))
		return false;
	calls->inner_backend = backend_for(calls, inner.count ?: SINGLE_FIRST, false);
	while (!calls->options.max_functions && !attaches_at_once(calls, calls->inner_backend) &&
	       one_by_one_ns(calls, inner.count) > REFUSE_ABOVE_NS / 2)
		inner.count--;
	if (!set_is_feasible(calls, calls->inner_backend, inner.count, inner.count, err))
		return false;
	if (backend == BACKEND_FENTRY && calls->recording->loader.preempts)
		rings_mark_guarded(&calls->recording->rings, GUARDED_CALLS);
	backends_provide_for_sleepers(&calls->backends);
	if (calls->inner_backend != BACKEND_FENTRY || offered(calls, BACKEND_MULTI) ||
	    calls_patch_slowly(calls))
		tail_calls_calibrate(calls, calls->inner_backend == BACKEND_KPROBE
						    ? BACKEND_KPROBE
						    : backends_by_address(&calls->backends));
	probes_attach(calls, backend, roots, false);
	if (starts_wide(calls, roots, &inner)) {
		calls->inner_backend = BACKEND_MULTI;
		calls->guessed = TAKE_LEAVING(inner, (struct probe_list){ 0 });
		return true;
	}
	if (calls_max_depth(calls))
		recording_fact(calls->recording, "calls_search", "scan");
	inner_attach(calls, &inner, false);
	if (roots->count + inner.count > 1)
		tail_calls_index(&calls->callers.tail_calls);
	if (!kernel_text_readable(&calls->catalog.text) && calls_max_depth(calls)) {
		const char *note =
			"without /proc/kcore, the functions beneath a root are found only from samples and --from";

		console_say(&calls->recording->console, "%s", note);
		recording_cover(calls->recording, SOURCE_calls, "%s", note);
	}
	return true;
}

bool tree_attach(struct calls *calls, struct error *err)
{
	AUTO_VEC struct probe_list kernel = { 0 }, user = { 0 };

	vec_each(&calls->roots, root)
		if ((*root)->failure)
			probe_note(*root, calls->recording);
		else
			vec_push((*root)->file ? &user : &kernel, *root);
	if (kernel.count && !kernel_attach(calls, &kernel, err))
		return false;
	if (user.count) {
		single_backend_try(calls, BACKEND_UPROBE);
		if (!set_is_feasible(calls, BACKEND_UPROBE, user.count, calls->sites.all.count,
				     err))
			return false;
		probes_attach(calls, BACKEND_UPROBE, &user, false);
	}
	console_clear(&calls->recording->console);
	return roots_report(calls, err);
}
