// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/priority.h"

#include <unistd.h>

#include "record/procfs.h"

void priority_raise_all(void)
{
	AUTO_VEC struct numbers tids = { 0 };

	procfs_list((u32)getpid(), &tids);
	vec_each(&tids, tid)
		priority_raise((u32)*tid);
}
