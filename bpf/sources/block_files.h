// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the file whose data a bio carries. No field says so: it follows from the bio's pages, or
 * from what direct I/O keeps behind `bi_private`. Metadata and journals have no file.
 */
#pragma once

#include "bpf/lib/path.h"
#include "bpf/sources/block_kernel.h"

#define MOUNTS_MAX_TRIED 16
#define PAGE_MAPPING_TAGS 3

struct bio_file {
	u64 inode, dentry, mount; /* addresses, or 0 */
	u64 mapping; /* of a page of the page cache */
	u64 offset; /* in the file, roughly */
	bool writeback, has_dirtier;
};

static __always_inline void *bio_first_page(const struct bio *bio)
{
	struct bio_vec *vector =
		(void *)BPF_CORE_READ(bio, bi_io_vec) +
		(u64)BPF_CORE_READ(bio, bi_iter.bi_idx) * bpf_core_type_size(struct bio_vec);

	return BPF_CORE_READ(bio, bi_iter.bi_size) ? BPF_CORE_READ(vector, bv_page) : NULL;
}

/*
 * The second word of a tail page is odd. It was the address of its head, and in 7.x, where it has
 * been renamed, it can be a mask that gives that address.
 */
static __always_inline void *page_head(void *page)
{
	u64 link = kernel_word(page + sizeof(u64));

	if (!(link & 1))
		return page;
	return (void *)(link >> 32 == 0xffffffff ? (u64)page & link : link - 1);
}

/*
 * Taking @private for a struct iomap_dio, whose first member is the kiocb. Whatever else it is,
 * it will not lead to a file that agrees with its own mapping.
 */
static __always_inline struct file *direct_file(void *private)
{
	struct file___io *file = BPF_CORE_READ((struct kiocb___io *)kernel_word(private), ki_filp);
	struct inode___io *inode = BPF_CORE_READ(file, f_inode);

	if (INODE_TYPE(BPF_CORE_READ(inode, i_mode)) != INODE_REGULAR ||
	    BPF_CORE_READ(file, f_mapping, host) != inode)
		return NULL;
	return (struct file *)file;
}

/* A filesystem's mounts, from the newest. A node lies `within` its mount, and `link` leads on. */
struct mount_chain {
	u64 node, end, within, link;
};

static __always_inline struct mount_chain mount_chain_of(struct super_block___io *sb)
{
	if (bpf_core_field_exists(((struct mount___chained *)0)->mnt_next_for_sb))
		return (struct mount_chain){
			.node = (u64)BPF_CORE_READ((struct super_block___chained *)sb, s_mounts),
			.link = bpf_core_field_offset(struct mount___chained, mnt_next_for_sb),
		};

	void *head = (void *)sb + bpf_core_field_offset(struct super_block___io, s_mounts);

	return (struct mount_chain){
		.node = (u64)BPF_CORE_READ((struct list_head___io *)head, prev),
		.end = (u64)head,
		.within = bpf_core_field_offset(struct mount___io, mnt_instance),
		.link = bpf_core_field_offset(struct list_head___io, prev),
	};
}

/* An inode has no mount. The oldest mount of its whole filesystem is the best name for it. */
GLOBAL_FUNCTION int inode_locate(struct bio_file *file)
{
	if (!file)
		return 0;
	struct inode___io *inode = (void *)file->inode;
	struct super_block___io *sb = BPF_CORE_READ(inode, i_sb);
	struct dentry *root = BPF_CORE_READ(sb, s_root);
	u64 alias = (u64)BPF_CORE_READ(inode, i_dentry.first);

	if (!alias)
		return 0;
	if (bpf_core_field_exists(((struct dentry___io *)0)->d_alias))
		file->dentry = alias - bpf_core_field_offset(struct dentry___io, d_alias);
	else
		file->dentry = alias - bpf_core_field_offset(struct dentry___named_union, d_u);
	struct mount_chain chain = mount_chain_of(sb);

	for (int tries = 0; tries < MOUNTS_MAX_TRIED && chain.node && chain.node != chain.end;
	     tries++) {
		struct mount *mount = (void *)(chain.node - chain.within);

		chain.node = kernel_word((void *)(chain.node + chain.link));
		if (!file->mount || BPF_CORE_READ(mount, mnt.mnt_root) == root)
			file->mount = (u64)mount + bpf_core_field_offset(struct mount, mnt);
	}
	return 0;
}

/* A buffer of direct I/O can be a page of some other file, but that page is then not busy. */
static __always_inline void page_file(void *page, bool writing, struct bio_file *file)
{
	u64 flags = kernel_word(page);
	struct address_space___io *mapping = BPF_CORE_READ((struct page___io *)page, mapping);

	if (!mapping || (u64)mapping & PAGE_MAPPING_TAGS ||
	    !(writing ? PAGE_FLAG(flags, writeback) : PAGE_FLAG(flags, locked)))
		return;
	struct inode___io *inode = BPF_CORE_READ(mapping, host);

	file->writeback = writing;
	file->mapping = (u64)mapping;
	file->offset = BPF_CORE_READ((struct folio___io *)page, index) << settings.page_shift;
	if (INODE_TYPE(BPF_CORE_READ(inode, i_mode)) == INODE_REGULAR)
		file->inode = (u64)inode;
}

/* The front of a bio that was split points to the rest, and shares its pages. */
static __always_inline struct bio *bio_unsplit(struct bio *bio)
{
	struct bio *parent = BPF_CORE_READ(bio, bi_private);

	return BPF_CORE_READ(parent, bi_io_vec) == BPF_CORE_READ(bio, bi_io_vec) ? parent : bio;
}

/* Fills in @file, which is zeroed. An inode that it leaves unnamed needs inode_locate(). */
GLOBAL_FUNCTION int bio_file_find(struct bio_file *file, u64 bio_address, u64 page, int writing)
{
	struct bio *bio = (void *)bio_address;

	if (!file || !page)
		return 0;

	bio = bio_unsplit(bio);
	struct file *direct = direct_file(BPF_CORE_READ(bio, bi_private));

	if (!direct) {
		page_file(page_head((void *)page), writing, file);
		return 0;
	}
	void *vfsmount = BPF_CORE_READ(direct, f_path.mnt);
	struct kiocb___io *kiocb = (void *)kernel_word(BPF_CORE_READ(bio, bi_private));
	struct mount *mount = vfsmount - bpf_core_field_offset(struct mount, mnt);

	file->inode = (u64)BPF_CORE_READ(direct, f_inode);
	file->offset = BPF_CORE_READ(kiocb, ki_pos);
	/* overlayfs reaches its layers through mounts that are attached nowhere. */
	if (BPF_CORE_READ(mount, mnt_parent) == mount)
		return 0;
	file->dentry = (u64)BPF_CORE_READ(direct, f_path.dentry);
	file->mount = (u64)vfsmount;
	return 0;
}
