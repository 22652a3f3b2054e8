// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/calls/templates.h"

#include <bpf/bpf.h>
#include <errno.h>

#define LOG_BYTES (16U << 20)

static void placeholders_fill(struct bpf_insn *code, size_t count, const struct template_use *use)
{
	const u64 values[] = { use->value, COOKIE_RESULT_MASK(use->value),
			       COOKIE_RESULT_SIGN(use->value), use->traits->word_type_id,
			       use->traits->return_offset_bytes };

	for (struct bpf_insn *at = code; at < code + count; at++) {
		u64 index = at->code == (BPF_LD | BPF_DW) && !at->src_reg
				    ? ((u64)(u32)at[1].imm << 32 | (u32)at->imm) - PLACEHOLDER_VALUE
				    : UINT64_MAX;

		if (index < ARRAY_SIZE(values)) {
			at[0].imm = (s32)values[index];
			at[1].imm = (s32)(values[index] >> 32);
		} else if (at->code == (BPF_JMP | BPF_CALL) && !at->src_reg) {
			u32 kfunc = at->imm == PLACEHOLDER_IS_RETURN ? use->is_return_id
				    : at->imm == PLACEHOLDER_CAST    ? use->traits->cast_id
								     : 0;

			at->src_reg = kfunc ? BPF_PSEUDO_KFUNC_CALL : 0;
			at->imm = (s32)kfunc ?: at->imm;
		}
	}
}

static bool has_enumerator(const struct btf *types, const char *name)
{
	for (u32 id = 1, count = btf__type_cnt(types); id < count; id++) {
		const struct btf_type *type = btf__type_by_id(types, id);

		for (u32 i = 0; btf_is_enum(type) && !type->name_off && i < btf_vlen(type); i++)
			if (!strcmp(btf__name_by_offset(types, btf_enum(type)[i].name_off), name))
				return true;
	}
	return false;
}

/*
 * Above fentry's arguments lie the result, a frame pointer, and the return addresses into the
 * function and into its caller. A trampoline that is jumped to, from Linux 6.19, lacks the first.
 * The address only tells paths apart: who called is known from a walk of the stack.
 */
struct template_traits template_traits_find(const struct btf *kernel_types)
{
	int cast = btf__find_by_name_kind(kernel_types, "bpf_rdonly_cast", BTF_KIND_FUNC);
	int word =
		cast > 0 ? btf__find_by_name_kind(kernel_types, "timespec64", BTF_KIND_STRUCT) : 0;
	struct template_traits traits = { .return_offset_bytes = 3 * sizeof(u64) };

	if (word > 0) {
		traits.cast_id = (u32)cast;
		traits.word_type_id = (u32)word;
	}
	if (has_enumerator(kernel_types, "FTRACE_OPS_FL_JMP"))
		traits.return_offset_bytes -= sizeof(u64);
	return traits;
}

int template_load(const struct loader *loader, const struct template_use *use)
{
	const struct bpf_program *template = loader_program(loader, use->template);
	size_t count = bpf_program__insn_cnt(template);
	AUTO_FREE struct bpf_insn *code =
		xmemdup(bpf_program__insns(template), count * sizeof(*code));
	AUTO_FREE char *log = use->verbose ? xcalloc(1, LOG_BYTES) : NULL;
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = use->attach_type,
		    .attach_btf_id = use->target_id,
		    .attach_btf_obj_fd = (u32)use->target_module_fd, .log_buf = log,
		    .log_size = log ? LOG_BYTES : 0);

	placeholders_fill(code, count, use);
	int fd = bpf_prog_load(use->program_type, use->name, "GPL", code, count, &options);

	if (fd >= 0)
		return fd;
	if (log)
		fputs(log, stderr);
	errno = -fd;
	return -1;
}
