// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * rechunk N < CAPTURE > CAPTURE: the same events in chunks of N, and segments of four chunks. So a
 * small recording gets as many of their edges as a very large one has.
 */
#include <unistd.h>

#include "base/units.h"
#include "format/reader.h"
#include "format/writer.h"

const int out_of_memory_status = 1;

static bool events_copy(struct reader *reader, struct writer *writer, struct error *err)
{
	for (struct batch batch; reader_next(reader, &batch, err);) {
		if (batch.type == BATCH_END)
			return writer_finish(writer, batch.to_ns, err);
		for (size_t i = 0; i < batch.count; i++)
			(batch.type == BATCH_CARRIED ? writer_carry : writer_add)(writer,
										  batch.events[i]);
	}
	return false;
}

int main(int argc, char **argv)
{
	AUTO(names_release) struct names names = { 0 };
	struct error err = { .text = "usage: rechunk N < CAPTURE > CAPTURE" };
	int out = STDOUT_FILENO;
	u64 events;
	struct reader *reader =
		argc == 2 && count_parse(argv[1], &events, &err)
			? reader_open(STDIN_FILENO, &(struct reader_options){ &names }, &err)
			: NULL;
	bool ok = reader;

	if (ok) {
		struct writer *writer = writer_new(
			&(struct writer_options){ .sink = { writer_sink_fd, &out },
						  .start_ns = reader_status(reader)->start_ns,
						  .chunk_events = (u32)events,
						  .segment_events = 4 * events });

		ok = events_copy(reader, writer, &err);
		writer_free(writer);
	}
	reader_free(reader);
	if (!ok)
		fprintf(stderr, "rechunk: %s\n", err.text);
	return !ok;
}
