// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/calls/backends.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "base/histogram.h"
#include "base/units.h"
#include "record/sources/calls/templates.h"
#include "record/sources/calls/uprobes/attach.h"

#define RETURN_PROBES_WANTED 4096
#define RETURN_PROBE_BYTES 80

/* struct bpf_link_info of Linux 6.7, as far as a multi-link's count of misses. */
struct multi_link_info {
	u32 type, id, program_id;
	u64 addresses;
	u32 count, flags;
	u64 missed;
};

/* The same for a kprobe's link. */
struct kprobe_link_info {
	u32 type, id, program_id, padding, perf_type;
	u64 name;
	u32 name_bytes, offset;
	u64 address, missed;
};

const char *backend_name(enum call_backend backend)
{
	static const char *const names[] = { "fentry", "multi", "kprobe", "uprobe" };

	return names[backend];
}

const char *fentry_refusal(u32 target, bool attaches)
{
	const struct bpf_insn program[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = BPF_TRACE_FENTRY,
		    .attach_btf_id = target);
	AUTO_CLOSE int fd = target ? bpf_prog_load(BPF_PROG_TYPE_TRACING, "krec_try", "GPL",
						   program, ARRAY_SIZE(program), &options)
				   : -1;

	AUTO_CLOSE int link = fd >= 0 && attaches ? bpf_raw_tracepoint_open(NULL, fd) : -1;

	if (attaches ? link >= 0 : fd >= 0)
		return NULL;
	return target && errno == EPERM ? "not permitted" : "not supported";
}

void backends_init(struct backends *backends, struct loader *loader, u32 fentry_target,
		   bool verbose)
{
	const struct btf *types = loader->kernel_types;

	*backends = (struct backends){ .loader = loader, .verbose = verbose };
	pthread_mutex_init(&backends->lock, NULL);
	backends->refusals[BACKEND_FENTRY] = fentry_refusal(fentry_target, false);
	if (perf_probe_type("kprobe") < 0)
		backends->refusals[BACKEND_KPROBE] = "not built in";
	if (perf_probe_type("uprobe") < 0)
		backends->refusals[BACKEND_UPROBE] = "not built in";
	backends->has_uprobe_multi =
		btf__find_by_name_kind(types, "bpf_uprobe_multi_link", BTF_KIND_STRUCT) > 0;
	if (btf__find_by_name_kind(types, "bpf_kprobe_multi_link", BTF_KIND_STRUCT) < 0) {
		backends->refusals[BACKEND_MULTI] = "not built in";
		return;
	}
	int is_return = btf__find_by_name_kind(types, "bpf_session_is_return", BTF_KIND_FUNC);

	backends->is_return_id = (u32)MAX(is_return, 0);
}

/*
 * Until "fprobe: Rewrite fprobe on function-graph tracer" (6.14), a link gets two return probes for
 * each CPU and each address that it lists, and an address may be listed again.
 */
bool backends_use_rethook(const struct backends *backends)
{
	return btf__find_by_name_kind(backends->loader->kernel_types, "fprobe_rethook_node",
				      BTF_KIND_STRUCT) > 0;
}

void backends_provide_for_sleepers(struct backends *backends)
{
	if (backends_use_rethook(backends))
		backends->multi_link_addresses =
			RETURN_PROBES_WANTED / 2 / (size_t)MAX(libbpf_num_possible_cpus(), 1);
}

/* Each CPU has a list with room for all of them, rounded up to a power of two. */
u64 backends_return_probe_bytes(const struct backends *backends, size_t count)
{
	u64 cpus = (u64)MAX(libbpf_num_possible_cpus(), 1), probes = 2 * cpus * count;

	if (!backends_use_rethook(backends))
		return 0;
	return probes * RETURN_PROBE_BYTES + (cpus * sizeof(void *) << bucket_of(probes));
}

static const struct template_traits *traits_of(struct backends *backends)
{
	if (!backends->traits.return_offset_bytes)
		backends->traits = template_traits_find(backends->loader->kernel_types);
	return &backends->traits;
}

static enum probe_role role_of(const struct probe *probe)
{
	return probe->flags & FUNCTION_ROOT ? ROLE_ROOT : ROLE_INNER;
}

