// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A source is a file in bpf/ and one in record/sources/ that defines NAME_source, for its row in
 * model/sources.h. Its tp_btf programs are loaded and attached for it (see record/load/loader.h),
 * so every step here is optional. `self` is its state, zeroed at first, into which its options are
 * parsed.
 *
 * Where a step fails, a source that the user named ends the run; any other is dropped with a line
 * that says why.
 */
#pragma once

#include "base/options.h"
#include "model/sources.h"

struct recording;

struct source {
	enum source_id id;
	bool by_default;
	bool often_impossible; /* so only the capture says that `prepare` failed */
	bool attach_last; /* it would record the others being attached */
	const struct option_spec *options;
	size_t state_bytes;

	/* Takes an item of -e that names events, not a source. */
	void (*choose)(void *self, const char *pattern, bool adding);
	/* Answers --list, in place of a recording. */
	bool (*list)(void *self, struct recording *recording, const char *pattern, FILE *out,
		     struct error *err);
	/* Whether its options ask for it, as `-f` does for `calls`. */
	bool (*implied)(const void *self);
	/* Once, before loading: checks what it needs of the kernel. */
	bool (*prepare)(void *self, struct recording *recording, struct error *err);
	/* Before each attempt to load: sets variables, sizes maps and enables optional programs. */
	bool (*configure)(void *self, struct recording *recording, struct error *err);
	/* With the rings on, before the capture starts: what it notes now holds from the start. */
	bool (*attach)(void *self, struct recording *recording, struct error *err);
	/* Just after the capture has started, and before COMMAND does. */
	void (*start)(void *self, struct recording *recording);
	/* A few times a second, on the main thread. It must be quick. */
	void (*tick)(void *self, struct recording *recording);
	/* On the main thread, when @cpu has been online since @since_ns. Its perf events are dead.
	 */
	void (*cpu_online)(void *self, struct recording *recording, uint32_t cpu,
			   uint64_t since_ns);
	/* Just before the rings go off. It must be quick, so slow detaching waits for `release`. */
	void (*stop)(void *self, struct recording *recording);
	/* Once the capture is complete: tells the user what they may not have expected. */
	void (*sum_up)(const void *self, struct recording *recording);

	/* The arguments of the kanalyze command that is the natural next step. The caller frees
	 * them. */
	char *(*suggest)(const void *self, const char *capture);
	/* Always, at the very end, whichever steps ran. */
	void (*release)(void *self, struct recording *recording);
};

#define SOURCE_DECLARE(name, summary) extern const struct source name##_source;
SOURCES(SOURCE_DECLARE)

/* A source in one run. */
struct source_use {
	const struct source *source;
	void *self;
	bool on, named;
	/* For its coverage event; see model/events/notes.h. The note is owned. */
	uint64_t threshold_ns, one_in;
	char *note;
	uint64_t misses; /* of its programs, already counted as loss */
};

struct source_uses {
	VEC_MEMBERS(struct source_use);
};

/* One for each source that krec has, in the order of their ids, and all off. */
struct source_uses sources_new(void);

/* Applies each `-e` list, and the sources' own options. */
bool sources_choose(struct source_uses *uses, const struct strings *lists, struct error *err);

/* The source that answers --list @pattern. */
struct source_use *sources_find_lister(const struct source_uses *uses, const char *pattern);

uint32_t sources_mask(const struct source_uses *uses);

/* NULL if krec has no such source. */
struct source_use *sources_find(const struct source_uses *uses, enum source_id id);

/* Whether the source's own options ask for it. */
bool sources_imply(const struct source_uses *uses, enum source_id id);
