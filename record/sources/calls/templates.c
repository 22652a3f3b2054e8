// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/calls/templates.h"

#include <bpf/bpf.h>
#include <errno.h>

#define LOG_BYTES (16U << 20)

static void placeholders_fill(struct bpf_insn *code, size_t count, const struct template_use *use)
{
	const u64 values[] = { use->value, COOKIE_RESULT_MASK(use->value),
			       COOKIE_RESULT_SIGN(use->value) };

	for (struct bpf_insn *at = code; at < code + count; at++) {
		u64 index = at->code == (BPF_LD | BPF_DW) && !at->src_reg
				    ? ((u64)(u32)at[1].imm << 32 | (u32)at->imm) - PLACEHOLDER_VALUE
				    : UINT64_MAX;

		if (index < ARRAY_SIZE(values)) {
			at[0].imm = (s32)values[index];
			at[1].imm = (s32)(values[index] >> 32);
		} else if (at->code == (BPF_JMP | BPF_CALL) && !at->src_reg &&
			   at->imm == PLACEHOLDER_IS_RETURN && use->is_return_id) {
			at->src_reg = BPF_PSEUDO_KFUNC_CALL;
			at->imm = (s32)use->is_return_id;
		}
	}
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
