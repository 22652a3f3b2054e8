// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Downloads debug files from the servers in DEBUGINFOD_URLS. The library is loaded only here, so
 * nothing else needs it or can reach the network.
 */
#pragma once

#include "base/error.h"

struct debuginfod;

/* Fails if there is no library or no server. */
struct debuginfod *debuginfod_new(struct error *err);
void debuginfod_free(struct debuginfod *client);

/*
 * The path of the downloaded debug file, for the caller to free. Otherwise NULL, with errno ENOENT
 * if the servers do not have it.
 */
char *debuginfod_fetch(struct debuginfod *client, const char *build_id);
