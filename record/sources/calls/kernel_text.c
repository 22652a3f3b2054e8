// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/calls/kernel_text.h"

#include <elf.h>
#include <fcntl.h>

#define FUNCTION_MAX_BYTES 65536

struct text_range {
	u64 address, size_bytes, offset;
};

void kernel_text_init(struct kernel_text *text)
{
	Elf64_Ehdr file;
	Elf64_Phdr segment;

	*text = (struct kernel_text){ .fd = open("/proc/kcore", O_RDONLY | O_CLOEXEC) };
	if (text->fd < 0 || pread(text->fd, &file, sizeof(file), 0) != sizeof(file))
		return;
	for (u64 i = 0; i < file.e_phnum; i++)
		if (pread(text->fd, &segment, sizeof(segment),
			  (off_t)(file.e_phoff + i * sizeof(segment))) == sizeof(segment) &&
		    segment.p_type == PT_LOAD)
			vec_push(&text->ranges,
				 (struct text_range){ segment.p_vaddr, segment.p_filesz,
						      segment.p_offset });
}

void kernel_text_release(struct kernel_text *text)
{
	guard_close(&text->fd);
	vec_release(&text->ranges);
}

size_t kernel_text_read(const struct kernel_text *text, u64 address, void *into, size_t size_bytes)
{
	vec_each(&text->ranges, range) {
		u64 within = address - range->address;

		if (within >= range->size_bytes)
			continue;
		ssize_t got = pread(text->fd, into, MIN(size_bytes, range->size_bytes - within),
				    (off_t)(range->offset + within));

		return (size_t)MAX(got, 0);
	}
	return 0;
}

#ifdef __aarch64__
#define INSTRUCTION_STEP 4
#define CALL_BYTES 4
#define IS_CALL(code) ((code)[3] & 0x80)

static bool is_probe_site(const u8 *code)
{
	static const u8 save_link_register[] = { 0xe9, 0x03, 0x1e, 0xaa };

	return !memcmp(code, save_link_register, sizeof(save_link_register));
}

static u64 branch_target(const u8 *code, size_t size_bytes, u64 address)
{
	u32 instruction = 0;

	memcpy(&instruction, code, MIN(size_bytes, sizeof(instruction)));
	/* B and BL */
	return (instruction & 0x7c000000) == 0x14000000
		       ? address + (u64)((s32)(instruction << 6) >> 4)
		       : 0;
}
#else
/* Without a decoder, any byte may start a branch. A false one rarely lands on a function's start.
 */
#define INSTRUCTION_STEP 1
#define CALL_BYTES 5
#define IS_CALL(code) (*(code) == 0xe8)

static bool is_probe_site(const u8 *code)
{
	static const u8 five_byte_nop[] = { 0x0f, 0x1f, 0x44, 0x00, 0x00 };

	/* A probe that is already there is a call or, from Linux 6.19, a jump to a trampoline. */
	return !memcmp(code, five_byte_nop, sizeof(five_byte_nop)) || *code == 0xe8 ||
	       *code == 0xe9;
}

static u64 branch_target(const u8 *code, size_t size_bytes, u64 address)
{
	size_t opcode_bytes = *code == 0xe8 || *code == 0xe9;
	s32 distance;

	if (size_bytes > 1 && code[0] == 0x0f && (code[1] & 0xf0) == 0x80)
		opcode_bytes = 2;
	if (!opcode_bytes || size_bytes < opcode_bytes + sizeof(distance))
		return 0;
	memcpy(&distance, code + opcode_bytes, sizeof(distance));
	return address + opcode_bytes + sizeof(distance) + (u64)distance;
}
#endif

bool kernel_text_has_probe_site(const struct kernel_text *text, u64 address)
{
	u8 code[12];

	/* On both architectures, a landing pad of four bytes may come first. */
	return kernel_text_read(text, address, code, sizeof(code)) == sizeof(code) &&
	       (is_probe_site(code) || is_probe_site(code + 4));
}

void kernel_text_targets(const struct kernel_text *text, u64 start, u64 end, u32 branches,
			 struct numbers *targets)
{
	size_t size_bytes = end > start ? MIN(end - start, FUNCTION_MAX_BYTES) : 0;
	AUTO_FREE u8 *code = xmalloc(size_bytes);

	size_bytes = kernel_text_read(text, start, code, size_bytes);
	for (size_t at = 0; at < size_bytes; at += INSTRUCTION_STEP) {
		u64 target = branch_target(code + at, size_bytes - at, start + at);

		if (target && (target < start || target >= end) &&
		    branches & (IS_CALL(code + at) ? BRANCH_CALL : BRANCH_JUMP))
			vec_push(targets, target);
	}
}

u64 kernel_text_called(const struct kernel_text *text, u64 address)
{
	u8 code[CALL_BYTES];

	address -= sizeof(code);
	return kernel_text_read(text, address, code, sizeof(code)) == sizeof(code) && IS_CALL(code)
		       ? branch_target(code, sizeof(code), address)
		       : 0;
}
