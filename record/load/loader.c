// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/load/loader.h"

#include <assert.h>
#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "record/load/bpf_image.h"
#include "record/load/classic.h"
#include "record/load/core_types.h"
#include "record/load/preempt_count.h"
#include "record/load/preemption.h"

static int print_warnings(enum libbpf_print_level level, const char *format, va_list arguments)
{
	return level == LIBBPF_DEBUG ? 0 : vfprintf(stderr, format, arguments);
}

static bool permission_check(struct error *err)
{
	const struct bpf_insn program[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	AUTO_CLOSE int fd = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "GPL", program,
					  ARRAY_SIZE(program), NULL);
	int cause = errno;
	AUTO_FREE char *lockdown = file_read_string("/sys/kernel/security/lockdown");

	if (fd >= 0 && lockdown && strstr(lockdown, "[confidentiality]"))
		return fail(
			err, ERR_UNSUPPORTED,
			"the kernel is locked down for confidentiality, which forbids tracing; boot "
			"with lockdown=integrity");
	if (fd >= 0)
		return true;
	if (cause == ENOSYS || cause == EINVAL)
		return fail(
			err, ERR_UNSUPPORTED,
			"this kernel cannot trace with BPF; it needs CONFIG_BPF_SYSCALL and CONFIG_BPF_EVENTS");
	if (geteuid())
		return fail(
			err, ERR_FAILED,
			"no permission to record; run krec with sudo, or give it CAP_BPF and CAP_PERFMON");
	return fail(err, ERR_FAILED,
		    "no permission to load BPF programs, even as root (%s); a container needs "
		    "--privileged, or CAP_BPF and CAP_PERFMON",
		    strerror(cause));
}

/* sysfs gives a page to each read, but since 6.16 this file can be mapped. */
static struct btf *kernel_types_read(void)
{
	AUTO_CLOSE int fd = open("/sys/kernel/btf/vmlinux", O_RDONLY | O_CLOEXEC);
	size_t size_bytes = (size_t)lseek(fd, 0, SEEK_END);
	void *data = mmap(NULL, size_bytes, PROT_READ, MAP_PRIVATE, fd, 0);

	if (data == MAP_FAILED)
		return btf__load_vmlinux_btf();
	struct btf *types = btf__new(data, (u32)size_bytes);

	munmap(data, size_bytes);
	return types;
}

bool loader_init(struct loader *loader, bool verbose, struct error *err)
{
	size_t size_bytes;
	const void *image = bpf_image(&size_bytes);

	libbpf_set_print(verbose ? print_warnings : NULL);
	if (!permission_check(err))
		return false;
	loader->kernel_types = kernel_types_read();
	if (!loader->kernel_types)
		return fail(
			err, ERR_UNSUPPORTED,
			"this kernel does not describe its types in /sys/kernel/btf/vmlinux; mount "
			"sysfs, or use a kernel built with CONFIG_DEBUG_INFO_BTF");
	loader->verifier = verifier_new(loader->kernel_types, verbose);
	loader->preempts = kernel_preempts();
	loader->image = xmemdup(image, size_bytes);
	loader->knows_context = preempt_count_locate(loader->kernel_types, loader->image,
						     size_bytes, &loader->context);
	return true;
}

static void object_close(struct loader *loader)
{
	vec_each(&loader->links, link)
		close(*link);
	vec_release(&loader->links);
	vec_release(&loader->optional);
	bpf_object__close(TAKE(loader->object));
	if (loader->core_types)
		fclose(TAKE(loader->core_types));
}

void loader_release(struct loader *loader)
{
	object_close(loader);
	verifier_free(TAKE(loader->verifier));
	btf__free(TAKE(loader->kernel_types));
	free(TAKE(loader->image));
}

static bool has_word(const char *name, const char *word)
{
	return !strncmp(name, word, strlen(word)) && name[strlen(word)] == '_';
}

bool program_in_group(const struct bpf_program *program, const char *group)
{
	return has_word(bpf_program__name(program) + strlen("krec_"), group);
}

/* With @trimmed, libbpf gets only the types that it needs, which it takes only by a path. */
static bool object_open(struct loader *loader, bool trimmed)
{
	object_close(loader);

	int fd = trimmed ? memfd_create("krec-types", MFD_CLOEXEC) : -1;
	AUTO_FREE char *path = trimmed ? xasprintf("/proc/self/fd/%d", fd) : NULL;
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "krec", .btf_custom_path = path);
	size_t size_bytes;

	loader->core_types = fd < 0 ? NULL : fdopen(fd, "w");
	verifier_reset(loader->verifier);
	bpf_image(&size_bytes);
	loader->object = bpf_object__open_mem(loader->image, size_bytes, &options);
	return loader->object &&
	       (!trimmed ||
		(!access(path, R_OK) &&
		 core_types_write(loader->kernel_types, bpf_object__btf(loader->object), fd)));
}

