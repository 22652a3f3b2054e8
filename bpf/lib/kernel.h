// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The few kernel types that the programs read. libbpf relocates each access to the running
 * kernel's layout, so only names matter. A source declares what it alone needs in its own file,
 * as a flavour (`struct task_struct___block`) where the type is here too.
 */
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "bpf/wire/wire.h"

/*
 * Since 6.3 the verifier searches all of BTF, several times, whenever it meets a direct load of a
 * pointer member from a trusted pointer. That dominates start-up, so make such a load before any
 * branch, or use BPF_CORE_READ().
 */
#define CORE __attribute__((preserve_access_index))

/* Verified once for each program, not at each call. Pointer arguments may be NULL. */
#define GLOBAL_FUNCTION __noinline

const volatile struct settings settings;

#define SOURCE_ON(name) (settings.sources & SOURCE_BIT(name))

/* A kernel pointer as a number, which the verifier lets us hash and pass around. */
static __always_inline u64 address_of(const void *pointer)
{
	u64 number = (u64)pointer;

	asm volatile("%0 = -%0; %0 = -%0" : "+r"(number));
	return number;
}

/* Zero where it cannot be read. */
static __always_inline u64 kernel_word(const void *address)
{
	u64 word;

	bpf_probe_read_kernel(&word, sizeof(word), address);
	return word;
}

static __always_inline u64 user_word(u64 address)
{
	u64 word;

	bpf_probe_read_user(&word, sizeof(word), (void *)address);
	return word;
}

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Keeps the compiler from moving a bounds check away from the value that it is about. */
#define OPAQUE(variable) asm volatile("" : "+r"(variable))

/* A constant that the recorder replaces before the program is loaded. */
#define PLACEHOLDER(name) \
	({ \
		u64 placeholder_; \
		asm volatile("%0 = %1 ll" : "=r"(placeholder_) : "i"(PLACEHOLDER_##name)); \
		placeholder_; \
	})

#define TASK_INTERRUPTIBLE 0x1
#define TASK_UNINTERRUPTIBLE 0x2
#define TASK_STOPPED 0x4
#define TASK_TRACED 0x8
#define TASK_PARKED 0x40
#define TASK_DEAD 0x80
#define TASK_KILLABLE 0x102
#define TASK_WAKING 0x200
#define TASK_NOLOAD 0x400
#define TASK_NEW 0x800

#define PF_KTHREAD 0x00200000
#define COMM_BYTES 16

#ifdef __TARGET_ARCH_arm64
struct pt_regs {
	u64 regs[31], sp, pc, pstate;
};
#define REGS_IP(registers) ((registers)->pc)
#define REGS_RESULT(registers) ((registers)->regs[0])
#define REGS_FIRST_ARGUMENT(registers) ((registers)->regs[0])
#else
struct pt_regs {
	u64 r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di, orig_ax;
	u64 ip, cs, flags, sp, ss;
};
#define REGS_IP(registers) ((registers)->ip)
#define REGS_RESULT(registers) ((registers)->ax)
#define REGS_FIRST_ARGUMENT(registers) ((registers)->di)
#endif

typedef struct {
	int counter;
} CORE atomic_t;

typedef struct {
	s64 counter;
} CORE atomic_long_t;

struct qstr {
	const unsigned char *name;
} CORE;

struct dentry {
	struct dentry *d_parent;
	struct qstr d_name;
	struct inode *d_inode;
} CORE;

struct vfsmount {
	struct dentry *mnt_root;
} CORE;

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
} CORE;

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
} CORE;

struct file {
	struct path f_path;
	struct inode *f_inode;
} CORE;

struct rw_semaphore {
	atomic_long_t count;
} CORE;

struct rw_semaphore___rt {
	struct rwbase_rt {
		atomic_t readers;
		struct rt_mutex_base {
			void *owner;
		} rtmutex;
	} rwbase;
} CORE;

struct mm_struct {
	struct rw_semaphore mmap_lock;
	unsigned long arg_start, arg_end, env_end;
	struct file *exe_file;
} CORE;

struct kernfs_node {
	struct kernfs_node *parent;
	const char *name;
	u64 id;
} CORE;

/* Since "kernfs: Use RCU to access kernfs_node::parent" (6.15). */
struct kernfs_node___rcu {
	struct kernfs_node *__parent;
} CORE;

struct list_head {
	struct list_head *next;
} CORE;

struct cgroup_root {
	int hierarchy_id;
} CORE;

struct cgroup {
	struct kernfs_node *kn;
	struct cgroup_root *root;
	int level;
} CORE;

struct cgroup_subsys_state {
	struct cgroup *cgroup;
} CORE;

struct cgrp_cset_link {
	struct cgroup *cgrp;
	struct list_head cgrp_link;
} CORE;

struct css_set {
	struct cgroup *dfl_cgrp;
	struct list_head cgrp_links;
} CORE;

struct ns_common {
	unsigned int inum;
} CORE;

struct pid_namespace {
	struct ns_common ns;
} CORE;

struct upid {
	int nr;
	struct pid_namespace *ns;
} CORE;

struct pid {
	unsigned int level;
	struct upid numbers[1];
} CORE;

typedef struct {
	unsigned long sig[1];
} CORE sigset_t;

struct sigpending {
	sigset_t signal;
} CORE;

struct signal_struct {
	atomic_t live;
	struct sigpending shared_pending;
	int group_exit_code;
	unsigned int flags;
} CORE;

struct thread_info {
	u64 preempt_count;
	u32 cpu;
} CORE;

struct rq {
	int cpu;
} CORE;

struct cfs_rq {
	struct rq *rq;
} CORE;

struct sched_entity {
	u64 sum_exec_runtime;
	struct cfs_rq *cfs_rq;
} CORE;

struct task_struct {
	struct thread_info thread_info;
	unsigned int __state, flags;
	int on_cpu, on_rq, pagefault_disabled;
	struct sched_entity se;
	struct mm_struct *mm;
	int exit_state, exit_code;
	unsigned int in_iowait : 1;
	int pid, tgid;
	struct task_struct *real_parent, *group_leader;
	struct pid *thread_pid;
	u64 start_time, self_exec_id;
	unsigned long nvcsw, nivcsw, min_flt, maj_flt;
	unsigned short migration_disabled;
	char comm[COMM_BYTES];
	struct signal_struct *signal;
	sigset_t blocked;
	struct sigpending pending;
	struct css_set *cgroups;
} CORE;

struct bpf_iter__task {
	struct task_struct *task;
} CORE;