static void attachment_count(const struct attachment *attachment, struct skipped *skipped)
{
	u64 *nested =
		attachment->role == ROLE_ROOT ? &skipped->nested_roots : &skipped->nested_others;
	union {
		struct kprobe_link_info kprobe;
		struct multi_link_info multi;
	} info;
	u32 size_bytes = sizeof(info);

	memset(&info, 0, sizeof(info));
	if (attachment->type == ATTACHED_PROGRAM)
		*nested += program_misses(attachment->fd);
	else if (attachment->type == ATTACHED_LINK ||
		 bpf_obj_get_info_by_fd(attachment->fd, &info, &size_bytes))
		return;
	else if (attachment->type == ATTACHED_KPROBE_LINK)
		*nested += info.kprobe.missed;
	else
		skipped->for_want_of_return_probes += info.multi.missed;
}

static void attachment_add(struct backends *backends, int type, int fd, enum probe_role role)
{
	pthread_mutex_lock(&backends->lock);
	vec_push(&backends->attachments, (struct attachment){ type, fd, role });
	pthread_mutex_unlock(&backends->lock);
}

static void attachment_close(struct backends *backends, size_t index)
{
	struct attachments *all = &backends->attachments;
	const struct attachment closing = all->items[index];

	pthread_mutex_lock(&backends->lock);
	attachment_count(&closing, &backends->retired);
	memmove(all->items + index, all->items + index + 1,
		(--all->count - index) * sizeof(closing));
	pthread_mutex_unlock(&backends->lock);
	close(closing.fd);
}

bool backends_detach_one(struct backends *backends)
{
	if (!backends->attachments.count)
		return false;
	attachment_close(backends, backends->attachments.count - 1);
	return true;
}

void backends_detach_wide(struct backends *backends)
{
	for (size_t i = backends->attachments.count; i--;)
		if (backends->attachments.items[i].role == ROLE_WIDE)
			attachment_close(backends, i);
}

void backends_detach_since(struct backends *backends, size_t count)
{
	while (backends->attachments.count > count)
		backends_detach_one(backends);
}

bool backends_keep_link(struct backends *backends, int link)
{
	if (link >= 0)
		attachment_add(backends, ATTACHED_LINK, link, ROLE_INNER);
	return link >= 0;
}

const char *attach_failure(int cause)
{
	if (cause == EPERM)
		return "the kernel does not permit a probe on it";
	if (cause == EMFILE || cause == ENOMEM || cause == E2BIG)
		return "out of descriptors or memory for probes";
	return "the kernel refuses a probe on it";
}

static bool fentry_side_attach(struct backends *backends, const struct probe *probe, bool is_exit)
{
	const char *name = is_exit ? "krec_calls_fexit" : "krec_calls_fentry";
	u64 start_ns = clock_now_ns();
	AUTO_CLOSE int program =
		template_load(backends->loader,
			      &(struct template_use){
				      .template = name,
				      .name = name,
				      .value = probe_cookie(probe),
				      .program_type = BPF_PROG_TYPE_TRACING,
				      .attach_type = is_exit ? BPF_TRACE_FEXIT : BPF_TRACE_FENTRY,
				      .target_id = probe->signature.type_id,
				      .target_module_fd = probe->signature.module_fd,
				      .traits = traits_of(backends),
				      .verbose = backends->verbose,
			      });
	backends->loading_ns += clock_now_ns() - start_ns;
	int link = program < 0 ? -1 : bpf_raw_tracepoint_open(NULL, program);

	/* A skipped exit is counted where its entry turns out to be unmatched. */
	if (link >= 0 && !is_exit)
		attachment_add(backends, ATTACHED_PROGRAM, TAKE_FD(program), role_of(probe));
	return backends_keep_link(backends, link);
}

static int shared_program(struct backends *backends, enum call_backend backend, bool is_exit,
			  enum probe_role role)
{
	static const u64 stages[ROLE_COUNT] = {
		[ROLE_INNER] = MODE_NARROW, [ROLE_WIDE] = MODE_WIDE
	};
	bool multi = backend == BACKEND_MULTI, session = multi && backends->is_return_id;
	u32 multi_type = session ? ATTACH_KPROBE_SESSION : BPF_TRACE_KPROBE_MULTI;
	role = backends->one_role ? ROLE_INNER : role;
	int *fd = &backends->programs[backend][role][is_exit];

