// SPDX-License-Identifier: GPL-2.0-or-later
/* `--bpf-prog`: the runs, time and counters of another BPF program. */
#pragma once

#include "bpf/wire/counters.h"
#include "record/sources/recording.h"

/* All zeros but for the id, to start with. */
struct watched_program {
	u64 id; /* or 0 for none */
	bool opened, probed;
	int fd, statistics_fd;
	char *name;
	struct bpf_link *entry, *exit;
	/* As last read */
	u64 read_ns, runs, run_ns;
	struct counts sum;
};

/* The steps of a source. With @counted, it is probed if the kernel allows. */
bool watched_prepare(struct watched_program *program, struct recording *recording, bool counted,
		     struct error *err);
bool watched_configure(const struct watched_program *program, struct loader *loader,
		       struct error *err);
bool watched_attach(struct watched_program *program, struct loader *loader, struct error *err);

/* Notes what it has done since the last call. The first only sets the base. */
void watched_read(struct watched_program *program, struct recording *recording);
void watched_release(struct watched_program *program);
