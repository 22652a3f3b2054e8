// SPDX-License-Identifier: GPL-2.0-or-later
/* perf.data and blktrace's files. What is in libtracecmd and libtraceevent is left out. */
#include "analyze/import/import.h"

#include <traceevent/event-parse.h>

#include "tests/fuzz/fuzz.h"

enum tep_errno tep_parse_event(struct tep_handle *tep UNUSED, const char *buf UNUSED,
			       unsigned long size UNUSED, const char *sys UNUSED)
{
	return TEP_ERRNO__PARSE_EVENT_FAILED;
}

int tep_parse_printk_formats(struct tep_handle *tep UNUSED, const char *buf UNUSED)
{
	return 0;
}

static bool discard(void *context UNUSED, const void *data UNUSED, size_t size_bytes UNUSED,
		    bool opens_segment UNUSED, struct error *err UNUSED)
{
	return true;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size_bytes)
{
	AUTO_CLOSE int fd = memory_file(data, size_bytes);
	struct import import = { .kallsyms_path = "/dev/null" };
	struct error err = { 0 };

	vec_push(&import.files,
		 (struct import_file){ "sda.blktrace.0", fd, cursor_over(data, size_bytes) });
	require(trace_dat_format.recognizes(import.files.items->bytes) ||
		import_run(&import, (struct writer_sink){ discard }, &err) || *err.text);
	vec_release(&import.files);
	import_release(&import);
	return 0;
}
