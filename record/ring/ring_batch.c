// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/ring/ring_batch.h"

#include "base/buffer.h"
#include "bpf/wire/wire.h"

#define NOTE_TEXT_MAX_BYTES 30000

struct ring_batch *ring_batch_of_note(const struct event *note, u64 time_ns)
{
	size_t fixed_bytes = event_size(note);
	AUTO_BUFFER struct buffer texts = { 0 };
	struct any_event copy;

	memcpy(&copy, note, fixed_bytes);
	for (u32 left = event_infos[note->type].text_columns; left; left &= left - 1) {
		union cell *cell = &copy.cells[__builtin_ctz(left)];
		const char *string = cell->name;

		if (!string)
			continue;
		size_t length = strnlen(string, NOTE_TEXT_MAX_BYTES);

		cell->number = WIRE_FIELD(WIRE_BYTES | (string[length] ? WIRE_CUT : 0),
					  fixed_bytes + texts.count, length);
		buffer_add(&texts, string, length);
	}
	u32 size_bytes = (u32)(fixed_bytes + texts.count + 7) & ~7U;
	const u32 placed_bytes = offsetof(struct placed_record, event) + size_bytes;
	struct ring_batch *batch = xcalloc(1, sizeof(*batch) + placed_bytes);
	u8 *record = batch->records + offsetof(struct placed_record, event);

	batch->cpu = note->cpu;
	batch->size_bytes = placed_bytes;
	copy.head.words = (u16)(size_bytes / 8);
	copy.head.time_ns = time_ns;
	memcpy(record, &copy, fixed_bytes);
	memcpy(record + fixed_bytes, buffer_string(&texts), texts.count);
	return batch;
}

void ring_batch_free(struct ring_batch *batch)
{
	block_free(batch->block);
	vec_release(&batch->names);
	free(batch);
}
