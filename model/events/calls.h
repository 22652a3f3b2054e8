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
	FIELD(TEXT, note, PUBLIC)

/*
 * What one probed call costs on the recording machine. `inside_ns` falls between its own two
 * timestamps and `outside_ns` in its caller. `idle_ns` is the cost of a probed call that is not
 * recorded. `noise_ns` is the spread of one measurement.
 */
#define FIELDS_CALIBRATION(FIELD) \
	FIELD(UINT, backend, PUBLIC) \
	FIELD(UINT, inside_ns, PUBLIC) \
	FIELD(UINT, outside_ns, PUBLIC) \
	FIELD(UINT, idle_ns, PUBLIC) \
	FIELD(UINT, noise_ns, PUBLIC)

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

#define FIELDS_CALL_ENTER(FIELD) \
	FIELD(UINT, function, PUBLIC) FIELD(UINT, level, PUBLIC) FIELD_SERIAL(FIELD)
#define FIELDS_CALL_EXIT(FIELD) FIELDS_CALL_ENTER(FIELD) FIELD(SINT, ret, PRIVATE)

/* How a call of a user function ended. */
enum call_ending {
	ENDING_RETURN,
	ENDING_JUMP, /* in a tail call of code that is not probed, whose time and result are unknown
		      */
	ENDING_UNSEEN, /* at some earlier time, as by an exception or longjmp() */
	ENDING_KILLED, /* with its program, which has exited or started another */
};

#define FIELDS_CALL_LEFT(FIELD) FIELDS_CALL_ENTER(FIELD) FIELD(UINT, ending, PUBLIC)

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
 * `trial_` events serve the recorder's calibration, and never reach a capture.
 */
#define EVENTS_CALLS(EVENT) \
	EVENT(function, FIELDS_FUNCTION, SETS(function, 1)) \
	EVENT(calibration, FIELDS_CALIBRATION, SETS(calibration, 1)) \
	EVENT(burst, FIELDS_BURST, SETS(burst, 0)) \
	EVENT(root_enter, FIELDS_CALL_ENTER, SETS(root, PER_TASK)) \
	EVENT(root_exit, FIELDS_CALL_EXIT, ENDS(root, PER_TASK)) \
	EVENT(call_enter, FIELDS_CALL_ENTER, STATELESS) \
	EVENT(call_exit, FIELDS_CALL_EXIT, STATELESS) \
	EVENT(root_left, FIELDS_CALL_LEFT, ENDS(root, PER_TASK)) \
	EVENT(call_left, FIELDS_CALL_LEFT, STATELESS) \
	EVENT(goroutine_enter, FIELDS_GOROUTINE_ENTER, SETS(goroutine_call, 2)) \
	EVENT(goroutine_exit, FIELDS_GOROUTINE_EXIT, ENDS(goroutine_call, 2)) \
	EVENT(trial_enter, FIELDS_CALL_ENTER, STATELESS) \
	EVENT(trial_exit, FIELDS_CALL_EXIT, STATELESS)
