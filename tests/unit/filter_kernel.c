// SPDX-License-Identifier: GPL-2.0-or-later
/* What is given to the kernel, run here the way that bpf/lib/filter.h runs it. */
#include "filters/kernel.h"
#include "tests/unit/filters/generate.h"

#define TASK_FIELDS (FIELD_BIT(pid) | FIELD_BIT(cpu) | FIELD_BIT(comm) | FIELD_BIT(cgroup))

static const struct kernel_knowledge knowledge[KIND_COUNT] = {
	[KIND_cpu] = { TASK_FIELDS },
	[KIND_io] = { TASK_FIELDS | FIELD_BIT(device) | FIELD_BIT(op) | FIELD_BIT(sector) |
			      FIELD_BIT(bytes),
		      FIELD_op },
	[KIND_syscall] = { TASK_FIELDS | FIELD_BIT(syscall), FIELD_syscall },
};

static bool table_matches(const struct kernel_filter *kernel, s64 pattern, const char *text)
{
	const struct pattern_state *states =
		kernel->states.items + kernel->plan.patterns[pattern].first_state;
	u16 state = PATTERN_START;

	for (; *text; text++)
		state = states[state].next[(u8)*text];
	return states[state].accepts;
}

static enum filter_outcome step_run(const struct kernel_filter *kernel,
				    const struct filter_step *step, const struct plain_span *span,
				    s64 *slot)
{
	const char *text = span->texts[step->field];

	if (!step_reads_field(step))
		return filter_calculate(step, slot, slot[1]);
	if (!text && !(span->has_number >> step->field & 1))
		return FILTER_ABSENT;
	if (text && FILTER_SCANNED_FIELDS >> step->field & 1)
		return table_matches(kernel, step->low, text) ? FILTER_YES : FILTER_NO;
	if (text)
		return kernel_filter_matches(kernel, step->field, text) >> step->low & 1
			       ? FILTER_YES
			       : FILTER_NO;
	*slot = span->numbers[step->field];
	return step->opcode == FILTER_LOAD ? FILTER_YES : filter_within(step, *slot);
}

static bool kernel_keeps(const struct kernel_filter *kernel, enum kind kind,
			 const struct plain_span *span)
{
	s64 slots[FILTER_KERNEL_SLOTS] = { 0 };
	u32 at = kernel->plan.entries[kind];

	for (u32 i = 0; i < kernel->plan.longest_run && at >= FILTER_FIRST_STEP; i++) {
		const struct filter_step *step = &kernel->steps.items[at];

		at = filter_successor(step, step_run(kernel, step, span, &slots[step->slot]));
	}
	return at == FILTER_ACCEPT;
}

struct lowered {
	struct filter *filter;
	struct kernel_filter kernel;
	struct error err;
};

static void lowered_release(struct lowered *lowered)
{
	kernel_filter_release(&lowered->kernel);
	filter_free(lowered->filter);
}

static bool lower(struct lowered *lowered, const char *text, struct kinds kinds)
{
	lowered->filter = filter_from(text, kinds, &lowered->err);
	return lowered->filter && kernel_filter_init(&lowered->kernel, lowered->filter, kinds,
						     knowledge, &lowered->err);
}

TEST(the_kernel_keeps_what_the_analyzer_would)
{
	unsigned kept = 0;

	for (unsigned seed = 0; seed < 2000; seed++) {
		AUTO(generator_release) struct generator generator;
		AUTO(lowered_release) struct lowered lowered = { 0 };

		generator_init(&generator, seed);

		u32 expected = condition_generate(&generator, seed % 3);

		if (!lower(&lowered, buffer_string(&generator.text), kinds_named("cpu,io")))
			ck_abort_msg("seed %u: %s", seed, lowered.err.text);
		ck_assert(!lowered.kernel.lets_more[KIND_io]);
		for (size_t i = 0; i < SAMPLE_SPANS; i++) {
			const struct plain_span *request = &generator.spans[i];
			struct plain_span sample = *request;

			sample.has_number &= TASK_FIELDS;
			sample.texts[FIELD_device] = NULL;
			if (kernel_keeps(&lowered.kernel, KIND_io, request) !=
				    (expected >> i & 1) ||
			    kernel_keeps(&lowered.kernel, KIND_cpu, &sample) !=
				    plain_span_matches(lowered.filter, &sample))
				ck_abort_msg("seed %u: %.1000s", seed,
					     buffer_string(&generator.text));
			kept += expected >> i & 1;
		}
	}
	ck_assert_uint_gt(kept, 10000);
}

TEST(only_the_kinds_that_reach_a_test_must_know_it)
{
	const struct plain_span openat = { .texts[FIELD_syscall] = "openat" };
	const struct plain_span reading = { .texts[FIELD_syscall] = "read" };
	AUTO(lowered_release) struct lowered lowered = { 0 };

	ck_assert(lower(&lowered, "name =~ '^open' && kind == syscall || kind == tcp",
			kinds_named("cpu,syscall,tcp")));
	ck_assert_uint_eq(lowered.kernel.plan.entries[KIND_cpu], FILTER_REJECT);
	ck_assert_uint_eq(lowered.kernel.plan.entries[KIND_tcp], FILTER_ACCEPT);
	ck_assert(kernel_keeps(&lowered.kernel, KIND_syscall, &openat));
	ck_assert(!kernel_keeps(&lowered.kernel, KIND_syscall, &reading));
}

static void assert_refused(const char *text, struct kinds kinds, const char *message)
{
	AUTO(lowered_release) struct lowered lowered = { 0 };

	ck_assert(!lower(&lowered, text, kinds));
	ck_assert_contains(lowered.err.text, message);
}

static void assert_chain_refused(const char *test, unsigned count, const char *message)
{
	AUTO_BUFFER struct buffer text = { 0 };

	for (unsigned i = 0; i < count; i++)
		buffer_printf(&text, "%s%u || ", test, i);
	buffer_add_string(&text, "false");
	assert_refused(buffer_string(&text), kinds_named("cpu"), message);
}

TEST(what_the_kernel_cannot_test_lets_the_span_through)
{
	static const struct {
		const char *text;
		bool keeps_one, keeps_two; /* of the requests with those pids */
	} cases[] = {
		{ "errno == EIO && pid == 1", true, false },
		{ "pid == 1 && duration > 1ms", true, false },
		{ "pid == 1 || duration > 1ms", true, true },
		{ "!(duration > 1ms) && pid != 1", false, true },
		{ "pid == 2 && duration * 2 > 3ms", false, true },
		{ "1+(1+(1+(1+(1+(1+(1+(1+pid))))))) > 99", true, true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO(lowered_release) struct lowered lowered = { 0 };
		struct plain_span span = { .has_number = FIELD_BIT(pid), .numbers[FIELD_pid] = 1 };

		ck_assert(lower(&lowered, cases[i].text, kinds_named("io")));
		ck_assert(lowered.kernel.lets_more[KIND_io]);
		ck_assert_int_eq(kernel_keeps(&lowered.kernel, KIND_io, &span), cases[i].keeps_one);
		span.numbers[FIELD_pid] = 2;
		ck_assert_int_eq(kernel_keeps(&lowered.kernel, KIND_io, &span), cases[i].keeps_two);
	}
}

TEST(what_is_too_large_for_the_kernel_is_refused)
{
	assert_chain_refused("comm == a", 65, "at most 64 tests of text");
	assert_chain_refused("pid == ", 257, "too long for the kernel");
}
