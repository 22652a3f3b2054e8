// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/query/temporary.h"

#include <fcntl.h>

#include "base/alloc.h"

int temporary_file_create(char **path, struct error *err)
{
	const char *folder = getenv("TMPDIR");

	/* What is kept here can be as large as a capture, and /tmp is often in memory. */
	if (!folder || !*folder)
		folder = access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";

	*path = xasprintf("%s/kanalyze-XXXXXX", folder);

	int fd = mkostemp(*path, O_CLOEXEC);

	if (fd >= 0)
		return fd;
	error_set_errno(err, "cannot make a temporary file in %s", folder);
	error_append(err, "; set TMPDIR to a folder with room");
	return -1;
}

int temporary_file_open(struct error *err)
{
	AUTO_FREE char *path = NULL;
	int fd = temporary_file_create(&path, err);

	if (fd >= 0)
		unlink(path);
	return fd;
}
