// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/load/bpf_image.h"

#ifndef BPF_OBJECT_PATH
#define BPF_OBJECT_PATH "build/obj/bpf/krec.bpf.o"
#endif

__asm__(".pushsection .rodata\n"
	".balign 8\n"
	"bpf_image_start:\n"
	".incbin \"" BPF_OBJECT_PATH "\"\n"
	"bpf_image_end:\n"
	".popsection\n");

extern const char bpf_image_start[] __attribute__((visibility("hidden")));
extern const char bpf_image_end[] __attribute__((visibility("hidden")));

const void *bpf_image(size_t *size_bytes)
{
	*size_bytes = (size_t)(bpf_image_end - bpf_image_start);
	return bpf_image_start;
}
