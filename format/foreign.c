// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/foreign.h"

#include <string.h>

#define MAGIC(offset, bytes) offset, bytes, sizeof(bytes) - 1
#define TEXT_MODE(how) \
	"it is a capture that was copied as text, which " how "; that cannot be undone, so copy " \
	"the original again in binary mode (scp, rsync, or ssh without -t)"

static const struct signature {
	size_t offset;
	const char *bytes;
	size_t size_bytes;
	const char *verdict;
} signatures[] = {
	{ MAGIC(0, "\x89KREC\n\x1a"), TEXT_MODE("dropped its carriage returns") },
	{ MAGIC(0, "\x89KREC\r\r\n"), TEXT_MODE("added carriage returns") },
	{ MAGIC(0, "\x89KREC\n\n"), TEXT_MODE("changed its line ends") },
	{ MAGIC(0, "\xef\xbf\xbdKREC"), TEXT_MODE("re-encoded it as UTF-8") },
	{ MAGIC(0, "\xc2\x89KREC"), TEXT_MODE("re-encoded it as UTF-8") },
	{ MAGIC(4, "K\0R\0E\0C\0"), TEXT_MODE("re-encoded it as UTF-16, as PowerShell's > does") },
	{ MAGIC(0, "iUtSRUMNCh"), "it is a capture in base64; decode it with base64 -d" },
	{ MAGIC(0, "\x1f\x8b"),
	  "it is compressed with gzip; unpack it with gunzip, or pipe zcat into `kanalyze COMMAND -`" },
	{ MAGIC(0, "\xfd"
		   "7zXZ\0"),
	  "it is compressed with xz; unpack it with unxz" },
	{ MAGIC(0, "\x28\xb5\x2f\xfd"), "it is compressed with zstd; unpack it with unzstd" },
	{ MAGIC(0, "BZh"), "it is compressed with bzip2; unpack it with bunzip2" },
	{ MAGIC(0, "PK\3\4"), "it is a zip archive; take the capture out with unzip" },
	{ MAGIC(257, "ustar"), "it is a tar archive; take the capture out with tar -xf" },
	{ MAGIC(0, "PERFILE2"),
	  "it is a perf.data file, not a capture; convert it with `kanalyze import`" },
	{ MAGIC(0, "\x17\x08\x44tracing"),
	  "it is a trace.dat file, not a capture; convert it with `kanalyze import`" },
	{ MAGIC(0, "\177ELF"),
	  "it is a program or a core file, not a capture; record one with `krec -c -- PROGRAM`" },
};

bool foreign_check(const u8 *start, size_t size_bytes, struct error *err)
{
	if (!size_bytes)
		return fail(err, ERR_FAILED,
			    "it is empty; krec failed before it wrote anything, or the copy did");
	for (const struct signature *known = signatures;
	     known < signatures + ARRAY_SIZE(signatures); known++)
		if (size_bytes >= known->offset + known->size_bytes &&
		    !memcmp(start + known->offset, known->bytes, known->size_bytes))
			return fail(err, ERR_FAILED, "%s", known->verdict);
	return true;
}
