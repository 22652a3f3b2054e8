// SPDX-License-Identifier: GPL-2.0-or-later
/* The test program stands in for vmlinux: it has a _text, from which kernel frames count. */
#include <fcntl.h>

#include "replay/stacks/symbolizer.h"
#include "tests/harness/unit.h"

__asm__(".pushsection .text\n.globl _text\n_text: nop\n.popsection");
extern const char text_start[] __asm__("_text");

__attribute__((noinline)) static uintptr_t call_site(void)
{
	return (uintptr_t)__builtin_return_address(0) - 1;
}

static volatile uintptr_t site;
static int site_line;

__attribute__((always_inline)) static inline void inlined_part(void)
{
	site = call_site(), site_line = __LINE__;
}

TEST(a_kernel_frame_counts_from_text)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	AUTO_CLOSE int fd = open(self, O_RDONLY);
	AUTO(elf_file_release) struct elf_file file;
	AUTO(names_release) struct names names = { 0 };
	const char *paths[] = { self };
	struct source_place places[INLINE_MAX_DEPTH];
	struct error err;

	inlined_part();
	ck_assert(elf_file_init(&file, fd));

	AUTO_NAME struct text *id = text_from(&names, file.build_id);
	AUTO_NAME struct object *kernel = object_intern(&names, OBJECT_KERNEL, NULL, id);
	AUTO_NAME struct frame *frame =
		frame_intern(&names, kernel, site - (uintptr_t)text_start, NULL);
	struct symbolizer *symbolizer =
		symbolizer_new(&(struct symbolizer_options){ { paths, 1 }, .lines = true }, &err);
	size_t count = symbolizer_places(symbolizer, frame, places);

	ck_assert_uint_ge(count, 2);
	ck_assert_str_eq(places[0].function, "inlined_part");
	ck_assert_contains(places[0].file, "analyze_symbolizer.c");
	ck_assert_int_eq(places[0].line, site_line);
	ck_assert_contains(places[count - 1].function, "a_kernel_frame_counts_from_text");
	symbolizer_free(symbolizer);
}
