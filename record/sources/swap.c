// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/calls/backends.h"
#include "record/sources/recording.h"

#define SWAP_FUNCTION "do_swap_page"

struct swap_probes {
	const char *programs[2]; /* the exit first, so that no entry is left without one */
	const char *blind_spot;
};

struct swap_source {
	const struct swap_probes *probes;
	struct bpf_link *links[2];
};

static const struct swap_probes by_fentry = { { "krec_swap_fexit", "krec_swap_fentry" }, "" };
static const struct swap_probes by_kprobe = {
	{ "krec_swap_kretprobe", "krec_swap_kprobe" },
	", or any beyond the few at once for which the kernel has return probes",
};

static bool swap_prepare(void *self, struct recording *recording, struct error *err)
{
	struct swap_source *source = self;
	int function = btf__find_by_name_kind(recording->loader.kernel_types, SWAP_FUNCTION,
					      BTF_KIND_FUNC);
	AUTO(backends_release) struct backends backends;

	backends_init(&backends, &recording->loader, 0, false);
	backends.refusals[BACKEND_FENTRY] = fentry_refusal((u32)MAX(function, 0), true);
	if (backends.refusals[BACKEND_FENTRY] && backends.refusals[BACKEND_KPROBE])
		return fail(
			err, ERR_UNSUPPORTED,
			"this kernel refuses function probes (fentry: %s; kprobes: %s); waits for "
			"swap still show as offcpu spans in " SWAP_FUNCTION,
			backends.refusals[BACKEND_FENTRY], backends.refusals[BACKEND_KPROBE]);
	source->probes = backends.refusals[BACKEND_FENTRY] ? &by_kprobe : &by_fentry;
	recording_cover(
		recording, SOURCE_swap,
		"it cannot see faults on tmpfs or shared memory, or those that have not ended%s.",
		source->probes->blind_spot);
	return true;
}

static bool swap_configure(void *self, struct recording *recording, struct error *err UNUSED)
{
	const struct swap_source *source = self;

	for (size_t i = 0; i < ARRAY_SIZE(source->links); i++)
		bpf_program__set_autoload(
			loader_program(&recording->loader, source->probes->programs[i]), true);
	return true;
}

static bool swap_attach(void *self, struct recording *recording, struct error *err)
{
	struct swap_source *source = self;

	for (size_t i = 0; i < ARRAY_SIZE(source->links); i++) {
		source->links[i] = bpf_program__attach(
			loader_program(&recording->loader, source->probes->programs[i]));
		if (!source->links[i])
			return fail_errno(err, "cannot probe " SWAP_FUNCTION);
	}
	return true;
}

static char *swap_suggest(const void *self UNUSED, const char *capture)
{
	return xasprintf("top %s -k swapin", capture);
}

static void swap_release(void *self, struct recording *recording UNUSED)
{
	struct swap_source *source = self;

	for (size_t i = ARRAY_SIZE(source->links); i--;)
		bpf_link__destroy(source->links[i]);
}

const struct source swap_source = {
	.id = SOURCE_swap,
	.state_bytes = sizeof(struct swap_source),
	.prepare = swap_prepare,
	.configure = swap_configure,
	.attach = swap_attach,
	.suggest = swap_suggest,
	.release = swap_release,
};
