// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/calls/call_arguments.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <ctype.h>

#include "record/sources/arguments/btf_types.h"
#include "record/sources/arguments/registers.h"
#include "record/sources/calls/calls.h"
#include "record/sources/calls/uprobes/types.h"
#include "symbols/demangle.h"

#define MAP "calls_arguments"
#define TOUCH_PROGRAM "krec_calls_touch"
/* How many registers --args shows of a function that nothing describes, and how many --arg has. */
#define SHOWN_POSITIONS 6
#define NAMED_POSITIONS 12
#define TOLD_ROOTS 5
#define QUALIFIER_MAX_BYTES 48

struct root_arguments {
	const struct probe *probe;
	char *name; /* demangled */
	struct arguments arguments;
	struct fetch_plan plans[2]; /* by whether it is for fentry */
	struct layout layouts[2]; /* by whether it is for the outermost call of a thread */
};

struct planning {
	struct calls *calls;
	struct file_types types;
	u64 incomplete; /* roots */
	struct buffer remarks;
};

static struct parameters positions_of(const struct probe *probe)
{
	/* Go passes them in RAX, RBX, RCX, RDI, RSI and R8, which DWARF numbers so. */
	static const u8 go_registers[SHOWN_POSITIONS] = { 0, 3, 2, 5, 4, 8 };
	const bool is_go =
		probe->file && probe->file->code->is_go && register_named("rax") != NO_PLACE;
	struct parameters parameters = { 0 };

	for (unsigned i = 0; i < (is_go ? SHOWN_POSITIONS : NAMED_POSITIONS); i++) {
		vec_push(&parameters, abi_parameter(i, probe->file));
		vec_last(&parameters).is_spare = i >= SHOWN_POSITIONS;
		if (is_go)
			vec_last(&parameters).fetch.place = register_numbered(go_registers[i]);
	}
	return parameters;
}

/* False if nothing describes them. */
static bool parameters_find(struct planning *planning, const struct probe *probe, bool by_fentry,
			    struct parameters *out)
{
	if (probe->file)
		return user_parameters_find(&planning->types, probe, out);
	const struct signature signature = signatures_find(
		&planning->calls->catalog.signatures, probe->symbol->name, probe->symbol->module);

	if (signature.type_id)
		*out = btf_parameters(signature.types, signature.type_id, by_fentry);
	return signature.type_id;
}

static void incomplete_note(struct planning *planning, const char *function, const char *what,
			    const char *names)
{
	if (planning->incomplete++ < TOLD_ROOTS)
		buffer_printf(&planning->remarks, "%s%s: %s%s", planning->remarks.count ? "; " : "",
			      function, what, names);
}

static bool plan_make(struct planning *planning, struct root_arguments *root, bool by_fentry,
		      struct error *err)
{
	struct argument_requests *requests = &planning->calls->recording->arguments;
	const struct probe *probe = root->probe;
	AUTO_VEC struct parameters parameters = { 0 };
	AUTO_BUFFER struct buffer left_out = { 0 };
	struct fetched_arguments fetched = { 0 };
	const bool is_described = parameters_find(planning, probe, by_fentry, &parameters);

	if (!is_described && by_fentry)
		return true;
	if (!is_described)
		parameters = positions_of(probe);
	const bool planned = requests_apply(requests, &parameters, requests->all, root->name,
					    &fetched, &left_out, err);

	root->plans[by_fentry] = fetched.plan;
	if (by_fentry) {
		arguments_release(&fetched.arguments);
		return planned;
	}
	root->arguments = fetched.arguments;
	if (!is_described && requests->all)
		incomplete_note(planning, root->name,
				probe->file ? "no DWARF describes it" : "no BTF describes it",
				", so arg0 to arg5 are its registers, used or not");
	else if (left_out.count)
		incomplete_note(planning, root->name, "cannot read ", buffer_string(&left_out));
	return planned;
}

static struct root_arguments *root_of(const struct calls *calls, const struct probe *probe)
{
	return map_get(&calls->arguments.roots, probe->id);
}

static bool is_called(const void *argument, const void *column)
{
	return !strcmp(((const struct argument *)argument)->column, column);
}

static void column_qualify(struct argument *argument, const char *function)
{
	char *column = xasprintf(ARGUMENT_PREFIX "%.*s.%s",
				 (int)MIN(strcspn(function, "("), QUALIFIER_MAX_BYTES), function,
				 argument->column + strlen(ARGUMENT_PREFIX));

	for (char *at = column; *at; at++)
		*at = isalnum((unsigned char)*at) || *at == '.' ? *at : '_';
	free(argument->column);
	argument->column = column;
}

/* A field has one type. Where an earlier root has the other one, it is called args.FUNC.NAME. */
static void columns_settle(struct root_arguments *root, struct map *known)
{
	bool is_qualified = false;

	vec_each(&root->arguments, argument) {
		const u64 hash = hash_bytes(argument->column, strlen(argument->column));
		const struct argument *earlier = map_find(known, hash, is_called, argument->column);

		if (argument->look != LOOK_GUESSED)
			is_qualified =
				earlier && argument_is_text(earlier) != argument_is_text(argument);
		if (is_qualified)
			column_qualify(argument, root->name);
		else if (!earlier)
			map_add(known, hash, argument);
	}
}

