// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/findings/phrases.h"

#include <inttypes.h>

#include "replay/spans/frames.h"
#include "replay/spans/sites.h"

#define TITLE_MAX_BYTES 70
#define CHIEF_SHARE 0.6
#define NAMES_TOLD 3
#define NAMED_FROM_SHARE 0.1
#define OWN_FRAMES_TOLD 4 /* at each end of a path */
#define KERNEL_FRAMES_TOLD 3

void thread_phrase(struct buffer *out, const struct identity *who, bool titled)
{
	buffer_add_string(out, name_or(who->comm, "a thread"));
	if (identity_has_ids(who))
		buffer_printf(out, " (%" PRIu64 ")", who->tid);
	if (titled && who->title && who->title != who->comm)
		buffer_printf(out, ", \"%.*s%s\",", TITLE_MAX_BYTES, who->title->bytes,
			      who->title->length > TITLE_MAX_BYTES ? "..." : "");
}

void threads_phrase(struct buffer *out, const struct shares *threads, bool titled)
{
	struct shares names = { 0 };

	if (!threads->count)
		return buffer_add_string(out, "another thread");
	if (share_of(threads, threads->items) >= CHIEF_SHARE)
		return thread_phrase(out, threads->items->who, titled);
	vec_each(threads, thread)
		shares_add(&names, NULL, thread->who->comm, thread->amount);
	shares_sort(&names);
	buffer_printf(out, "%s%zu threads (", threads->overflowed ? "over " : "", threads->count);
	for (size_t i = 0; i < MIN(names.count, NAMES_TOLD); i++)
		buffer_printf(out, "%s%s", i ? ", " : "", name_or(names.items[i].what, "unnamed"));
	buffer_add_string(out, names.count > NAMES_TOLD ? ", ...)" : ")");
	shares_release(&names);
}

void names_phrase(struct buffer *out, const struct shares *names)
{
	for (size_t i = 0; i < MIN(names->count, NAMES_TOLD); i++) {
		const double share = share_of(names, &names->items[i]);

		if (i && share < NAMED_FROM_SHARE)
			break;
		buffer_printf(out, "%s%s", i ? " or " : "",
			      name_or(names->items[i].what, "unknown"));
		if (share < 1 - NAMED_FROM_SHARE / 2)
			buffer_printf(out, " (%.0f%%)", 100 * share);
	}
}

static bool frame_is_common(const struct shares *stacks, const struct frame *frame)
{
	u64 having = 0;

	vec_each(stacks, share) {
		const struct stack *stack = share->what;
		bool has = false;

		for (u32 i = 0; stack && i < stack->count && !has; i++)
			has = stack->frames[i] == frame;
		having += has ? share->amount : 0;
	}
	return !frame_is_mark(frame) && 2 * having > stacks->total;
}

struct frames {
	VEC_MEMBERS(struct frame *);
};

/* Those of the stack that has most of them, each once, leaf first. Free `items`. */
static struct frames common_frames(const struct shares *stacks)
{
	const size_t tried = 8;
	struct frames best = { 0 };

	for (size_t i = 0; i < MIN(stacks->count, tried); i++) {
		const struct stack *stack = stacks->items[i].what;
		struct frames common = { 0 };

		for (u32 at = 0; stack && at < stack->count; at++) {
			bool is_new = true;

			vec_each(&common, earlier)
				is_new &= *earlier != stack->frames[at];
			if (is_new && frame_is_common(stacks, stack->frames[at]))
				vec_push(&common, stack->frames[at]);
		}
		free((void *)(common.count > best.count ? TAKE_LEAVING(best, common) : common)
			     .items);
	}
	return best;
}

const struct text *stacks_function(const struct shares *stacks)
{
	AUTO_VEC struct frames common = common_frames(stacks);

	vec_each(&common, frame)
		if (frame_is_own(*frame))
			return frame_name(*frame);
	return NULL;
}

/* Adds those of @frames from the last to the first, with only @kept at each end. */
static void frames_add(struct buffer *out, size_t start, const struct frames *frames, size_t kept)
{
	for (size_t i = frames->count; i--;) {
		const bool is_left_out =
			frames->count > 2 * kept + 1 && i >= kept && i < frames->count - kept;

		if (!is_left_out || i == kept)
			buffer_printf(out, "%s%.120s", out->count > start ? " > " : "",
				      is_left_out ? "..." : frame_name(frames->items[i])->bytes);
	}
}

void stacks_phrase(struct buffer *out, const struct shares *stacks, const struct text *from)
{
	AUTO_VEC struct frames common = common_frames(stacks), user = { 0 }, kernel = { 0 };
	const size_t start = out->count;

	vec_each(&common, frame) {
		const char *name = frame_name(*frame)->bytes;

		if (object_in_kernel((*frame)->object)) {
			if (!strstr(name, "schedule") && !strstr(name, "SYSCALL") &&
			    !strstr(name, "syscall_") && !strstr(name, "sys_call"))
				vec_push(&kernel, *frame);
		} else if (frame_is_own(*frame) || (!user.count && !strstr(name, "+0x"))) {
			vec_push(&user, *frame);
		}
		if (frame_name(*frame) == from && user.count)
			break;
	}
	frames_add(out, start, &user, OWN_FRAMES_TOLD);
	frames_add(out, start, &kernel, KERNEL_FRAMES_TOLD);
}
