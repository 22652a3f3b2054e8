// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/kernel_frames.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "base/file.h"
#include "base/units.h"
#include "record/naming/bpf_symbols.h"
#include "symbols/kernel_roles.h"

#define CACHE_MAX_PLACES 100000
/* Samples keep finding new addresses, most of them only once. */
#define CACHE_MAX_NS (60 * NS_PER_S)
/* A probe's call comes after at most a landing pad, and returns to within this of the start. */
#define PROBE_SITE_BYTES 12

enum role {
	ROLE_PLAIN,
	ROLE_OURS, /* one of our programs */
	ROLE_MACHINERY, /* what leads from a function or tracepoint to a program */
	ROLE_HANDLER, /* the same for a function probe, where all that it calls is the probe's work
		       */
	ROLE_UNKNOWN, /* code that nothing names: a trampoline, or something since unloaded */
	ROLE_INTERRUPT, /* what lies nearer the leaf is not the doing of what lies beyond */
	ROLE_SOFTIRQ, /* the same, where softirqs are run */
	ROLE_PREEMPTION, /* the same, where a probe or other code gives way to another task */
};

static const char *const handlers[] = {
	"kprobe_multi_link_*",
	"fprobe_*handler*",
	"fprobe_*entry",
	"fprobe_return",
	"k*probe_dispatcher",
	"k*probe_perf_func",
	"kprobe_ftrace_handler",
	"pre_handler_kretprobe",
	"kretprobe_rethook_handler",
	"*ftrace_ops_list_func",
	"ftrace_ops_assist_func",
	"ftrace_graph_func",
	"fgraph_*",
	"is_endbr",
	"function_graph_enter*",
	"*ftrace_return_to_handler",
};

struct kernel_location {
	struct frame *frame;
	enum role role;
	bool at_probe_site;
};

struct kernel_frames {
	struct names *names;
	const struct kallsyms *kallsyms;
	struct kallsyms *own_kallsyms;
	struct bpf_symbols programs;
	struct userstacks *userstacks;
	u64 time_ns; /* of the stack being named */
	struct map locations; /* by address */
	struct map objects; /* by the address of a module's name */
	struct frame *probe_frame;
	u32 max_depth;
	u64 refreshed_ns, cleared_ns;
	bool outdated; /* some of `locations` may be wrong */
	bool used, warned;
};

struct kernel_frames *kernel_frames_new(struct names *names, const struct kallsyms *kallsyms,
					struct userstacks *userstacks)
{
	struct kernel_frames *kernel = xcalloc(1, sizeof(*kernel));
	AUTO_FREE char *limit = file_read_string("/proc/sys/kernel/perf_event_max_stack");
	AUTO_NAME struct text *path = text_from(names, "[bpf]");
	AUTO_NAME struct text *name = text_from(names, PROBE_FRAME_NAME);
	AUTO_NAME struct object *object = object_intern(names, OBJECT_BPF, path, NULL);
	u64 depth = limit ? strtoull(limit, NULL, 10) : WIRE_STACK_DEPTH;

	kernel->names = names;
	kernel->kallsyms = kallsyms;
	kernel->userstacks = userstacks;
	kernel->probe_frame = frame_intern(names, object, 0, name);
	kernel->max_depth = (u32)MIN(depth, WIRE_STACK_DEPTH);
	return kernel;
}

static void objects_clear(struct kernel_frames *kernel)
{
	map_each(&kernel->objects, slot)
		name_drop(slot->value);
	map_release(&kernel->objects);
}

static void places_clear(struct kernel_frames *kernel)
{
	map_each(&kernel->locations, slot)
		name_drop(((struct kernel_location *)slot->value)->frame);
	map_release_values(&kernel->locations);
	kernel->outdated = false;
	kernel->cleared_ns = clock_now_ns();
}

void kernel_frames_free(struct kernel_frames *kernel)
{
	if (!kernel)
		return;
	places_clear(kernel);
	objects_clear(kernel);
	name_drop(kernel->probe_frame);
	bpf_symbols_release(&kernel->programs);
	kallsyms_free(kernel->own_kallsyms);
	free(kernel);
}

static void symbols_refresh(struct kernel_frames *kernel)
{
	kernel->outdated |= bpf_symbols_update(&kernel->programs);
	/* Every module that was there for this stack was there at the last look. */
	if (kernel->kallsyms && kernel->time_ns < kernel->refreshed_ns)
		return;
	kernel->refreshed_ns = clock_now_ns();
	if (!kernel->kallsyms || kallsyms_is_stale(kernel->kallsyms)) {
		objects_clear(kernel);
		kallsyms_free(kernel->own_kallsyms);
		kernel->kallsyms = kernel->own_kallsyms = kallsyms_load();
		kernel->outdated = true;
	}
}

