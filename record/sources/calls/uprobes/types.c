// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/calls/uprobes/types.h"

#include "record/sources/arguments/dwarf_types.h"
#include "record/sources/calls/uprobes/sites.h"
#include "record/sources/recording.h"
#include "symbols/debug_files.h"

void file_types_release(struct file_types *types)
{
	debug_info_release(&types->info);
	debug_file_close(&types->separate);
	*types = (struct file_types){ 0 };
}

static const struct debug_info *file_types_get(struct file_types *types,
					       const struct probed_file *file)
{
	const struct elf_file *own = &file->code->file;

	if (types->file == file)
		return &types->info;
	file_types_release(types);
	types->file = file;
	if (!debug_info_load(&types->info, own) &&
	    debug_file_open_in(&types->separate, SYSTEM_DEBUG_DIRECTORY, own->build_id)) {
		debug_info_release(&types->info);
		debug_info_load(&types->info, &types->separate);
	}
	return &types->info;
}

/* The compiler changes the parameters and results of its copies of a function, such as f.isra.0. */
static bool is_clone(const struct probe *probe)
{
	AUTO_FREE char *symbol = symtab_name(&probe->file->code->symbols, probe->address);

	return symbol && (strstr(symbol, ".isra") || strstr(symbol, ".constprop") ||
			  strstr(symbol, ".part") || strstr(symbol, ".llvm") ||
			  strstr(symbol, ".specialized"));
}

bool user_parameters_find(struct file_types *types, const struct probe *probe,
			  struct parameters *out)
{
	return dwarf_parameters(file_types_get(types, probe->file), probe->address, is_clone(probe),
				out);
}

/* Functions can share an exit, so its probe gives the whole register. */
static bool exit_observe(void *context, struct pipeline *pipeline UNUSED, struct event *event)
{
	struct event_call_exit *exit = (struct event_call_exit *)event;
	const struct probe *probe = ((const struct probes *)context)->by_id[(u16)exit->function];

	if (probe && probe->file) {
		const u64 cookie = probe_result_cookie(probe), sign = COOKIE_RESULT_SIGN(cookie);

		exit->ret = (s64)((((u64)exit->ret & COOKIE_RESULT_MASK(cookie)) ^ sign) - sign);
	}
	return true;
}

void user_results_find(struct probes *probes, struct recording *recording)
{
	AUTO(file_types_release) struct file_types types = { 0 };
	bool any_is_narrow = false;

	vec_each(&probes->all, slot) {
		struct probe *probe = *slot;

		if (!probe->file || probe->failure || probe->file->code->is_go || is_clone(probe))
			continue;
		const struct c_type result =
			dwarf_result(file_types_get(&types, probe->file), probe->address);

		if ((result.class != C_INTEGER && result.class != C_ENUM) || !result.size_bytes ||
		    result.size_bytes > sizeof(u64))
			continue;
		probe->signature.returns = result.is_signed ? RETURN_SIGNED : RETURN_UNSIGNED;
		probe->signature.result_bytes = (u32)result.size_bytes;
		any_is_narrow |= result.size_bytes < sizeof(u64);
	}
	if (!any_is_narrow)
		return;
	recording_observe(recording, (struct observer){ EVENT_root_exit, exit_observe, probes });
	recording_observe(recording, (struct observer){ EVENT_call_exit, exit_observe, probes });
}
