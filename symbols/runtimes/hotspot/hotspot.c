// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * HotSpot on x86-64. Its compiled code keeps no frame pointer, but the code cache has each frame's
 * size. That cache is read a moment after the stack was copied, while the JVM runs on.
 */
#include "base/map.h"
#include "base/units.h"
#include "symbols/runtimes/hotspot/code_cache.h"

#define JAVA_SOURCE "[java]"
#define KNOWN_MAX 32768
/* Classes can be unloaded, and their methods' memory used again. */
#define KNOWN_FOR_NS (10 * NS_PER_S)

/* Words below an interpreted frame's frame pointer. */
#define INTERPRETER_CALLER_SP 1
#define INTERPRETER_METHOD 3

/* What is known of one address in the code cache. */
struct place {
	struct blob blob;
	struct numbers methods;
	bool is_interpreter;
	bool follows_call;
	u64 pushed_bytes; /* by a thread that is interrupted here, since its method was called */
};

struct hotspot {
	struct code_cache cache;
	u64 call_stub_return;
	struct map places, names;
	u64 forget_at_ns;
};

static void *hotspot_attach(const struct memory *memory, const u64 *exports, char **note)
{
	struct hotspot hotspot = { { memory } };

	if (!vm_structs_read(&hotspot.cache.vm, memory, exports))
		return NULL;
	hotspot.call_stub_return = memory_word(memory, hotspot.cache.vm.call_stub_return);
	if (REGISTERS_ELF_MACHINE == EM_X86_64 && vm_structs_are_known(&hotspot.cache.vm))
		return xmemdup(&hotspot, sizeof(hotspot));
	*note = xasprintf(
		"This HotSpot %" PRIu64
		" is not one that krec knows, so its methods have names only with -XX:+PreserveFramePointer and `jcmd PID Compiler.perfmap`.",
		hotspot.cache.vm.major_version);
	return NULL;
}

static void known_forget(struct hotspot *hotspot)
{
	map_each(&hotspot->places, slot)
		vec_release(&((struct place *)slot->value)->methods);
	map_release_values(&hotspot->places);
	map_release_values(&hotspot->names);
	hotspot->forget_at_ns = clock_now_ns() + KNOWN_FOR_NS;
}

static void hotspot_free(void *self)
{
	known_forget(self);
	free(self);
}

/* In a prologue or an epilogue, the instructions around @address show how much of the frame there
 * is. */
static u64 pushed_bytes(const struct blob *blob, u64 address, const u8 *code)
{
	const bool pops = code[0] == 0x5d,
		   returns = code[0] == 0xc3 || !memcmp(code, "\x49\x3b\xa7", 3) ||
			     !memcmp(code, "\x49\x3b\x67", 3) ||
			     (!memcmp(code, "\x0f\x87", 2) && code[6] == 0xc3);
	const bool subtracts = code[0] == 0x48 && (code[1] | 2) == 0x83 && code[2] == 0xec;

	if (pops || (subtracts && code[-1] == 0x55))
		return sizeof(u64);
	return returns || address - blob->code_address < blob->frame_complete_offset
		       ? 0
		       : blob->frame_bytes - MIN(blob->frame_bytes, sizeof(u64));
}

static struct place *place_read(struct hotspot *hotspot, u64 address, bool is_interrupted)
{
	struct place place = { 0 };
	u8 around[16] = { 0 };
	const u8 *code = around + 8;

	if (!code_cache_find(&hotspot->cache, address, &place.blob))
		return NULL;
	memory_read(hotspot->cache.memory, address - 8, around, sizeof(around));
	place.is_interpreter = !strcmp(place.blob.name, "Interpreter");
	place.follows_call = code[-5] == 0xe8 || (code[-2] == 0xff && (code[-1] & 0xf8) == 0xd0) ||
			     place.is_interpreter;
	place.pushed_bytes = pushed_bytes(&place.blob, address, code);
	if (place.blob.method)
		place.follows_call |= code_cache_methods(&hotspot->cache, &place.blob,
							 address + is_interrupted, &place.methods);
	return xmemdup(&place, sizeof(place));
}

/* A process that has ended can no longer have changed anything. */
static bool place_is_current(const struct hotspot *hotspot, const struct place *place)
{
	u32 compile_id;

	return !place->blob.method ||
	       !memory_read(hotspot->cache.memory,
			    place->blob.address + hotspot->cache.vm.nmethod_compile_id, &compile_id,
			    sizeof(compile_id)) ||
	       compile_id == place->blob.compile_id;
}

static const struct place *place_find(struct hotspot *hotspot, u64 address, bool is_interrupted)
{
	const u64 key = address << 1 | is_interrupted;
	struct place *place = map_get(&hotspot->places, key);

	if (place && place_is_current(hotspot, place))
		return place;
	if (place) {
		vec_release(&place->methods);
		free(map_remove(&hotspot->places, key, place));
	}
	place = place_read(hotspot, address, is_interrupted);
	if (place)
		map_add(&hotspot->places, key, place);
	return place;
}

static bool method_add(struct hotspot *hotspot, u64 method, struct runtime_frames *frames)
{
	char *name = map_get(&hotspot->names, method);

	if (!name) {
		name = method_name(&hotspot->cache, method);
		if (!name)
			return false;
		map_add(&hotspot->names, method, name);
	}
	vec_push(frames, (struct runtime_frame){ name, JAVA_SOURCE });
	return true;
}

