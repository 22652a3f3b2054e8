// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/errno_names.h"

#include <string.h>

#include "base/compiler.h"

#define FIRST_INTERNAL 512

/* These never reach user space, so libc lacks them, but probes and tracepoints see them. */
static const char *const internal_names[] = {
	"ERESTARTSYS",
	"ERESTARTNOINTR",
	"ERESTARTNOHAND",
	"ENOIOCTLCMD",
	"ERESTART_RESTARTBLOCK",
	"EPROBE_DEFER",
	"EOPENSTALE",
	"ENOPARAM",
	NULL,
	"EBADHANDLE",
	"ENOTSYNC",
	"EBADCOOKIE",
	"ENOTSUPP",
	"ETOOSMALL",
	"ESERVERFAULT",
	"EBADTYPE",
	"EJUKEBOX",
	"EIOCBQUEUED",
	"ERECALLCONFLICT",
	"ENOGRACE",
};

const char *errno_name(int64_t number)
{
	if (number <= 0 || number >= FIRST_INTERNAL + (int64_t)ARRAY_SIZE(internal_names))
		return NULL;
	if (number >= FIRST_INTERNAL)
		return internal_names[number - FIRST_INTERNAL];
	return strerrorname_np((int)number);
}