	if (*fd > 0)
		return *fd;
	int loaded = template_load(backends->loader,
				   &(struct template_use){
					   .template = "krec_calls_kprobe",
					   .name = "krec_calls_probe",
					   .value = (is_exit ? MODE_EXIT : 0) |
						    (session ? MODE_SESSION : 0) |
						    (multi ? MODE_BY_ADDRESS : 0) | stages[role],
					   .program_type = BPF_PROG_TYPE_KPROBE,
					   .attach_type = multi ? multi_type : 0,
					   .is_return_id = session ? backends->is_return_id : 0,
					   .traits = traits_of(backends),
					   .verbose = backends->verbose,
				   });

	pthread_mutex_lock(&backends->lock);
	*fd = loaded;
	pthread_mutex_unlock(&backends->lock);
	return loaded;
}

void backends_load(struct backends *backends, enum call_backend backend, enum probe_role role)
{
	shared_program(backends, backend, false, role);
	if (backend != BACKEND_MULTI || !backends->is_return_id)
		shared_program(backends, backend, true, role);
}

static bool kprobe_side_attach(struct backends *backends, const struct probe *probe, bool is_exit)
{
	struct perf_probe place = { NULL, probe->symbol->address, is_exit, probe_cookie(probe) };
	int link = perf_probe_link(
		&place, shared_program(backends, BACKEND_KPROBE, is_exit, role_of(probe)));

	if (link >= 0)
		attachment_add(backends, is_exit ? ATTACHED_LINK : ATTACHED_KPROBE_LINK, link,
			       role_of(probe));
	return link >= 0;
}

static void single_attach(struct backends *backends, enum call_backend backend, struct probe *probe)
{
	size_t before = backends->attachments.count;

	probe->backend = backend;
	if (backend == BACKEND_FENTRY && (!probe->signature.type_id || probe->signature.variadic)) {
		probe->failure =
			"fentry needs a function of its own name in BTF, with fixed arguments";
		return;
	}
	probe->live = true;
	for (int is_exit = 1; is_exit >= 0 && probe->live; is_exit--)
		probe->live = backend == BACKEND_FENTRY
				      ? fentry_side_attach(backends, probe, is_exit)
				      : kprobe_side_attach(backends, probe, is_exit);
	probe->failure = probe->live ? NULL : attach_failure(errno);
	if (!probe->live)
		backends_detach_since(backends, before);
}

struct calls_shared *backends_shared(struct backends *backends)
{
	if (backends->shared)
		return backends->shared;
	void *shared = mmap(NULL, sizeof(struct calls_shared), PROT_READ | PROT_WRITE, MAP_SHARED,
			    bpf_map__fd(loader_map(backends->loader, "calls_shared")), 0);

	return backends->shared = shared == MAP_FAILED ? NULL : shared;
}

static bool cookie_store(struct backends *backends, const struct probe *probe)
{
	if (!backends_shared(backends))
		return false;
	struct cookie_slot *slot =
		&backends->shared->slots[COOKIE_TABLE_HOME(probe->symbol->address)];

	for (int tries = 0; tries < COOKIE_TABLE_TRIES; tries++, slot++) {
		if (slot->address && slot->address != probe->symbol->address)
			continue;
		*slot = (struct cookie_slot){ probe->symbol->address, probe_cookie(probe) };
		return true;
	}
	return false;
}

/* By the system call, since libbpf refuses a type of link that it does not know. */
static bool multi_side_attach(struct backends *backends, const struct numbers *addresses,
			      bool is_exit, enum probe_role role)
{
	int program = shared_program(backends, BACKEND_MULTI, is_exit, role);
	union bpf_attr request;

	memset(&request, 0, sizeof(request));
	request.link_create.prog_fd = (u32)program;
	request.link_create.attach_type =
		backends->is_return_id ? ATTACH_KPROBE_SESSION : BPF_TRACE_KPROBE_MULTI;
	request.link_create.kprobe_multi.flags = is_exit ? BPF_F_KPROBE_MULTI_RETURN : 0;
	request.link_create.kprobe_multi.cnt = (u32)addresses->count;
	request.link_create.kprobe_multi.addrs = (uintptr_t)addresses->items;
	int link = program < 0 ? -1
			       : (int)syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof(request));

	if (link >= 0)
		attachment_add(backends, ATTACHED_MULTI_LINK, link, role);
	return link >= 0;
}

