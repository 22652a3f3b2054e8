// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The source `calls`: entries and exits of functions. A tree starts when a root is entered with no
 * tree open, and holds every probed function that runs beneath it in the same context.
 */
#pragma once

enum call_backend {
	BACKEND_FENTRY,
	BACKEND_MULTI,
	BACKEND_KPROBE,
	BACKEND_UPROBE,
	BACKEND_COUNT,
};

/* `ret` is already extended from the function's own width, by its sign. */
enum return_type {
	RETURN_UNKNOWN, /* the whole register, for want of a type */
	RETURN_VOID,
	RETURN_SIGNED,
	RETURN_UNSIGNED,
	RETURN_BOOL,
	RETURN_POINTER,
};

enum function_flag {
	FUNCTION_ROOT = 1, /* every call is measured; others only beneath a root */
	FUNCTION_BURST = 2, /* chosen by the recorder, and live for moments only */
	FUNCTION_USER = 4,
};

#define FUNCTION_MAX_ID 0xffff

/*
 * Defines a probe's id, and marks when it becomes `live` and when it stops. Calls can fire a
 * little outside those marks, while the probe is attached or detached; every call in a tree that
 * lies wholly inside them is recorded. Clones (`NAME.isra.0`) have ids of their own and the plain
 * name. `object` is the module or user binary, and is absent for the kernel itself. `alias` is the
 * `-f` argument where that is not the name (`sys:openat`). `note` says why it was never live.
 */
#define FIELDS_FUNCTION(FIELD) \
	FIELD(UINT, id, PUBLIC) \
	FIELD(UINT, live, PUBLIC) \
	FIELD(UINT, flags, PUBLIC) \
	FIELD(UINT, backend, PUBLIC) \
	FIELD(UINT, return_type, PUBLIC) \
	FIELD(TEXT, name, PUBLIC) \
	FIELD(TEXT, object, PUBLIC) \
	FIELD(TEXT, alias, PUBLIC) \
	FIELD(TEXT, note, PUBLIC) \
	FIELD(UINT, lookup_steps, PUBLIC)

/*
 * What one probed call costs on the recording machine. `inside_ns` falls between its own two
 * timestamps and `outside_ns` in its caller. `idle_ns` is the cost of a probed call that is not
 * recorded. `noise_ns` is the spread of one measurement. `tail_ns` is what a `tail` call saves of
 * `outside_ns`.
 */
#define FIELDS_CALIBRATION(FIELD) \
	FIELD(UINT, backend, PUBLIC) \
	FIELD(UINT, inside_ns, PUBLIC) \
	FIELD(UINT, outside_ns, PUBLIC) \
	FIELD(UINT, idle_ns, PUBLIC) \
	FIELD(UINT, noise_ns, PUBLIC) \
	FIELD(UINT, tail_ns, PUBLIC)

/* While `active`, the recorder's own probes (and attaching them) slow the machine down. */
#define FIELDS_BURST(FIELD) FIELD(UINT, active, PUBLIC)

/*
 * `level` holds the depth in the tree and the context. Trees in CONTEXT_TASK belong to the event's
 * task; the others belong to its CPU, and the task is merely the interrupted one. A depth other
 * than the expected one means that events are missing, as when return probes run out. So does a gap
 * in `serial`, which counts the call events of that task or CPU and context.
 */
#define CALL_LEVEL(depth, context) ((depth) << 2 | (context))
#define CALL_DEPTH(level) ((level) >> 2)
#define CALL_CONTEXT(level) ((level)&3)

#define FIELDS_CALL(FIELD) \
	FIELD(UINT, function, PUBLIC) FIELD(UINT, level, PUBLIC) FIELD_SERIAL(FIELD)
#define FIELDS_CALL_ENTER(FIELD) FIELDS_CALL(FIELD) FIELD(UINT, path, PUBLIC)
#define FIELDS_CALL_EXIT(FIELD) FIELDS_CALL(FIELD) FIELD(SINT, ret, PRIVATE)

/*
 * An entry's `path` says how the probed call around it led to this one. It was directly, unless a
 * `call_path` with that id has the functions between the two, the innermost first. A `tail` call
 * returns to the return probe of the call around it, and the kernel handles both at once.
 */
#define PATH_UNCHECKED 0
#define PATH_UNKNOWN 1
#define FRAME_UNKNOWN "[unknown]"
#define FIELDS_CALL_PATH(FIELD) \
	FIELD(UINT, id, PUBLIC) FIELD(STACK, stack, PUBLIC) FIELD(UINT, tail, PUBLIC)

/* The stack when a path is first seen. `outer` is the caller of `caller`, which returns to `end`.
 */
#define FIELDS_PATH_WALK(FIELD) \
	FIELD(UINT, path, PUBLIC) \
	FIELD(UINT, function, PUBLIC) \
	FIELD(UINT, caller, PUBLIC) \
	FIELD(UINT, outer, PUBLIC) \
	FIELD(UINT, end, PRIVATE) \
	FIELD(UINT, tail, PUBLIC) \
	FIELD(UINT, context, PUBLIC) FIELD(UINT, cost_ns, PUBLIC) FIELD(STACK, stack, PUBLIC)

