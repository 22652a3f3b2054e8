// SPDX-License-Identifier: GPL-2.0-or-later
/* frames < CAPTURE > FILE.zst: the chunks' payloads without their headers, which zstd can read. */
#include "base/file.h"
#include "format/scanner.h"

const int out_of_memory_status = 1;

int main(void)
{
	struct scanned chunk = { .found = true };
	struct scanner scanner;
	struct error err;
	bool ok = scan_init(&scanner, STDIN_FILENO, NULL, false, &err);

	while (ok && (ok = scan_next(&scanner, &chunk, &err)) && chunk.found)
		ok = fd_write_all(STDOUT_FILENO, chunk.stored, chunk.header.stored_bytes) ||
		     fail_errno(&err, "cannot write");
	scan_release(&scanner);
	if (!ok)
		fprintf(stderr, "frames: %s\n", err.text);
	return !ok;
}
