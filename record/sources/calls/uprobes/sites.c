// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/calls/uprobes/sites.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "record/sources/calls/uprobes/exits.h"

static bool is_same_file(int fd, const char *path)
{
	struct stat open, named;

	return !fstat(fd, &open) && !stat(path, &named) && open.st_dev == named.st_dev &&
	       open.st_ino == named.st_ino;
}

struct probed_file *sites_open(struct sites *sites, const char *path, struct error *err)
{
	vec_each(&sites->files, file)
		if (is_same_file((*file)->code->fd, path))
			return *file;
	struct probed_file file = { .code = code_open(path, err) };

	if (!file.code)
		return NULL;
	vec_push(&sites->files, xmemdup(&file, sizeof(file)));
	if (code_is_native(file.code))
		return vec_last(&sites->files);
	error_set(err, ERR_USAGE, "%s is for another kind of machine", path);
	return NULL;
}

static struct site *site_claim(struct sites *sites, struct probe *probe,
			       const struct exit_site *found)
{
	struct probed_file *file = probe->file;
	struct site *site = map_get(&file->sites, found->address);

	if (!site) {
		site = xcalloc(1, sizeof(*site));
		site->index = (u32)sites->all.count;
		code_offset(file->code, found->address, &site->offset);
		map_add(&file->sites, found->address, site);
		vec_push(&sites->all, site);
	}
	site->wire.roles |= found->roles | (file->code->is_go ? SITE_IN_GO : 0);
	if (found->roles & SITE_JUMP_MAYBE_OUT)
		site->wire.target = found->target;
	vec_push(&probe->sites, site);
	return site;
}

static void probe_plan(struct sites *sites, struct probe *probe, const struct map *entries)
{
	AUTO_VEC struct exit_sites exits = { 0 };
	struct exit_site entry = { .roles = SITE_ENTRY };

	probe->failure = entry_find(probe->file->code, probe->address, &entry.address)
				 ?: exits_find(probe->file->code, probe->address, entries, &exits);
	const struct site *taken = map_get(&probe->file->sites, entry.address);

	if (!probe->failure && taken && taken->entered)
		probe->failure = "it runs straight on into another probed function";
	if (probe->failure)
		return;
	vec_each(&exits, found)
		site_claim(sites, probe, found);
	site_claim(sites, probe, &entry)->entered = probe;
}

static bool is_to_plan(const struct probe *probe, const struct probed_file *file)
{
	return probe->file == file && !probe->failure && !probe->sites.count;
}

void sites_plan(struct sites *sites, const struct probe_list *probes)
{
	vec_each(&sites->files, file) {
		AUTO(map_release) struct map entries = { 0 };
		u64 entry;

		vec_each(probes, probe)
			if (is_to_plan(*probe, *file) &&
			    !entry_find((*file)->code, (*probe)->address, &entry))
				for (u64 address = (*probe)->address; address <= entry; address++)
					map_add(&entries, address, *probe);
		vec_each(probes, probe)
			if (is_to_plan(*probe, *file))
				probe_plan(sites, *probe, &entries);
	}
}

const char *sites_refusal(struct code *code, u64 start)
{
	AUTO_VEC struct exit_sites exits = { 0 };
	u64 entry;

	return entry_find(code, start, &entry)
		       ?: exits_find(code, start, &(struct map){ 0 }, &exits);
}

bool sites_have_goroutines(const struct sites *sites)
{
	vec_each(&sites->files, file)
		if ((*file)->code->is_go)
			return true;
	return false;
}

void sites_release(struct sites *sites)
{
	vec_each(&sites->files, file) {
		if ((*file)->mapping)
			munmap((*file)->mapping, (*file)->code->file.size_bytes);
		code_close((*file)->code);
		map_release(&(*file)->sites);
		free(*file);
	}
	vec_each(&sites->all, site)
		free(*site);
	vec_release(&sites->files);
	vec_release(&sites->all);
}
