// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/findings/phrases.h"

#include <inttypes.h>

#include "replay/spans/frames.h"
#include "replay/spans/sites.h"

#define TITLE_MAX_BYTES 70
#define CHIEF_SHARE 0.6
#define NAMES_TOLD 3
#define NAMED_FROM_SHARE 0.1
#define OWN_FRAMES_TOLD 8 /* the innermost */
#define KERNEL_FRAMES_TOLD 6

void function_phrase(struct buffer *out, const struct text *name)
{
	const size_t start = out->count;
	unsigned depth = 0;

	if (!strstr(name->bytes, "::") || *name->bytes == '<' || strstr(name->bytes, "operator"))
		return buffer_add_string(out, name->bytes);
	for (const char *at = name->bytes; *at && (depth || strcmp(at, " const") != 0); at++) {
		depth += *at == '<' || *at == '(';
		/* What comes before a blank is the type of the result. */
		if (!depth && *at == ' ')
			out->count = start;
		else if (!depth)
			buffer_add_byte(out, (u8)*at);
		depth -= depth && (*at == '>' || *at == ')');
		/* So ends "(anonymous namespace)::". */
		at += !depth && !strncmp(at, ")::", 3) ? 2 : 0;
	}
}

void thread_phrase(struct buffer *out, const struct identity *who, bool titled)
{
	buffer_add_string(out, name_or(who->comm, "a thread"));
	if (identity_has_ids(who))
		buffer_printf(out, " (%" PRIu64 ")", who->tid);
	if (titled && who->title && who->title != who->comm)
		buffer_printf(out, ", \"%.*s%s\",", TITLE_MAX_BYTES, who->title->bytes,
			      who->title->length > TITLE_MAX_BYTES ? "..." : "");
}

bool shares_have_chief(const struct shares *shares)
{
	return shares->count && share_of(shares, shares->items) >= CHIEF_SHARE;
}

void threads_phrase(struct buffer *out, const struct shares *threads, bool titled)
{
	struct shares names = { 0 };

	if (!threads->count)
		return buffer_add_string(out, "another thread");
	if (shares_have_chief(threads))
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

/* Adds those of @frames from the last to the first, but of the outer ones only the outermost if
 * there are over @kept. */
static void frames_add(struct buffer *out, size_t start, const struct frames *frames, size_t kept)
{
	for (size_t i = frames->count; i--;) {
		const bool is_left_out =
			frames->count > kept + 2 && i >= kept && i < frames->count - 1;

		if (is_left_out && i != kept)
			continue;
		buffer_add_string(out, out->count > start ? " > " : "");
		if (is_left_out)
			buffer_add_string(out, "...");
		else
			function_phrase(out, frame_name(frames->items[i]));
	}
}

void stacks_phrase(struct buffer *out, const struct shares *stacks)
{
	AUTO_VEC struct frames common = stacks_common_frames(stacks), user = { 0 }, kernel = { 0 };
	const size_t start = out->count;

	vec_each(&common, frame) {
		const char *name = frame_name(*frame)->bytes;

		if (object_in_kernel((*frame)->object)) {
			if (!strstr(name, "schedule") && !strstr(name, "SYSCALL") &&
			    !strstr(name, "syscall_") && !strstr(name, "sys_call"))
				vec_push(&kernel, *frame);
		} else if (frame_is_own(*frame) ||
			   (!user.count && !strstr(name, "+0x") && !strstr(name, "start") &&
			    !strstr(name, "clone"))) {
			vec_push(&user, *frame);
		}
	}
	frames_add(out, start, &user, OWN_FRAMES_TOLD);
	frames_add(out, start, &kernel, KERNEL_FRAMES_TOLD);
}
