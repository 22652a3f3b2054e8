// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The source `memory`. Nothing here runs unless memory is short or a page must be read, so it is
 * on by default. The exception is the start of each fault, which is seen only on request.
 */
#include "bpf/lib/memory.h"
#include "bpf/lib/open_file.h"
#include "bpf/sources/block_kernel.h"

#define MAGIC_TMPFS 0x01021994
#define VMA_HAS_USERFAULT 0x200 /* VM_UFFD_MISSING */
#define SIGNAL_KILL 9
#define SIGNAL_FROM_KERNEL 1 /* SEND_SIG_PRIV */

/* Which argument of balance_dirty_pages is the pause. */
const volatile bool memory_pause_is_seventh;
const volatile bool memory_is_named;

struct vm_area_struct {
	struct file *vm_file;
	unsigned long vm_flags;
} CORE;

struct backing_dev_info {
	struct device___numbered *owner;
} CORE;

struct device___numbered {
	u32 devt;
} CORE;

struct bdi_writeback___memory {
	struct backing_dev_info *bdi;
} CORE;

struct mm_struct___per_cpu {
	struct percpu_counter {
		s64 count;
	} rss_stat[4];
} CORE;

/* Until "mm: convert mm's rss stats into percpu_counter" (6.2). */
struct mm_struct___atomic {
	struct mm_rss_stat {
		atomic_long_t count[4];
	} rss_stat;
} CORE;

/* The perf event's context, as its program sees it. */
struct fault_context {
	struct pt_regs registers;
	u64 period, address;
};

struct fault_place {
	u64 file;
	u64 cause;
};

static long fault_place_note(struct task_struct *task __attribute__((unused)),
			     struct vm_area_struct *area, struct fault_place *place)
{
	struct file *file = BPF_CORE_READ(area, vm_file);
	struct inode___named *inode = (void *)BPF_CORE_READ(file, f_inode);

	place->file = (u64)file;
	if (!(BPF_CORE_READ(area, vm_flags) & VMA_HAS_USERFAULT))
		place->cause = !file || BPF_CORE_READ(inode, i_sb, s_magic) == MAGIC_TMPFS
				       ? FAULT_SWAP
				       : FAULT_FILE;
	return 0;
}

SEC("perf_event")
int krec_memory_fault(void *ctx)
{
	struct task_state *state = task_current_as_known();
	const u64 address = ((volatile struct fault_context *)ctx)->address;
	struct fault_place place = { 0 };
	struct record record;

	if (!task_in_scope_not_us(state) || !task_keeps(state, KIND_fault))
		return 0;

	const u64 start_ns = state->memory.fault_mark == fault_mark(1) ? state->memory.fault_ns : 0;
	const u32 key = task_key_as_known(state);

	bpf_find_vma(bpf_get_current_task_btf(), address, fault_place_note, &place, 0);

	struct event_fault *event =
		RECORD_OPEN(&record, memory, fault, key, STACK_COPY_ROOM_BYTES + PATH_ROOM_BYTES);

	if (!event)
		return 0;
	event->elapsed_ns = start_ns ? event->head.time_ns - start_ns : 0;
	event->from_wait = !memory_sees_fault_starts;
	event->cause = place.cause;
	event->address = address;
	event->path = record_add_file(&record, (void *)place.file);
	event->stack = memory_is_named ? record_add_waker_stack(&record, ctx, state, true, true)
				       : record_add_stack(&record, ctx, state, 0);
	record_close(&record);
	return 0;
}

static __always_inline int fault_start_note(void)
{
	struct task_state *state = task_current_as_known();

	if (state && state->visible) {
		state->memory.fault_ns = bpf_ktime_get_ns();
		state->memory.fault_mark = fault_mark(0);
	}
	return 0;
}

SEC("?tp_btf/page_fault_user")
int krec_memory_user_fault(void)
{
	return fault_start_note();
}

/* Others are those of probes that read what is not there, which may come inside a true fault. */
SEC("?tp_btf/page_fault_kernel")
int krec_memory_kernel_fault(void)
{
	return bpf_get_current_task_btf()->pagefault_disabled ? 0 : fault_start_note();
}

static __always_inline int work_begin_note(void *ctx, enum reclaim_cause cause)
{
	struct task_state *state = task_current_as_known();

	/* kcompactd holds nobody up. */
	if (state && (cause != RECLAIM_COMPACTION || !(state->flags & TASK_KERNEL)))
		stall_begin(ctx, state, cause, STALL_WORKING);
	return 0;
}

static __always_inline int work_end_note(u64 pages, enum stall_phase next)
{
	struct task_state *state = task_current_as_known();

	if (!state || state->memory.stall != STALL_WORKING)
		return 0;
	stall_end(state, pages, false);
	state->memory.stall = next;
	return 0;
}

SEC("tp_btf/mm_vmscan_direct_reclaim_begin")
int krec_memory_direct(u64 *ctx)
{
	return work_begin_note(ctx, RECLAIM_DIRECT);
}