/*
 * What probes cost beyond the calibrated cost of the recorded calls. It falls in the innermost open
 * call of that context, or where there is none, in the interrupt handler.
 */
#define FIELDS_PROBE_COST(FIELD) FIELD(UINT, context, PUBLIC) FIELD(UINT, cost_ns, PUBLIC)

/* Who called the root that was just entered. Taking the stack cost that call `cost_ns`. */
#define FIELDS_ROOT_STACK(FIELD) \
	FIELDS_PROBE_COST(FIELD) FIELD(UINT, goroutine, PUBLIC) FIELD(STACK, stack, PUBLIC)

/*
 * The arguments of the root that was just entered follow, as fields of their own. It repeats the
 * entry's `function`, `level` and `serial`. Reading them cost that call `cost_ns`.
 */
#define FIELDS_CALL_ARGS(FIELD) \
	FIELDS_CALL(FIELD) \
	FIELD(UINT, goroutine, PUBLIC) FIELD(UINT, cost_ns, PUBLIC) FIELD(UINT, absent, PUBLIC)

/*
 * While `wide`, every kernel function that can have a probe has one, and is defined when it is
 * first called. While `changing`, probes cost more than the calibration says. While `rough`, what
 * they cost depends on the function: each of its `lookup_steps` adds at least `step_ps`
 * picoseconds.
 */
#define FIELDS_PROBING(FIELD) \
	FIELD(UINT, wide, PUBLIC) \
	FIELD(UINT, changing, PUBLIC) FIELD(UINT, rough, PUBLIC) FIELD(UINT, step_ps, PUBLIC)

/* How a call ended, where that need not be by its return. */
enum call_ending {
	ENDING_RETURN,
	ENDING_JUMP, /* in a tail call of code that is not probed, whose time and result are unknown
		      */
	ENDING_UNSEEN, /* at some earlier time, as by an exception or longjmp() */
	ENDING_KILLED, /* with its program, which has exited or started another */
	ENDING_UNPROBED, /* later, for its probe is gone, as are those of the calls inside it */
};

#define FIELDS_CALL_LEFT(FIELD) FIELDS_CALL(FIELD) FIELD(UINT, ending, PUBLIC)

/*
 * A goroutine moves between threads, so its calls form a tree of their own. `goroutine` is a key
 * for that one tree. The event's task is the thread that was running it.
 */
#define FIELDS_GOROUTINE_CALL(FIELD) \
	FIELD(UINT, goroutine, PUBLIC) \
	FIELD(UINT, level, PUBLIC) FIELD(UINT, function, PUBLIC) FIELD_SERIAL(FIELD)
#define FIELDS_GOROUTINE_ENTER(FIELD) FIELDS_GOROUTINE_CALL(FIELD) FIELD(UINT, process, PUBLIC)
#define FIELDS_GOROUTINE_EXIT(FIELD) \
	FIELDS_GOROUTINE_CALL(FIELD) FIELD(UINT, ending, PUBLIC) FIELD(SINT, ret, PRIVATE)

/*
 * A root in CONTEXT_TASK at depth 0 has `root_` events, which are carried across segments. The
 * `trial_` events and `path_walk` serve the recorder, and never reach a capture.
 */
#define EVENTS_CALLS(EVENT) \
	EVENT(function, FIELDS_FUNCTION, SETS(function, 1)) \
	EVENT(calibration, FIELDS_CALIBRATION, SETS(calibration, 1)) \
	EVENT(burst, FIELDS_BURST, SETS(burst, 0)) \
	EVENT(root_enter, FIELDS_CALL, SETS(root, PER_TASK)) \
	EVENT(root_exit, FIELDS_CALL_EXIT, ENDS(root, PER_TASK)) \
	EVENT(call_enter, FIELDS_CALL_ENTER, STATELESS) \
	EVENT(call_exit, FIELDS_CALL_EXIT, STATELESS) \
	EVENT(root_left, FIELDS_CALL_LEFT, ENDS(root, PER_TASK)) \
	EVENT(call_left, FIELDS_CALL_LEFT, STATELESS) \
	EVENT(goroutine_enter, FIELDS_GOROUTINE_ENTER, SETS(goroutine_call, 2)) \
	EVENT(goroutine_exit, FIELDS_GOROUTINE_EXIT, ENDS(goroutine_call, 2)) \
	EVENT(call_path, FIELDS_CALL_PATH, SETS(call_path, 1)) \
	EVENT(probe_cost, FIELDS_PROBE_COST, STATELESS) \
	EVENT(root_stack, FIELDS_ROOT_STACK, STATELESS) \
	EVENT(root_args, FIELDS_CALL_ARGS, SETS(root_args, PER_TASK)) \
	EVENT(call_args, FIELDS_CALL_ARGS, STATELESS) \
	EVENT(probing, FIELDS_PROBING, SETS(probing, 0)) \
	EVENT(path_walk, FIELDS_PATH_WALK, STATELESS) \
	EVENT(trial_enter, FIELDS_CALL_ENTER, STATELESS) \
	EVENT(trial_exit, FIELDS_CALL_EXIT, STATELESS)