bool kernel_frames_advance(struct kernel_frames *kernel, bool are_reused)
{
	const u64 now_ns = clock_now_ns();

	if ((TAKE_LEAVING(kernel->used, false) || are_reused) &&
	    now_ns > kernel->refreshed_ns + NS_PER_S) {
		kernel->time_ns = now_ns;
		symbols_refresh(kernel);
	}
	if (!kernel->outdated && kernel->locations.count <= CACHE_MAX_PLACES &&
	    now_ns <= kernel->cleared_ns + CACHE_MAX_NS)
		return true;
	places_clear(kernel);
	return false;
}

static struct object *object_of(struct kernel_frames *kernel, const char *module)
{
	struct object *object = map_get(&kernel->objects, (uintptr_t)module);

	if (object)
		return object;
	AUTO_FREE char *hex = kernel_build_id(module);
	AUTO_NAME struct text *build_id = text_from(kernel->names, hex);
	AUTO_NAME struct text *path = text_from(kernel->names, module ?: "vmlinux");

	object = object_intern(kernel->names, module ? OBJECT_MODULE : OBJECT_KERNEL, path,
			       build_id);
	map_add(&kernel->objects, (uintptr_t)module, object);
	return object;
}

static enum role role_of(const char *name)
{
	if (kernel_function_is(name, KERNEL_TRACING))
		return ROLE_MACHINERY;
	for (size_t i = 0; i < ARRAY_SIZE(handlers); i++)
		if (!fnmatch(handlers[i], name, 0))
			return ROLE_HANDLER;
	if (!strcmp(name, "preempt_schedule") || !strcmp(name, "preempt_schedule_notrace"))
		return ROLE_PREEMPTION;
	if (kernel_function_is(name, KERNEL_SOFTIRQ))
		return ROLE_SOFTIRQ;
	return kernel_function_is(name, KERNEL_ENTRY) ? ROLE_INTERRUPT : ROLE_PLAIN;
}

static void location_in_symbol(struct kernel_frames *kernel, const struct kernel_symbol *symbol,
			       u64 address, struct kernel_location *location)
{
	const struct kernel_module *module =
		symbol->module ? kallsyms_module(kernel->kallsyms, symbol->module) : NULL;
	u64 base = module ? module->base : kernel->kallsyms->text_start;
	AUTO_NAME struct text *name = text_from(kernel->names, symbol->name);

	location->frame = frame_intern(kernel->names, object_of(kernel, symbol->module),
				       address - base, name);
	location->role = role_of(symbol->name);
	location->at_probe_site = address - symbol->address < PROBE_SITE_BYTES;
}

/* An address that nothing names gets no offset: it would give away the kernel's layout. */
static void location_elsewhere(struct kernel_frames *kernel, u64 address,
			       struct kernel_location *location)
{
	struct bpf_symbol gone = { 0 };
	AUTO_FREE char *gone_name = userstacks_departed_program(kernel->userstacks, address,
								kernel->time_ns, &gone.address);

	gone.name = gone_name;
	gone.ours = gone_name && strstr(gone_name, "_krec_");
	kernel->outdated |= gone_name != NULL;

	const struct bpf_symbol *program =
		gone_name ? &gone : bpf_symbols_at(&kernel->programs, address);
	AUTO_NAME struct text *name = program ? text_from(kernel->names, program->name) : NULL;
	struct object *object = program ? kernel->probe_frame->object : object_of(kernel, NULL);

	if (!program) {
		AUTO_NAME struct text *path = text_from(kernel->names, "[kernel]");

		object = object_intern(kernel->names, OBJECT_KERNEL, path, NULL);
		location->role = ROLE_UNKNOWN;
	} else {
		name_hold(object);
		location->role = program->ours ? ROLE_OURS : ROLE_PLAIN;
	}
	location->frame =
		frame_intern(kernel->names, object, program ? address - program->address : 0, name);
	name_drop(object);
}

static const struct kernel_symbol *symbol_find(struct kernel_frames *kernel, u64 address)
{
	const struct kernel_symbol *symbol =
		kernel->kallsyms ? kallsyms_at(kernel->kallsyms, address) : NULL;

	if (symbol)
		return symbol;
	symbols_refresh(kernel);
	return kallsyms_at(kernel->kallsyms, address);
}

static const struct kernel_location *location_of(struct kernel_frames *kernel, u64 address)
{
	struct kernel_location *location = map_get(&kernel->locations, address);

	if (LIKELY(location))
		return location;
	const struct kernel_symbol *symbol = symbol_find(kernel, address);

	location = xcalloc(1, sizeof(*location));
	if (symbol && symbol->is_code)
		location_in_symbol(kernel, symbol, address, location);
	else
		location_elsewhere(kernel, address, location);
	map_add(&kernel->locations, address, location);
	return location;
}

/* How many of the first frames are one of our programs, what it called, and what called it. */
static u32 probe_frame_count(const struct kernel_location *const *locations, u32 count)
{
	bool foreign = false; /* another's program has been passed */
	u32 end = 0;

	for (u32 i = 0; i < count && locations[i]->role != ROLE_INTERRUPT; i++) {
		enum role role = locations[i]->role;

		if (role == ROLE_PREEMPTION && i)
			break;
		foreign |= role == ROLE_PLAIN && locations[i]->frame->object->kind == OBJECT_BPF;
		if (role == ROLE_OURS || (role == ROLE_HANDLER && !foreign) ||
		    (role == ROLE_MACHINERY && i == end))
			end = i + 1;
	}
	return end;
}

