// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/calls/deny.h"

#include <fnmatch.h>
#include <string.h>

#include "base/compiler.h"

#define PATTERNS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const struct denial {
	const char *reason;
	const char *const *patterns;
} denials[] = {
	{ "deny-listed: every probe runs it",
	  PATTERNS("__rcu_read_lock", "__rcu_read_unlock", "rcu_read_lock*", "rcu_read_unlock*",
		   "rcu_is_watching", "migrate_enable", "migrate_disable", "preempt_count_*",
		   "preempt_schedule*", "lock_acquire", "lock_release", "trace_hardirqs_*",
		   "*_smp_processor_id", "*_preempt_check", "bpf_*", "__bpf_*", "trace_call_bpf",
		   "*kprobe*", "*kretprobe*", "*fprobe*", "*rethook*", "*ftrace*", "__traceiter_*",
		   "__probestub_*", "*_kernel_nofault*", "*_user_nofault", "nmi_uaccess_okay",
		   "ktime_get_mono_fast_ns", "read_tsc*", "*htab_*", "lookup_*elem_raw",
		   "*irq_work_queue*", "arch_irq_work_raise", "*_IPI_self", "*apic_wait_icr_idle",
		   "is_endbr", "function_graph_enter*", "*fgraph_*") },
	{ "deny-listed: the recorder runs it to take stacks",
	  PATTERNS("*unwind_*", "__orc_find", "orc_*", "*perf_callchain*", "*_callchain_entry",
		   "*get_stack_info*", "in_entry_stack", "in_task_stack", "*kernel_text_address",
		   "core_kernel_text", "is_bpf_text_address", "is_module_text_address",
		   "__is_insn_slot_addr", "search_*extable*", "search_exception_tables",
		   "stack_access_ok", "callchain_store", "callchain_finalize", "__module_address",
		   "__module_text_address", "in_gate_area_no_mm") },
	{ "deny-listed: a return probe on a spinlock can deadlock",
	  PATTERNS("_raw_spin_*", "_raw_read_*", "_raw_write_*", "*queued_spin_*", "kvm_wait",
		   "kvm_kick_cpu") },
	{ "deny-listed: it runs where RCU does not protect probes",
	  PATTERNS("do_idle", "cpu_startup_entry", "*cpu_idle_*", "default_idle*", "mwait_idle*",
		   "poll_idle", "cpuidle_*", "intel_idle*", "acpi_idle_*", "*safe_halt",
		   "*_play_dead", "ct_*", "rcu_idle_*", "rcu_eqs_*", "rcu_nmi_*", "*rcu_irq_e*",
		   "*text_poke*", "*int3*", "do_sync_core") },
	{ "deny-listed: it runs on the edge between two contexts",
	  PATTERNS("irq_enter*", "irq_exit*", "__irq_exit_rcu", "*irqentry_*", "tick_irq_enter",
		   "tick_nohz_irq_exit", "idle_cpu", "sched_core_idle_cpu", "irqtime_account_irq",
		   "__do_softirq", "handle_softirqs", "do_softirq*", "__local_bh_enable",
		   "__switch_to*", "switch_mm*", "enter_lazy_tlb", "schedule_tail",
		   "ret_from_fork*", "*nmi_handle*", "*exc_nmi", "*machine_check*") },
};

static bool matches(const char *const *patterns, const char *name)
{
	for (; *patterns; patterns++) {
		const char *pattern = *patterns;

		/* Tens of thousands of names may pass here, and most fail on a first letter or a
		 * word. */
		if (*pattern != '*'
			    ? *pattern != *name
			    : !memmem(name, strlen(name), pattern + 1, strcspn(pattern + 1, "*")))
			continue;
		if (!fnmatch(pattern, name, 0))
			return true;
	}
	return false;
}

const char *deny_reason(const char *name)
{
	/* These are empty security hooks, which BPF only lends its name to. */
	if (matches(PATTERNS("bpf_lsm_*"), name))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(denials); i++)
		if (matches(denials[i].patterns, name))
			return denials[i].reason;
	return NULL;
}

bool is_dead_end(const char *name)
{
	return matches(PATTERNS("schedule", "__schedule", "__cond_resched", "*printk*", "*panic*",
				"__stack_chk_fail", "dump_stack*", "__warn*",
				"refcount_warn_saturate", "__list_*_valid_or_report",
				"usercopy_abort", "__fortify_*", "*_ratelimit", "__ubsan_*",
				"kasan_*", "__kfence_*", "audit_log*", "do_trace_*",
				"out_of_memory", "warn_alloc", "do_exit", "make_task_dead",
				"__x86_indirect_*", "*_return_thunk"),
		       name);
}

bool is_entry_glue(const char *name)
{
	return matches(PATTERNS("entry_*", "asm_*", "do_syscall_*", "*_sys_call", "do_*syscall_32",
				"do_int80_*", "exc_*", "el0*", "el1*", "do_el0_*",
				"invoke_syscall*", "ret_from_*", "kthread", "*_thread",
				"*_thread_fn", "process_*_work*", "*exit_to_user_mode*",
				"syscall_*", "sysvec_*", "common_interrupt", "run_ksoftirqd"),
		       name);
}