static void multi_attach(struct backends *backends, struct probe *const *probes, size_t count,
			 bool wide)
{
	AUTO_VEC struct numbers addresses = { 0 };
	size_t before = backends->attachments.count;
	enum probe_role role = wide ? ROLE_WIDE : ROLE_INNER;

	for (size_t i = 0; i < count; i++) {
		probes[i]->backend = BACKEND_MULTI;
		probes[i]->failure =
			cookie_store(backends, probes[i]) ? NULL : attach_failure(ENOMEM);
		if (!probes[i]->failure)
			vec_push(&addresses, probes[i]->symbol->address);
		if (probes[i]->flags & FUNCTION_ROOT)
			role = ROLE_ROOT;
	}
	if (!addresses.count)
		return;
	for (u64 first = addresses.items[0]; addresses.count < backends->multi_link_addresses;)
		vec_push(&addresses, first);
	bool live =
		(backends->is_return_id || multi_side_attach(backends, &addresses, true, role)) &&
		multi_side_attach(backends, &addresses, false, role);
	int cause = errno;

	if (!live)
		backends_detach_since(backends, before);
	/* One address that ftrace does not know fails them all, before anything is patched. */
	if (!live && count > 1 && (cause == EINVAL || cause == ENOENT) &&
	    shared_program(backends, BACKEND_MULTI, false, role) >= 0) {
		multi_attach(backends, probes, count / 2, wide);
		multi_attach(backends, probes + count / 2, count - count / 2, wide);
		return;
	}
	for (size_t i = 0; i < count; i++) {
		*(wide ? &probes[i]->is_wide : &probes[i]->live) = live && !probes[i]->failure;
		if (!live && (!wide || count == 1))
			probes[i]->failure = attach_failure(cause);
	}
}

bool backends_attach_wide(struct backends *backends, struct probe *const *probes, size_t count)
{
	size_t before = backends->attachments.count;

	/* The verifier would take many times as long later, with a probe on all that it calls. */
	backends_load(backends, BACKEND_MULTI, ROLE_INNER);
	multi_attach(backends, probes, count, true);
	return backends->attachments.count > before;
}

void backends_attach(struct backends *backends, enum call_backend backend,
		     struct probe *const *probes, size_t count)
{
	if (backend == BACKEND_UPROBE)
		uprobes_attach(backends, probes, count);
	else if (backend == BACKEND_MULTI && count)
		multi_attach(backends, probes, count, false);
	else
		for (size_t i = 0; i < count; i++)
			single_attach(backends, backend, probes[i]);
}

struct skipped backends_skipped(struct backends *backends)
{
	pthread_mutex_lock(&backends->lock);
	struct skipped skipped = backends->retired;

	vec_each(&backends->attachments, attachment)
		attachment_count(attachment, &skipped);
	for (unsigned backend = 0; backend < BACKEND_COUNT; backend++)
		for (enum probe_role role = 0; role < ROLE_COUNT; role++)
			*(role == ROLE_ROOT ? &skipped.nested_roots : &skipped.nested_others) +=
				program_misses(backends->programs[backend][role][0] ?: -1);
	pthread_mutex_unlock(&backends->lock);
	return skipped;
}

void backends_release(struct backends *backends)
{
	backends_detach_since(backends, 0);
	vec_release(&backends->attachments);
	for (unsigned backend = 0; backend < BACKEND_COUNT; backend++)
		for (enum probe_role role = 0; role < ROLE_COUNT; role++)
			for (int is_exit = 0; is_exit < 2; is_exit++)
				if (backends->programs[backend][role][is_exit] > 0)
					close(backends->programs[backend][role][is_exit]);
	if (backends->shared)
		munmap(backends->shared, sizeof(struct calls_shared));
}