bool loader_open(struct loader *loader, u32 sources, struct error *err)
{
	struct bpf_program *program;
	struct bpf_map *map;

	/* There may be no /proc, or a limit on the size of files. */
	if (!object_open(loader, true) && !object_open(loader, false))
		return fail_errno(err, "libbpf cannot open the built-in programs");
	bpf_object__for_each_program(program, loader->object) {
		if (!bpf_program__autoload(program))
			vec_push(&loader->optional, program);
		bpf_program__set_autoload(program, false);
	}
	bpf_object__for_each_map(map, loader->object)
		for (unsigned source = 0; source < SOURCE_COUNT; source++)
			if (!(sources >> source & 1) &&
			    has_word(bpf_map__name(map), source_name(source)))
				bpf_map__set_autocreate(map, false);
	loader_set(loader, "context_settings", &loader->context, sizeof(loader->context));
	return true;
}

bool loader_has_tracepoint(const struct loader *loader, const char *name)
{
	AUTO_FREE char *type = xasprintf("btf_trace_%s", name);

	return btf__find_by_name_kind(loader->kernel_types, type, BTF_KIND_TYPEDEF) > 0;
}

/* Its type is a pointer to a function, which takes a context first. */
unsigned loader_tracepoint_arguments(const struct loader *loader, const char *name)
{
	AUTO_FREE char *type = xasprintf("btf_trace_%s", name);
	const struct btf *types = loader->kernel_types;
	const int id = btf__find_by_name_kind(types, type, BTF_KIND_TYPEDEF);

	if (id <= 0)
		return 0;

	const struct btf_type *pointer =
		btf__type_by_id(types, btf__type_by_id(types, (u32)id)->type);

	return btf_vlen(btf__type_by_id(types, pointer->type)) - 1U;
}

bool loader_has_sleepable_uprobes(const struct loader *loader)
{
	return btf__find_by_name_kind(loader->kernel_types, "bpf_prog_array_free_sleepable",
				      BTF_KIND_FUNC) > 0;
}

/* What follows @prefix in the name of the program's section, or NULL. */
static const char *section_after(const struct bpf_program *program, const char *prefix)
{
	const char *section = bpf_program__section_name(program);

	return strncmp(section, prefix, strlen(prefix)) ? NULL : section + strlen(prefix);
}

static const char *tracepoint_of(const struct bpf_program *program)
{
	return section_after(program, RAW_TRACEPOINT_SECTION);
}

static const char *classic_tracepoint_of(const struct bpf_program *program)
{
	return section_after(program, CLASSIC_TRACEPOINT_SECTION);
}

static bool is_optional(const struct loader *loader, const struct bpf_program *program)
{
	vec_each(&loader->optional, known)
		if (*known == program)
			return true;
	return false;
}

bool loader_enable_group(struct loader *loader, const char *group, struct error *err)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, loader->object) {
		if (!program_in_group(program, group))
			continue;
		const char *tracepoint = tracepoint_of(program);
		bool optional = is_optional(loader, program);

		if (classic_tracepoint_of(program))
			bpf_program__set_autoload(program, loader->preempts);
		else if (tracepoint ? loader_has_tracepoint(loader, tracepoint) : !optional)
			bpf_program__set_autoload(program, true);
		else if (!optional)
			return fail(err, ERR_UNSUPPORTED, "this kernel lacks the tracepoint %s",
				    tracepoint);
	}
	return true;
}

void loader_set(struct loader *loader, const char *variable, const void *value, size_t size_bytes)
{
	const struct btf *types = bpf_object__btf(loader->object);
	const struct btf_type *section = btf__type_by_id(
		types, (u32)btf__find_by_name_kind(types, ".rodata", BTF_KIND_DATASEC));
	const struct btf_var_secinfo *place = btf_var_secinfos(section);
	struct bpf_map *map = loader_map(loader, ".rodata");
	size_t section_bytes;
	const void *before = bpf_map__initial_value(map, &section_bytes);
	AUTO_FREE char *data = xmemdup(before, section_bytes);

	for (unsigned i = 0; i < btf_vlen(section); i++, place++) {
		if (!strcmp(btf__name_by_offset(types,
						btf__type_by_id(types, place->type)->name_off),
			    variable)) {
			assert(place->size == size_bytes);
			memcpy(data + place->offset, value, size_bytes);
			bpf_map__set_initial_value(map, data, section_bytes);
			return;
		}
	}
	assert(!"the programs have no such variable");
}

