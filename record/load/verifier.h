// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Has the kernel verify programs side by side, which is most of the start-up. libbpf would load
 * them one after another. So for the sections that verifier.c lists, libbpf only relocates the
 * instructions, and loads an empty program that nothing uses. The real programs are loaded here,
 * and their descriptors stay here: ask verifier_fd(), not libbpf.
 */
#pragma once

#include <stdbool.h>

#define RAW_TRACEPOINT_SECTION "tp_btf/"
#define CLASSIC_TRACEPOINT_SECTION "tracepoint/"

struct bpf_program;
struct btf;
struct verifier;

/*
 * It must outlive the objects. A process can have only one, ever: libbpf 1.1 keeps a freed pointer
 * once its last handler is unregistered. If @verbose, refusals are printed.
 */
struct verifier *verifier_new(const struct btf *kernel, bool verbose);
void verifier_free(struct verifier *verifier);

/* Closes the programs of the last object. */
void verifier_reset(struct verifier *verifier);

/* After bpf_object__load() has succeeded. Returns 0, or a negative errno like that call. */
int verifier_run(struct verifier *verifier);

/* The descriptor of @program, whoever loaded it, or a negative number. */
int verifier_fd(const struct verifier *verifier, const struct bpf_program *program);
/* The same for one of the section late_kprobe, which is verified only now. */
int verifier_run_late(struct verifier *verifier, const struct bpf_program *program);