u32 kernel_frames_resolve(struct kernel_frames *kernel, const struct wire_stack *stack, u64 time_ns,
			  struct frame **frames, u32 *flags)
{
	const struct kernel_location *locations[WIRE_STACK_DEPTH];
	bool sampled = stack->flags & WIRE_STACK_SAMPLED, exact = sampled;
	u32 count = stack->kernel_count, kept = 0;

	locations[0] = NULL; /* or gcc -O1 takes an empty stack for a use of unset memory */
	kernel->used = true;
	kernel->time_ns = time_ns;
	for (u32 i = 0; i < count; i++) {
		locations[i] = location_of(kernel, stack->addresses[i] - !exact);
		/* An interrupt's entry is followed by the very instruction that it stopped. */
		exact = locations[i]->role == ROLE_INTERRUPT;
	}
	u32 first = probe_frame_count(locations, count);
	bool named = count && kernel->kallsyms->text_start;

	/* Without the right to list programs, ours is the unknown frame that a tracepoint's stack
	 * starts with. */
	while (named && !sampled && first < count &&
	       (locations[first]->role == ROLE_UNKNOWN || locations[first]->role == ROLE_MACHINERY))
		first++;
	if (sampled && first)
		frames[kept++] = kernel->probe_frame;
	for (u32 i = first, previous = first; i < count; i++) {
		enum role role = locations[i]->role;
		bool trampoline =
			role == ROLE_UNKNOWN && i + 1 < count && locations[i + 1]->at_probe_site;

		if (trampoline && !i)
			frames[kept++] = kernel->probe_frame;
		if (trampoline || role == ROLE_OURS || role == ROLE_MACHINERY ||
		    role == ROLE_HANDLER)
			continue;
		/* A trampoline that calls the function's body makes it appear twice. */
		if (kept && i > previous + 1 && locations[i]->at_probe_site &&
		    frames[kept - 1]->symbol == locations[i]->frame->symbol)
			continue;
		frames[kept++] = locations[i]->frame;
		previous = i;
		/* What was stopped may be one of our probes too. */
		if (role == ROLE_INTERRUPT || role == ROLE_PREEMPTION)
			i += probe_frame_count(locations + i + 1, count - i - 1);
		if (stack->flags & WIRE_STACK_IN_INTERRUPT &&
		    (role == ROLE_INTERRUPT || role == ROLE_SOFTIRQ))
			return kept;
	}
	if (count >= kernel->max_depth || stack->flags & WIRE_STACK_KERNEL_CUT)
		*flags |= STACK_KERNEL_CUT;
	return kept;
}

u64 kernel_frames_interrupt_entry(struct kernel_frames *kernel, const struct wire_stack *stack)
{
	for (u32 i = 0; i < stack->kernel_count; i++)
		if (location_of(kernel, stack->addresses[i] - 1)->role == ROLE_INTERRUPT)
			return stack->addresses[i];
	return 0;
}

struct text *kernel_frames_symbol(struct kernel_frames *kernel, u64 address)
{
	const struct kernel_symbol *symbol = symbol_find(kernel, address);

	return symbol ? text_from(kernel->names, symbol->name) : NULL;
}

void kernel_frames_describe(struct kernel_frames *kernel, u64 address, bool exactly,
			    struct buffer *out)
{
	const struct kernel_symbol *symbol =
		WIRE_IS_ADDRESS(address) ? symbol_find(kernel, address) : NULL;

	if (!symbol)
		return buffer_printf(out, "0x%" PRIx64, address);
	buffer_add_string(out, symbol->name);
	if (exactly)
		buffer_printf(out, "+0x%" PRIx64 "/0x%" PRIx64, address - symbol->address,
			      MAX(kallsyms_end(kernel->kallsyms, symbol), address) -
				      symbol->address);
	if (symbol->module)
		buffer_printf(out, " [%s]", symbol->module);
}

bool kernel_frames_variable(struct kernel_frames *kernel, u64 address, struct buffer *out)
{
	const struct kernel_symbol *symbol =
		kernel->kallsyms ? kallsyms_at(kernel->kallsyms, address) : NULL;

	if (!symbol || symbol->is_code)
		return false;
	buffer_add_string(out, symbol->name);
	if (address != symbol->address)
		buffer_printf(out, "+0x%x", (unsigned)(address - symbol->address));
	return true;
}

char *kernel_frames_next_warning(struct kernel_frames *kernel)
{
	if (kernel->warned || !kernel->kallsyms || kernel->kallsyms->text_start)
		return NULL;
	kernel->warned = true;
	return xstrdup(
		"the kernel hides its addresses, so its frames have no names; that takes root or "
		"CAP_SYSLOG, and sysctl kernel.kptr_restrict=1 or 0");
}