bool loader_load(struct loader *loader, struct error *err)
{
	struct utsname system;
	int result = bpf_object__load(loader->object) ?: verifier_run(loader->verifier);

	if (!result)
		return true;
	if (result == -ENOMEM)
		return fail(err, ERR_FAILED,
			    "the kernel has no memory for the programs; try a smaller --buffer");
	uname(&system);
	return fail(err, ERR_UNSUPPORTED,
		    "kernel %s refused the BPF programs (%s); --verbose shows its reason",
		    system.release, strerror(-result));
}

/* The kernel runs a tracepoint's programs in the order in which they were attached. */
static int round_of(const struct bpf_program *program)
{
	const char *ending = strrchr(bpf_program__name(program), '_');

	return !strcmp(ending, "_first") ? 0 : !strcmp(ending, "_last") ? 2 : 1;
}

bool loader_offers_classic(const struct loader *loader)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, loader->object) {
		if (!bpf_program__autoload(program) || !classic_tracepoint_of(program))
			continue;
		AUTO_CLOSE int event = classic_event_open(classic_tracepoint_of(program));

		return event >= 0;
	}
	return false;
}

static bool has_stand_in(const struct loader *loader, const char *tracepoint)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, loader->object) {
		const char *classic = classic_tracepoint_of(program);

		if (classic && !strcmp(strchr(classic, '/') + 1, tracepoint))
			return true;
	}
	return false;
}

static bool is_to_attach(const struct loader *loader, const struct bpf_program *program,
			 bool classic)
{
	if (!bpf_program__autoload(program) || program_in_group(program, "checks"))
		return false;
	if (!tracepoint_of(program))
		return classic && classic_tracepoint_of(program);
	return !classic || !has_stand_in(loader, tracepoint_of(program));
}

static int classic_attach(const char *tracepoint, int program)
{
	AUTO_CLOSE int event = classic_event_open(tracepoint);

	return event < 0 ? -1 : bpf_link_create(program, event, BPF_PERF_EVENT, NULL);
}

static bool program_attach(struct loader *loader, const struct bpf_program *program,
			   struct error *err)
{
	const char *classic = classic_tracepoint_of(program);
	int fd = verifier_fd(loader->verifier, program);
	int link = classic ? classic_attach(classic, fd) : bpf_raw_tracepoint_open(NULL, fd);

	if (link < 0)
		return fail_errno(err, "cannot attach to %s", bpf_program__section_name(program));
	vec_push(&loader->links, link);
	return true;
}

bool loader_attach_tracepoints(struct loader *loader, bool classic, struct error *err)
{
	struct bpf_program *program;

	for (int round = 0; round <= 2; round++)
		bpf_object__for_each_program(program, loader->object)
			if (round_of(program) == round && is_to_attach(loader, program, classic) &&
			    !program_attach(loader, program, err))
				return false;
	return true;
}

bool loader_iterate(struct loader *loader, const char *program, struct error *err)
{
	AUTO_CLOSE int link = bpf_link_create(loader_fd(loader, program), 0, BPF_TRACE_ITER, NULL);
	AUTO_CLOSE int fd = link < 0 ? -1 : bpf_iter_create(link);
	AUTO_BUFFER struct buffer ignored = { 0 };

	/* An iterator that prints nothing pauses with EAGAIN after each million items. */
	while (fd < 0 || !fd_read_all(fd, &ignored))
		if (fd < 0 || errno != EAGAIN)
			return fail_errno(err, "cannot list what is already running");
	return true;
}

struct bpf_program *loader_program(const struct loader *loader, const char *name)
{
	struct bpf_program *program = bpf_object__find_program_by_name(loader->object, name);

	assert(program);
	return program;
}

int loader_fd(const struct loader *loader, const char *program)
{
	return verifier_fd(loader->verifier, loader_program(loader, program));
}

struct bpf_map *loader_map(const struct loader *loader, const char *name)
{
	struct bpf_map *map = bpf_object__find_map_by_name(loader->object, name);

	assert(map);
	return map;
}

u64 program_misses(int fd)
{
	struct bpf_prog_info info = { 0 };
	u32 size_bytes = sizeof(info);

	return fd < 0 || bpf_obj_get_info_by_fd(fd, &info, &size_bytes) ? 0 : info.recursion_misses;
}