/* A way out of a frame: where its return address is, and the frame pointer and stack pointer of its
 * caller. */
struct way_out {
	u64 return_slot, frame_pointer_slot, stack_pointer;
};

static struct way_out by_size(const struct unwind_state *state, u64 size_bytes)
{
	const u64 slot = state->registers[REGISTER_SP] + size_bytes;

	return (struct way_out){ slot, size_bytes ? slot - sizeof(u64) : 0, slot + sizeof(u64) };
}

static struct way_out by_frame_pointer(const struct unwind_state *state)
{
	const u64 record = state->unknown >> REGISTER_FP & 1 ? 0 : state->registers[REGISTER_FP];

	return (struct way_out){ record + sizeof(u64), record, record + 2 * sizeof(u64) };
}

/* Java is called only from the code cache. A guess must moreover lead to the instruction after a
 * call. */
static bool leave(struct hotspot *hotspot, struct unwind_state *state, struct way_out way,
		  bool is_guess)
{
	u64 address, frame_pointer = state->registers[REGISTER_FP];

	if (way.return_slot < state->registers[REGISTER_SP] ||
	    way.stack_pointer <= state->registers[REGISTER_SP] ||
	    !unwind_read(state, way.return_slot, &address) ||
	    (way.frame_pointer_slot && !unwind_read(state, way.frame_pointer_slot, &frame_pointer)))
		return false;

	const struct place *caller = place_find(hotspot, address, false);

	if (!caller || (is_guess && !caller->follows_call && address != hotspot->call_stub_return))
		return false;
	state->registers[REGISTER_PC] = address;
	state->registers[REGISTER_SP] = way.stack_pointer;
	state->registers[REGISTER_FP] = frame_pointer;
	state->unknown = ~(1ULL << REGISTER_PC | 1ULL << REGISTER_SP | 1ULL << REGISTER_FP);
	state->interrupted = false;
	return true;
}

/* The interpreter may have extended its caller's frame, and keeps the stack pointer from before
 * that. */
static bool interpreted_step(struct hotspot *hotspot, struct unwind_state *state,
			     struct runtime_frames *frames)
{
	struct way_out way = by_frame_pointer(state);
	u64 method;

	return unwind_read(state, way.frame_pointer_slot - INTERPRETER_METHOD * sizeof(u64),
			   &method) &&
	       method_add(hotspot, method, frames) &&
	       unwind_read(state, way.frame_pointer_slot - INTERPRETER_CALLER_SP * sizeof(u64),
			   &way.stack_pointer) &&
	       leave(hotspot, state, way, false);
}

static bool compiled_step(struct hotspot *hotspot, struct unwind_state *state, struct place place)
{
	const u64 whole_bytes = place.blob.frame_bytes - MIN(place.blob.frame_bytes, sizeof(u64));

	if (!state->interrupted)
		return leave(hotspot, state, by_size(state, whole_bytes), false);
	return leave(hotspot, state, by_size(state, place.pushed_bytes), true) ||
	       leave(hotspot, state, by_size(state, whole_bytes), true) ||
	       leave(hotspot, state, by_size(state, 0), true);
}

/* A stub has a frame of a known size, or no frame at all, or one with a frame pointer. */
static bool stub_step(struct hotspot *hotspot, struct unwind_state *state, u64 frame_bytes)
{
	return (frame_bytes &&
		leave(hotspot, state, by_size(state, frame_bytes - sizeof(u64)), true)) ||
	       (state->interrupted && leave(hotspot, state, by_size(state, 0), true)) ||
	       leave(hotspot, state, by_frame_pointer(state), true);
}

static enum unwind_result hotspot_step(void *self, struct unwind_state *state,
				       struct runtime_frames *frames)
{
	struct hotspot *hotspot = self;
	const u64 address = state->registers[REGISTER_PC];

	if (hotspot->places.count + hotspot->names.count > KNOWN_MAX ||
	    (state->interrupted && clock_now_ns() > hotspot->forget_at_ns &&
	     memory_word(hotspot->cache.memory, hotspot->cache.vm.heaps)))
		known_forget(hotspot);
	if (address == hotspot->call_stub_return) {
		vec_push(frames, (struct runtime_frame){ "call_stub", JAVA_SOURCE });
		return unwind_step(NULL, state);
	}

	const struct place *place = place_find(hotspot, address, state->interrupted);
	bool has_left;

	if (!place)
		return UNWIND_STUCK;
	if (place->is_interpreter) {
		has_left = interpreted_step(hotspot, state, frames);
	} else if (place->blob.method) {
		vec_each(&place->methods, method)
			method_add(hotspot, *method, frames);
		has_left = compiled_step(hotspot, state, *place);
	} else {
		vec_push(frames, (struct runtime_frame){ place->blob.name, JAVA_SOURCE });
		has_left = stub_step(hotspot, state, place->blob.frame_bytes);
	}
	if (!frames->count)
		vec_push(frames, (struct runtime_frame){ JAVA_SOURCE, JAVA_SOURCE });
	return has_left ? UNWIND_CALLER : UNWIND_STUCK;
}

#define VM_EXPORT_SYMBOL(name, symbol) symbol,

const struct runtime_type hotspot_runtime = {
	.exports = { VM_EXPORTS(VM_EXPORT_SYMBOL) },
	.file_name = "libjvm.so",
	.attach = hotspot_attach,
	.free = hotspot_free,
	.step = hotspot_step,
};