SEC("tp_btf/mm_vmscan_direct_reclaim_end")
int krec_memory_direct_end(u64 *ctx)
{
	return work_end_note(ctx[0], STALL_NONE);
}

SEC("?tp_btf/mm_vmscan_memcg_reclaim_begin")
int krec_memory_cgroup(u64 *ctx)
{
	return work_begin_note(ctx, RECLAIM_CGROUP);
}

SEC("?tp_btf/mm_vmscan_memcg_reclaim_end")
int krec_memory_cgroup_end(u64 *ctx)
{
	const u64 pages = ctx[0];

	return work_end_note(pages, pages ? STALL_NONE : STALL_FRUITLESS);
}

SEC("?tp_btf/mm_compaction_begin")
int krec_memory_compact(u64 *ctx)
{
	return work_begin_note(ctx, RECLAIM_COMPACTION);
}

SEC("?tp_btf/mm_compaction_end")
int krec_memory_compact_end(void)
{
	return work_end_note(0, STALL_NONE);
}

/* The file that the current system call writes to, if that is its first argument; or NULL. */
static __always_inline struct file *file_being_written(void)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const struct pt_regs *registers = user_registers(task);
	const u64 fd = syscall_argument(registers, syscall_is_32_bit(task, registers), 0);

	if (syscall_number(registers) < 0 || fd > ~0U)
		return NULL;

	struct file___io *file = file_of_descriptor((void *)task, (u32)fd);
	const u32 type = INODE_TYPE(BPF_CORE_READ(file, f_inode, i_mode));

	return BPF_CORE_READ(file, f_flags) & FILE_ACCESS_MODES &&
			       (type == INODE_REGULAR || type == INODE_BLOCK_DEVICE)
		       ? (void *)file
		       : NULL;
}

SEC("tp_btf/balance_dirty_pages")
int krec_memory_dirty(u64 *ctx)
{
	const volatile u64 *arguments = ctx;
	struct bdi_writeback___memory *writeback = (void *)arguments[0];
	struct task_state *state = task_current_as_known();
	struct record record;
	s64 pause = (s64)arguments[6];

	if (!memory_pause_is_seventh)
		pause = (s64)arguments[10];
	if (pause <= 0 || !state)
		return 0;

	const u64 file = (u64)file_being_written();
	struct event_reclaim_begin *event =
		stall_open(&record, ctx, state, RECLAIM_DIRTY, STALL_PAUSING);

	if (!event)
		return 0;
	event->device = BPF_CORE_READ(writeback, bdi, owner, devt);
	event->path = record_add_file(&record, (void *)file);
	record_close(&record);
	return 0;
}

/* mark_victim names only an id before 6.9, and also marks tasks that were about to exit anyway. */
SEC("tp_btf/signal_generate")
int krec_memory_signal(u64 *ctx)
{
	const u64 target = address_of((void *)ctx[2]);

	if ((int)ctx[0] != SIGNAL_KILL || address_of((void *)ctx[1]) != SIGNAL_FROM_KERNEL)
		return 0;

	struct task_state *state = task_current_as_known();

	if (state)
		state->memory.victim = target;
	return 0;
}

static __always_inline u64 resident_bytes(u64 task)
{
	void *mm = BPF_CORE_READ((struct task_struct *)task, mm);
	struct mm_struct___per_cpu *newer = mm;
	struct mm_struct___atomic *older = mm;
	s64 pages;

	/* Pages of files, anonymous ones, and shared ones; the third counts what is swapped out. */
	if (bpf_core_field_exists(older->rss_stat.count))
		pages = BPF_CORE_READ(older, rss_stat.count[0].counter) +
			BPF_CORE_READ(older, rss_stat.count[1].counter) +
			BPF_CORE_READ(older, rss_stat.count[3].counter);
	else
		pages = BPF_CORE_READ(newer, rss_stat[0].count) +
			BPF_CORE_READ(newer, rss_stat[1].count) +
			BPF_CORE_READ(newer, rss_stat[3].count);
	return pages > 0 ? (u64)pages << settings.page_shift : 0;
}

SEC("tp_btf/mark_victim")
int krec_memory_victim(u64 *ctx)
{
	struct task_state *state = task_current_as_known();
	struct task_state *victim =
		state && state->memory.victim ? task_find(state->memory.victim) : NULL;
	struct record record;

	if (!victim)
		return 0;
	state->memory.victim = 0;
	if (!task_keeps(victim, KIND_oom))
		return 0;

	const u32 key = task_key_as_known(victim);
	const u64 bytes = resident_bytes(victim->task);
	struct event_oom_kill *event =
		RECORD_OPEN(&record, memory, oom_kill, key, COMM_BYTES + STACK_ROOM_BYTES);

	if (!event)
		return 0;
	event->bytes = bytes;
	event->sender_pid = state->pid;
	bpf_get_current_comm(record_end(&record), COMM_BYTES);
	event->sender = record_added(&record, WIRE_STRING, COMM_BYTES);
	event->stack = record_add_kernel_stack(&record, ctx, 0);
	record_close(&record);
	return 0;
}
