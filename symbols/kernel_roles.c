// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/kernel_roles.h"

#include <string.h>

#include "base/compiler.h"

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* A name that ends with * is a prefix, and one that starts with it may be any part. */
static const struct {
	enum kernel_role role;
	const char *const *names;
} table[] = {
	{ KERNEL_SCHEDULER,
	  NAMES("schedule", "__schedule*", "io_schedule*", "preempt_schedule*", "schedule_timeout*",
		"schedule_hrtime*", "schedule_preempt*", "schedule_rtlock*", "schedule_idle*",
		"context_switch*", "finish_task_switch*", "__switch_to*", "*cond_resched") },
	{ KERNEL_TRACING,
	  NAMES("bpf_trace_run*", "__bpf_trace_*", "__traceiter_*", "__bpf_prog_enter*",
		"__bpf_prog_exit*", "__bpf_tramp_e*", "trace_call_bpf", "*rethook_trampoline",
		"*kretprobe_trampoline", "ftrace_call*", "ftrace_regs_call*", "ftrace_graph_call*",
		"return_to_handler", "ftrace_stub*", "perf_trace_sys_e*",
		"perf_trace_run_bpf_submit") },
	{ KERNEL_PROGRAM, NAMES("bpf_prog_*") },
	{ KERNEL_ENTRY, NAMES("asm_*", "el1h_*") },
	{ KERNEL_INTERRUPT, NAMES("asm_sysvec_*", "asm_common_interrupt*", "asm_exc_nmi*",
				  "el1h_64_irq*", "el0t_64_irq*") },
	{ KERNEL_SOFTIRQ, NAMES("__do_softirq", "handle_softirqs") },
};

static bool name_is(const char *name, const char *pattern)
{
	if (*pattern == '*')
		return strstr(name, pattern + 1);
	for (; *pattern && *pattern == *name; pattern++)
		name++;
	return *pattern == '*' || *pattern == *name;
}

bool kernel_function_is(const char *name, unsigned roles)
{
	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		for (const char *const *at = table[i].names; table[i].role & roles && *at; at++)
			if (name_is(name, *at))
				return true;
	return false;
}
