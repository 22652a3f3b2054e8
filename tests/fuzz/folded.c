// SPDX-License-Identifier: GPL-2.0-or-later
/* The reader of folded stacks, and the graph of what it read. */
#include "analyze/render/flame/svg.h"
#include "analyze/reports/flame/folded_file.h"
#include "tests/fuzz/fuzz.h"

static void complain(void *context UNUSED, u64 line, const char *problem)
{
	require(line && *problem);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size_bytes)
{
	AUTO_CLOSE int fd = memory_file(data, size_bytes);
	AUTO_BUFFER struct buffer svg = { 0 };
	struct flame_tree tree = { 0 };
	struct folded_file file = { &tree, size_bytes % 2, complain, .scale = 1 };
	struct error err;

	folded_file_is_text(data, size_bytes);
	require(folded_file_read(&file, fd, &err) || *err.text);
	if (tree.root.weight > 0)
		flame_draw(&tree, &(struct flame_look){ .title = "", .counted = "samples" }, &svg);
	flame_tree_release(&tree);
	return 0;
}
