// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/debuginfod.h"

#include <dlfcn.h>
#include <errno.h>

#include "symbols/debug_files.h"

#define LIBRARY "libdebuginfod.so.1"

struct debuginfod {
	void *session;
	void (*end)(void *session);
	int (*find)(void *session, const unsigned char *build_id, int length, char **path);
};

struct debuginfod *debuginfod_new(struct error *err)
{
	const char *servers = getenv("DEBUGINFOD_URLS");

	if (!servers || !servers[strspn(servers, " ")]) {
		error_set(
			err, ERR_USAGE,
			"--debuginfod needs a server; set DEBUGINFOD_URLS to your distribution's");
		return NULL;
	}

	/* It stays loaded: libcurl, beneath it, cannot be unloaded cleanly. */
	void *library = dlopen(LIBRARY, RTLD_NOW);
	void *(*begin)(void) = library ? dlsym(library, "debuginfod_begin") : NULL;
	struct debuginfod client = { begin ? begin() : NULL };

	if (!client.session) {
		error_set(err, ERR_FAILED,
			  "--debuginfod cannot load " LIBRARY
			  "; install the package libdebuginfod1");
		return NULL;
	}
	client.end = dlsym(library, "debuginfod_end");
	client.find = dlsym(library, "debuginfod_find_debuginfo");
	return xmemdup(&client, sizeof(client));
}

void debuginfod_free(struct debuginfod *client)
{
	if (client)
		client->end(client->session);
	free(client);
}

char *debuginfod_fetch(struct debuginfod *client, const char *build_id)
{
	char *path = NULL;

	/* A length of 0 says that the id is in hexadecimal. */
	int fd = build_id_is_valid(build_id)
			 ? client->find(client->session, (const unsigned char *)build_id, 0, &path)
			 : -ENOENT;

	if (fd < 0) {
		errno = -fd;
		return NULL;
	}
	close(fd);
	return path;
}
