// SPDX-License-Identifier: GPL-2.0-or-later
/* When the draining threads and the pipeline get to see what has been taught. */
#include "bpf/wire/wire.h"
#include "record/naming/known_names.h"
#include "tests/harness/unit.h"

struct fixture {
	struct names names;
	struct userstacks *userstacks;
	struct known_names *known;
	unsigned named_count;
};

struct record {
	struct event event;
	char bytes[16];
};

#define FIELD WIRE_FIELD(WIRE_BYTES, offsetof(struct record, bytes), 5)

static const struct record first = { { .time_ns = 1 }, "first" },
			   other = { { .time_ns = 2 }, "other" };

static void fixture_init(struct fixture *fixture)
{
	u64 pid = (u64)getpid();

	*fixture = (struct fixture){ 0 };
	fixture->userstacks = userstacks_new(
		&(struct userstacks_options){ &fixture->names, { &pid, 1 }, -1, -1, -1 });
	fixture->known = known_names_new(fixture->userstacks);
}

static void fixture_release(struct fixture *fixture)
{
	known_names_free(fixture->known);
	userstacks_free(fixture->userstacks);
	names_release(&fixture->names);
}

static struct text *text_name(void *context, const char *bytes, size_t size_bytes, u8 form UNUSED)
{
	struct fixture *fixture = context;

	fixture->named_count++;
	return text_intern(&fixture->names, bytes, size_bytes);
}

static const char *found(struct fixture *fixture, const struct record *record)
{
	return name_or((struct text *)known_names_find(fixture->known, &record->event, FIELD), "");
}

static const char *recalled(struct fixture *fixture, const struct record *record)
{
	return name_or((struct text *)known_names_recall(fixture->known, &record->event, FIELD),
		       "");
}

TEST(a_lesson_counts_at_once_for_the_pipeline_and_from_the_next_round_for_the_drain)
{
	struct fixture fixture;

	fixture_init(&fixture);

	struct text *text = text_from(&fixture.names, "first");

	known_names_teach(fixture.known, &first.event, FIELD, &text->name, NULL);
	ck_assert_str_eq(recalled(&fixture, &first), "first");
	ck_assert_str_eq(recalled(&fixture, &other), "");
	ck_assert_str_eq(found(&fixture, &first), "");
	known_names_round_begin(fixture.known);
	ck_assert_str_eq(found(&fixture, &first), "first");

	known_names_forget(fixture.known);
	ck_assert_str_eq(recalled(&fixture, &first), "");
	ck_assert_str_eq(found(&fixture, &first), "first");
	known_names_round_begin(fixture.known);
	ck_assert_str_eq(found(&fixture, &first), "");

	/* The blocks of the round before may still be waiting for the next take. */
	known_names_advance(fixture.known);
	ck_assert_uint_eq(text->name.references, 2);
	known_names_advance(fixture.known);
	ck_assert_uint_eq(text->name.references, 1);
	name_drop(text);
	fixture_release(&fixture);
}

TEST(a_text_that_the_drain_keeps_missing_is_taught_ahead_of_its_events)
{
	struct fixture fixture;

	fixture_init(&fixture);
	ck_assert_str_eq(found(&fixture, &other), "");
	for (unsigned i = 0; i < 10; i++)
		ck_assert_str_eq(found(&fixture, &first), "");
	known_names_teach_wanted(fixture.known, text_name, &fixture);
	ck_assert_uint_eq(fixture.named_count, 1);
	known_names_round_begin(fixture.known);
	ck_assert_str_eq(found(&fixture, &first), "first");
	ck_assert_str_eq(found(&fixture, &other), "");
	fixture_release(&fixture);
}

/* What the table says of a stack of four kernel addresses, once taught @lesson if there is one. */
static const char *stack_recalled(struct fixture *fixture, u32 flags, const u64 *addresses,
				  struct text *lesson)
{
	const size_t size_bytes = sizeof(struct wire_stack) + 4 * sizeof(u64);
	const u64 field = WIRE_FIELD(WIRE_STACK, sizeof(struct event), size_bytes);
	AUTO_FREE struct event *event = xcalloc(1, sizeof(*event) + size_bytes);
	struct wire_stack *stack = (void *)(event + 1);

	event->time_ns = 1;
	*stack = (struct wire_stack){ .kernel_count = 4, .flags = flags };
	memcpy(stack->addresses, addresses, 4 * sizeof(u64));
	if (lesson)
		known_names_teach(fixture->known, event, field, &lesson->name, NULL);
	return name_or((struct text *)known_names_recall(fixture->known, event, field), "");
}

TEST(what_an_interrupt_stopped_counts_only_in_a_stack_that_shows_it)
{
	const u64 timer[] = { 1, 2, 9, 4 }, elsewhere[] = { 1, 2, 9, 5 }, disk[] = { 1, 3, 9, 4 };
	const u32 alone = WIRE_STACK_IN_INTERRUPT;
	struct fixture fixture;

	fixture_init(&fixture);
	known_names_teach_interrupt_entry(fixture.known, 9);

	struct text *text = text_from(&fixture.names, "timer");

	ck_assert_str_eq(stack_recalled(&fixture, alone, timer, text), "timer");
	ck_assert_str_eq(stack_recalled(&fixture, alone, elsewhere, NULL), "timer");
	ck_assert_str_eq(stack_recalled(&fixture, alone, disk, NULL), "");
	ck_assert_str_eq(stack_recalled(&fixture, 0, timer, NULL), "");
	ck_assert_str_eq(stack_recalled(&fixture, 0, timer, text), "timer");
	ck_assert_str_eq(stack_recalled(&fixture, 0, elsewhere, NULL), "");
	name_drop(text);
	fixture_release(&fixture);
}
