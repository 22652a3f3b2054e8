// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/block/limits.h"

#include <fts.h>

#include "base/file.h"
#include "record/load/perf_probe.h"
#include "record/load/verifier.h"
#include "record/scope/cgroups.h"

#define LIMIT_FUNCTION "__blk_throtl_bio"

static bool controls_io(const char *folder)
{
	AUTO_FREE char *controllers = file_read_string("%s/cgroup.subtree_control", folder);

	return controllers && strstr(controllers, "io");
}

bool io_limits_exist(void)
{
	AUTO_FREE char *mount = cgroup_mount(NULL);
	FTS *walk = mount && controls_io(mount)
			    ? fts_open((char *[]){ mount, NULL },
				       FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL)
			    : NULL;
	bool exists = false;

	for (FTSENT *entry; walk && !exists && (entry = fts_read(walk));) {
		if (entry->fts_info != FTS_D)
			continue;

		AUTO_FREE char *limits = file_read_string("%s/io.max", entry->fts_path);

		exists = limits && *limits;
		if (!controls_io(entry->fts_path))
			fts_set(walk, entry, FTS_SKIP);
	}
	if (walk)
		fts_close(walk);
	return exists;
}

void limit_probe_attach(struct limit_probe *probe, struct recording *recording)
{
	if (!TAKE_LEAVING(probe->was_tried, true))
		probe->link = perf_probe_link(
			&(struct perf_probe){ .function = LIMIT_FUNCTION },
			verifier_run_late(recording->loader.verifier,
					  loader_program(&recording->loader, "krec_block_limit")));
}
