// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The kernel's types for block devices and files. Those that others may need are flavours.
 *
 * Since 6.3 the verifier searches all of BTF for each direct load of a pointer from a tracepoint's
 * argument, on each path. So programs load `bi_bdev` and `q` once and pass them on, and read the
 * other pointers with BPF_CORE_READ().
 */
#pragma once

#include "bpf/lib/kernel.h"

#define REQ_OP_MASK 0xff
#define DISK_NAME_BYTES 32

/* libbpf supplies the values of all these. */
enum req_op {
	REQ_OP_READ,
	REQ_OP_WRITE,
	REQ_OP_FLUSH,
	REQ_OP_DISCARD,
	REQ_OP_SECURE_ERASE,
	REQ_OP_ZONE_APPEND,
	REQ_OP_WRITE_ZEROES,
	REQ_OP_DRV_IN,
	REQ_OP_DRV_OUT,
};

enum req_flag_bits {
	__REQ_SYNC,
	__REQ_META,
	__REQ_FUA,
	__REQ_PREFLUSH,
	__REQ_RAHEAD,
	__REQ_BACKGROUND,
	__REQ_POLLED,
	__REQ_SWAP,
};

enum pageflags {
	PG_locked,
	PG_writeback,
};

#define REQ_OP(name) bpf_core_enum_value(enum req_op, REQ_OP_##name)
#define REQ_FLAG(flags, name) ((flags) >> bpf_core_enum_value(enum req_flag_bits, __REQ_##name) & 1)
#define PAGE_FLAG(flags, name) ((flags) >> bpf_core_enum_value(enum pageflags, PG_##name) & 1)

struct list_head___io {
	void *next, *prev;
} CORE;

struct hlist_head___io {
	void *first;
} CORE;

struct hlist_node___io {
	void *next;
} CORE;

struct queue_limits {
	unsigned int logical_block_size, physical_block_size, alignment_offset, io_min, io_opt;
} CORE;

struct request_queue {
	const void *mq_ops;
	struct gendisk *disk;
	struct queue_limits limits;
} CORE;

struct gendisk {
	char disk_name[DISK_NAME_BYTES];
	struct block_device *part0;
	struct request_queue *queue;
	u64 diskseq;
} CORE;

struct block_device {
	u64 bd_start_sect, bd_nr_sectors;
	u32 bd_dev;
	void *bd_holder;
	struct gendisk *bd_disk;
} CORE;

struct kobject___io {
	const char *name;
} CORE;

struct device___io {
	struct kobject___io kobj;
} CORE;

struct block_device___named {
	struct device___io bd_device;
} CORE;

struct bvec_iter {
	u64 bi_sector;
	unsigned int bi_size, bi_idx;
} CORE;

struct bio_vec {
	void *bv_page;
} CORE;

struct bio {
	struct bio *bi_next;
	struct block_device *bi_bdev;
	u32 bi_opf;
	u8 bi_status;
	struct bvec_iter bi_iter;
	void *bi_private;
	unsigned short bi_vcnt, bi_max_vecs;
	struct bio_vec *bi_io_vec;
	unsigned short bi_flags;
	struct blkcg_gq *bi_blkg;
} CORE;

struct blkcg_gq {
	struct blkcg {
		struct cgroup_subsys_state css;
	} * blkcg;
} CORE;

struct bdi_writeback___io {
	struct cgroup_subsys_state *memcg_css;
} CORE;

struct folio___io {
	unsigned long index;
} CORE;

struct blk_flush_queue {
	unsigned int flush_running_idx : 1;
	struct list_head___io flush_queue[2];
} CORE;

struct blk_mq_hw_ctx {
	struct blk_flush_queue *fq;
} CORE;

struct request {
	struct request_queue *q;
	struct blk_mq_hw_ctx *mq_hctx;
	u32 cmd_flags;
	unsigned int __data_len;
	u64 __sector;
	struct bio *bio, *biotail;
	struct list_head___io queuelist;
	u64 start_time_ns;
	void *end_io_data;
} CORE;

struct task_struct___block {
	void *stack;
} CORE;

/* Until "blk-flush: reuse rq queuelist in flush state machine" (6.6). */
struct request___flush_list {
	struct {
		struct list_head___io list;
	} flush;
} CORE;

struct file_system_type___io {
	const char *name;
} CORE;

struct super_block___io {
	u32 s_dev;
	struct file_system_type___io *s_type;
	struct dentry *s_root;
	struct block_device *s_bdev;
	struct list_head___io s_mounts;
} CORE;

struct mount___io {
	struct list_head___io mnt_instance;
} CORE;

/* Since 6.18 a filesystem's mounts form a chain, with the newest first. */
struct super_block___chained {
	struct mount *s_mounts;
} CORE;

struct mount___chained {
	struct mount *mnt_next_for_sb;
} CORE;

struct inode___io {
	unsigned short i_mode;
	struct super_block___io *i_sb;
	unsigned long i_ino;
	s64 i_size;
	struct hlist_head___io i_dentry;
	struct bdi_writeback___io *i_wb;
} CORE;

struct bdev_inode___io {
	struct block_device bdev;
	struct inode___io vfs_inode;
} CORE;

struct dentry___named_union {
	union {
		struct hlist_node___io d_alias;
	} d_u;
} CORE;

/* Since 7.1 the union has no name. */
struct dentry___io {
	struct hlist_node___io d_alias;
} CORE;

struct address_space___io {
	struct inode___io *host;
} CORE;

struct page___io {
	struct address_space___io *mapping;
} CORE;

struct file___io {
	struct inode___io *f_inode;
	struct address_space___io *f_mapping;
	unsigned int f_flags;
	s64 f_pos;
} CORE;

struct kiocb___io {
	struct file___io *ki_filp;
	s64 ki_pos;
} CORE;

#define INODE_TYPE(mode) ((mode)&0170000)
#define INODE_BLOCK_DEVICE 0060000
#define INODE_REGULAR 0100000
#define FILE_ACCESS_MODES 3 /* none of them is O_RDONLY */
