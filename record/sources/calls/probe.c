// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/calls/probe.h"

#include "record/sources/calls/uprobes/sites.h"
#include "record/sources/recording.h"

struct probe *probes_find(const struct probes *probes, const struct kernel_symbol *symbol)
{
	return map_get(&probes->by_address, symbol->address);
}

static struct probe *probe_new(struct probes *probes, const char *name, size_t length)
{
	if (probes->all.count + 1 >= FUNCTION_MAX_ID)
		return NULL;
	struct probe *probe = xcalloc(1, sizeof(*probe));

	vec_push(&probes->all, probe);
	probe->id = (u16)probes->all.count;
	if (!probes->by_id)
		probes->by_id =
			(struct probe **)xcalloc(FUNCTION_MAX_ID + 1, sizeof(struct probe *));
	probes->by_id[probe->id] = probe;
	probe->name = xstrndup(name, length);
	probe->signature.result_bytes = sizeof(u64);
	return probe;
}

/* A part lies near its function, so that is the nearest of that name. */
static const struct kernel_symbol *whole_of(const struct catalog *catalog, const struct probe *part)
{
	const struct kernel_symbol *first = catalog->kallsyms->symbols.items,
				   *last = &vec_last(&catalog->kallsyms->symbols);
	const ptrdiff_t reach = 1024;

	for (ptrdiff_t distance = 1; distance < reach; distance++) {
		if (distance <= last - part->symbol &&
		    !strcmp(part->symbol[distance].name, part->name))
			return part->symbol + distance;
		if (distance <= part->symbol - first &&
		    !strcmp(part->symbol[-distance].name, part->name))
			return part->symbol - distance;
	}
	return NULL;
}

struct probe *probes_add_spare(struct probes *probes, const struct kernel_symbol *symbol)
{
	struct probe *probe = probe_new(probes, symbol->name, plain_length(symbol->name));

	if (probe) {
		probe->symbol = symbol;
		probe->signature =
			catalog_signature(probes->catalog, symbol, probes->fentry_possible);
	}
	return probe;
}

struct probe *probes_add(struct probes *probes, const struct kernel_symbol *symbol)
{
	struct probe *probe = probes_find(probes, symbol);

	if (probe)
		return probe;
	probe = probes_add_spare(probes, symbol);
	if (!probe)
		return NULL;
	map_add(&probes->by_address, symbol->address, probe);

	/* The whole gets an id now, whether or not it is ever attached. */
	const struct kernel_symbol *whole =
		strstr(symbol->name, ".part") ? whole_of(probes->catalog, probe) : NULL;
	const struct probe *whole_probe = whole ? probes_add(probes, whole) : NULL;

	probe->whole = whole_probe ? whole_probe->id : 0;
	return probe;
}

struct probe *probes_add_user(struct probes *probes, struct probed_file *file, const char *name,
			      u64 address)
{
	vec_each(&probes->all, known)
		if ((*known)->file == file && (*known)->address == address)
			return *known;
	bool is_whole = *name == '_' || file->code->is_go;
	struct probe *probe = probe_new(probes, name, is_whole ? strlen(name) : plain_length(name));

	if (probe) {
		probe->file = file;
		probe->address = address;
		probe->flags = FUNCTION_USER;
		probe->backend = BACKEND_UPROBE;
	}
	return probe;
}

void probes_release(struct probes *probes)
{
	vec_each(&probes->all, probe) {
		free((*probe)->name);
		vec_release(&(*probe)->sites);
		free((*probe)->alias);
		free(*probe);
	}
	vec_release(&probes->all);
	free((void *)probes->by_id);
	map_release(&probes->by_address);
}

u64 probe_result_cookie(const struct probe *probe)
{
	const struct signature *signature = &probe->signature;

	return (64 - 8ULL * signature->result_bytes) << 32 |
	       (signature->returns == RETURN_SIGNED ? COOKIE_SIGNED : 0) |
	       (signature->returns == RETURN_VOID ? COOKIE_VOID : 0);
}

u64 probe_cookie(const struct probe *probe)
{
	return probe->id | (u64)probe->whole << 16 | probe_result_cookie(probe) |
	       (probe->flags & FUNCTION_ROOT ? COOKIE_ROOT : 0) | (probe->file ? COOKIE_USER : 0) |
	       (probe->is_trial ? COOKIE_TRIAL : 0) |
	       (u64)(probe->file ? BACKEND_UPROBE : probe->backend) << COOKIE_BACKEND_SHIFT;
}

void probe_note(const struct probe *probe, struct recording *recording)
{
	recording_note(recording,
		       NOTE(function, .id = probe->id, .live = probe->live, .flags = probe->flags,
			    .backend = probe->backend, .return_type = probe->signature.returns,
			    .name = NOTE_TEXT(probe->name),
			    .object = NOTE_TEXT(probe->symbol ? probe->symbol->module
							      : probe->file->code->path),
			    .alias = NOTE_TEXT(probe->alias), .note = NOTE_TEXT(probe->failure),
			    .lookup_steps = probe->lookup_steps));
}
