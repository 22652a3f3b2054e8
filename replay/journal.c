// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A slice knows only its own part of a capture's facts, coverage and loss. So it keeps the events
 * that tell of those, and they are replayed in one piece afterwards.
 */
#include "replay/modules.h"
#include "replay/slice_run.h"
#include "replay/stages.h"

static void entry_add(struct replay *replay, struct journal_entry entry)
{
	vec_push(&replay->request->slice->result->journal.entries, entry);
}

/* Without what a newer krec has added to it, whose description belongs to the reader. */
static struct event *builtin_copy(const struct event *event)
{
	struct event *copy = xmemdup(event, event_info_size(&event_infos[event_base(event)]));

	copy->type = event_base(event);
	return copy;
}

static void on_description(void *self, struct task *task UNUSED, const struct event *event)
{
	struct replay *replay = stage_replay(self);

	if (replay->quiet)
		return;

	struct event *copy = builtin_copy(event);

	event_hold(copy);
	entry_add(replay, (struct journal_entry){ copy, replay->carried });
}

void journal_note_gap(struct replay *replay, u64 from_ns, u64 to_ns)
{
	entry_add(replay, (struct journal_entry){ .gap_from_ns = from_ns, .gap_to_ns = to_ns });
}

static void journal_start(void *self)
{
	struct replay *replay = stage_replay(self);
	const struct event_types basic = stages_basic_events();

	for (enum event_type type = EVENT_NONE + 1; type < EVENT_TYPE_COUNT; type++)
		if (basic.has[type] ||
		    (replay->hooks[type].count && event_describes(&event_infos[type])))
			vec_push(&replay->hooks[type], (struct hook){ on_description, self });
}

static bool is_asked_for(const struct replay_request *request)
{
	return request->slice;
}

const struct replay_module journal_module = { .is_asked_for = is_asked_for,
					      .resumes = true,
					      .start = journal_start };

static struct event *event_adopt(struct adoption *adoption, const struct event *event)
{
	const struct event_info *info = event_info(event);
	struct event *copy = builtin_copy(event);

	for (u32 left = info->text_columns | info->stack_columns; left; left &= left - 1) {
		union cell *cell = &event_cells(copy)[__builtin_ctz(left)];

		cell->name = name_hold(name_adopt(adoption, cell->name));
	}
	return copy;
}

static void counts_add(struct call_counts *into, const struct call_counts *from)
{
	into->entries += from->entries;
	into->missed_exits += from->missed_exits;
	into->corrected += from->corrected;
	into->overcorrected += from->overcorrected;
	into->corrected_ns += from->corrected_ns;
	into->surplus_ns += from->surplus_ns;
}

void journal_append(struct journal *into, const struct journal *from, struct adoption *adoption)
{
	for (size_t i = 0; i < from->calls.count; i++) {
		const u32 index =
			function_adopt(adoption, adoption->from->functions.all.items[i])->index;

		vec_extend(&into->calls, index + 1U);
		counts_add(&into->calls.items[index], &from->calls.items[i]);
	}
	vec_each(&from->entries, entry) {
		vec_push(&into->entries, *entry);
		if (entry->event)
			vec_last(&into->entries).event = event_adopt(adoption, entry->event);
	}
	tallies_merge(&into->tallies, &from->tallies);
	into->has_goroutines |= from->has_goroutines;
	into->has_uncalibrated_calls |= from->has_uncalibrated_calls;
	into->has_rough_calls |= from->has_rough_calls;
	into->unknown_events += from->unknown_events;
	into->status = from->status;
	into->to_ns = from->to_ns;
	into->read_to_end = from->read_to_end;
}

void journal_apply(const struct journal *journal, struct replay_tables *tables,
		   const struct replay_request *request, struct capture *capture)
{
	AUTO_VEC struct tallies repeated = { 0 };
	const struct replay_request own = { request->kinds, request->fields,
					    .stopped = &(bool){ true }, .tallies = &repeated };
	struct replay replay = { tables, &own, capture, .floor_ns = journal->status.start_ns };

	capture->replay = &replay;
	capture->status = journal->status;
	capture->from_ns = journal->status.start_ns;
	capture->to_ns = journal->to_ns;
	capture->read_to_end = journal->read_to_end;
	capture->unknown_events = journal->unknown_events;
	capture->has_goroutines = journal->has_goroutines;
	capture->has_uncalibrated_calls = journal->has_uncalibrated_calls;
	capture->has_rough_calls = journal->has_rough_calls;
	stages_start(&replay);
	vec_each(&journal->entries, entry) {
		replay.carried = entry->carried;
		if (!entry->event) {
			replay_gap(&replay, entry->gap_from_ns, entry->gap_to_ns);
			continue;
		}
		replay.now_ns = MAX(replay.now_ns, entry->event->time_ns);
		hooks_run(&replay, entry->event);
	}
	stages_cut(&replay, capture->to_ns);
	stages_finish(&replay);
	capture->replay = NULL;
	for (size_t i = 0; i < journal->calls.count; i++)
		counts_add(&tables->functions.all.items[i]->counts, &journal->calls.items[i]);
	tallies_merge(request->tallies, &journal->tallies);
}

void journal_release(struct journal *journal)
{
	vec_each(&journal->entries, entry)
		event_free(entry->event);
	vec_release(&journal->entries);
	vec_release(&journal->tallies);
	vec_release(&journal->calls);
}