static bool arguments_observe(void *context, struct pipeline *pipeline, struct event *record)
{
	struct call_arguments *arguments = context;
	const struct event_call_args *stated = EVENT_AS(call_args, record);
	const struct root_arguments *root = map_get(&arguments->roots, stated->function);
	struct any_event made;

	layout_fill(&root->layouts[record->type == EVENT_root_args], &arguments->converter,
		    pipeline, record, stated->absent, &made);
	pipeline_emit(pipeline, &made.head);
	event_drop(&made.head);
	return false;
}

static void roots_declare(struct calls *calls)
{
	static const enum event_type types[] = { EVENT_call_args, EVENT_root_args };
	AUTO(map_release) struct map known = { 0 };

	vec_each(&calls->roots, probe) {
		struct root_arguments *root = root_of(calls, *probe);

		if (!root)
			continue;
		columns_settle(root, &known);
		arguments_declare(&root->arguments, "call", calls->recording);
		for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
			layout_init(&root->layouts[i], types[i], event_infos[types[i]].name,
				    &root->arguments);
			layout_finish(&root->layouts[i]);
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		recording_observe(calls->recording, (struct observer){ types[i], arguments_observe,
								       &calls->arguments });
}

static void root_free(struct root_arguments *root)
{
	layout_release(&root->layouts[0]);
	layout_release(&root->layouts[1]);
	arguments_release(&root->arguments);
	free(root->name);
	free(root);
}

static bool root_plan(struct planning *planning, const struct probe *probe, struct error *err)
{
	struct root_arguments *root = xcalloc(1, sizeof(*root));

	root->probe = probe;
	root->name = demangle(probe->name) ?: xstrdup(probe->name);
	const bool planned = plan_make(planning, root, false, err) &&
			     (probe->file || plan_make(planning, root, true, err));

	if (planned && root->arguments.count)
		map_add(&planning->calls->arguments.roots, probe->id, root);
	else
		root_free(root);
	return planned;
}

bool call_arguments_plan(struct calls *calls, struct error *err)
{
	struct planning planning = { calls };
	bool planned = true;

	if (!requests_any(&calls->recording->arguments))
		return true;
	vec_each(&calls->roots, probe)
		planned = planned && ((*probe)->failure || root_plan(&planning, *probe, err));
	if (planning.incomplete > TOLD_ROOTS)
		buffer_printf(&planning.remarks, "; and so on for %s more",
			      count_format(planning.incomplete - TOLD_ROOTS).text);
	if (planned && planning.incomplete) {
		console_say(
			&calls->recording->console,
			"--args: %s\nkrec reads an integer, pointer or string where the types say for certain where it is.",
			buffer_string(&planning.remarks));
		recording_fact(calls->recording, "arguments_incomplete", "%s",
			       buffer_string(&planning.remarks));
	}
	if (planned)
		roots_declare(calls);
	file_types_release(&planning.types);
	vec_release(&planning.remarks);
	return planned;
}

static bool needs_touch(const struct root_arguments *root)
{
	return root->probe->file && fetch_plan_reads_memory(root->plans);
}

void call_arguments_configure(const struct calls *calls)
{
	const struct loader *loader = &calls->recording->loader;

	bpf_map__set_max_entries(loader_map(loader, MAP),
				 (u32)MAX(2 * calls->arguments.roots.count, 1));
	map_each(&calls->arguments.roots, slot)
		if (needs_touch(slot->value) && loader_has_sleepable_uprobes(loader))
			return (void)bpf_program__set_autoload(
				loader_program(loader, TOUCH_PROGRAM), true);
}

bool call_arguments_install(const struct calls *calls, struct error *err)
{
	const int map = bpf_map__fd(loader_map(&calls->recording->loader, MAP));

	map_each(&calls->arguments.roots, slot) {
		const struct root_arguments *root = slot->value;

		for (u32 by_fentry = 0; by_fentry <= 1; by_fentry++)
			if (root->plans[by_fentry].count == root->arguments.fetch_count &&
			    bpf_map_update_elem(map,
						&(u32){ ARGUMENTS_KEY(root->probe->id, by_fentry) },
						&root->plans[by_fentry], BPF_ANY))
				return fail_errno(
					err, "cannot describe the arguments of %s to the kernel",
					root->probe->name);
	}
	return true;
}

/* The newest program at a place runs first. */
bool call_arguments_attach(struct calls *calls, struct error *err)
{
	const int touch = loader_fd(&calls->recording->loader, TOUCH_PROGRAM);

	map_each(&calls->arguments.roots, slot) {
		const struct root_arguments *root = slot->value;
		const struct probe *probe = root->probe;

		if (touch < 0 || !probe->live || !needs_touch(root))
			continue;
		const struct perf_probe place = { probe->file->code->path,
						  vec_last(&probe->sites)->offset,
						  .cookie = probe_cookie(probe) };

		if (!backends_keep_link(&calls->backends, perf_probe_link(&place, touch)))
			return fail_errno(err, "cannot attach to %s for its strings", probe->name);
	}
	return true;
}

void call_arguments_release(struct call_arguments *arguments)
{
	map_each(&arguments->roots, slot)
		root_free(slot->value);
	map_release(&arguments->roots);
	converter_release(&arguments->converter);
}
