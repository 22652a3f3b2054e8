// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/scope/cgroups.h"

#include <glob.h>
#include <limits.h>
#include <mntent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/file.h"
#include "base/suggest.h"

/* The id of the v1 hierarchy at @mount, or of any for NULL. 0 if there is none. */
static u32 v1_hierarchy(const struct mntent *mount)
{
	/* Its lines are ID:CONTROLLERS:PATH, and a mount has its controllers as options. */
	AUTO_FREE char *text = file_read_string("/proc/self/cgroup");

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		u32 id = (u32)strtoul(strsep(&line, ":"), NULL, 10);

		if (id && line && (!mount || hasmntopt(mount, strsep(&line, ",:"))))
			return id;
	}
	return 0;
}

bool cgroups_have_v1(void)
{
	return v1_hierarchy(NULL);
}

static bool folder_is_in(const char *path, const struct mntent *mount, struct cgroup *found)
{
	struct stat root, status;

	if (stat(mount->mnt_dir, &root) || stat(path, &status) || status.st_dev != root.st_dev ||
	    !S_ISDIR(status.st_mode))
		return false;
	*found = (struct cgroup){ status.st_ino,
				  strcmp(mount->mnt_type, "cgroup") ? 0 : v1_hierarchy(mount) };
	return true;
}

/* Adds the mounts that it tried to @tried. */
static bool mounts_search(const char *type, const char *name, struct cgroup *found, unsigned *tried)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	bool done = false;

	for (const struct mntent *mount; mounts && !done && (mount = getmntent(mounts));) {
		if (strcmp(mount->mnt_type, type) != 0)
			continue;

		AUTO_FREE char *path = xasprintf("%s/%s", mount->mnt_dir, name);

		++*tried;
		done = folder_is_in(path, mount, found) || folder_is_in(name, mount, found);
	}
	if (mounts)
		endmntent(mounts);
	return done;
}

bool cgroup_find(const char *name, struct cgroup *found, struct error *err)
{
	unsigned tried = 0;

	if (mounts_search("cgroup2", name, found, &tried) ||
	    mounts_search("cgroup", name, found, &tried))
		return true;
	if (!tried)
		return fail(err, ERR_FAILED,
			    "-G needs mounted cgroups: mount -t cgroup2 none /sys/fs/cgroup");
	return fail(err, ERR_USAGE,
		    "-G: there is no cgroup '%s'; /proc/PID/cgroup gives a process's", name);
}

char *cgroup_mount(const char *controller)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char *folder = NULL, room[2 * PATH_MAX];

	for (struct mntent mount;
	     mounts && !folder && getmntent_r(mounts, &mount, room, sizeof(room));)
		if (!strcmp(mount.mnt_type, controller ? "cgroup" : "cgroup2") &&
		    (!controller || hasmntopt(&mount, controller)))
			folder = xstrdup(mount.mnt_dir);
	if (mounts)
		endmntent(mounts);
	return folder;
}

/* Units lie in slices, and a user's or a container's inside other units. The outermost come first.
 */
static void units_list(const char *root, glob_t *folders)
{
	const unsigned max_levels = 8;
	AUTO_BUFFER struct buffer pattern = { 0 };

	buffer_add_string(&pattern, root);
	for (unsigned level = 0; level < max_levels; level++) {
		buffer_add_string(&pattern, "/*.*");
		if (glob(buffer_string(&pattern), GLOB_ONLYDIR | (level ? GLOB_APPEND : 0), NULL,
			 folders))
			break;
	}
}

bool cgroup_of_unit(const char *name, struct cgroup *found, struct error *err)
{
	AUTO_FREE char *root = cgroup_mount("name=systemd") ?: cgroup_mount(NULL);
	AUTO_FREE char *service = xasprintf("%s.service", name);
	AUTO(globfree) glob_t folders = { 0 };
	struct suggestions near = { .wanted = strchr(name, '.') ? name : service };
	const char *instance = NULL; /* as postgresql@15-main.service is of postgresql */

	if (root)
		units_list(root, &folders);
	for (size_t i = 0; i < folders.gl_pathc; i++) {
		const char *unit = strrchr(folders.gl_pathv[i], '/') + 1;

		if (!strcmp(unit, name) || !strcmp(unit, service))
			return cgroup_find(folders.gl_pathv[i], found, err);
		suggest_consider(&near, unit);
		if (!strncmp(unit, name, strlen(name)) && unit[strlen(name)] == '@')
			instance = unit;
	}
	if (instance)
		return fail(err, ERR_USAGE,
			    "--unit: %s has no processes of its own; did you mean %s?", name,
			    instance);
	error_set(err, ERR_USAGE, "--unit: no unit '%s' is running", name);
	if (!suggest_append(&near, err))
		error_append(err, "; `systemctl` lists them");
	return false;
}
