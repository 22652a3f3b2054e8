// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Has the kernel verify programs side by side, which is most of the start-up. libbpf would load
 * them one after another, so it is given a stand-in for each, whose descriptor is replaced in the
 * end. That goes for tracepoints, iterators and timer samples; libbpf loads any other program
 * itself.
 */
#pragma once

#include <bpf/btf.h>
#include <stdbool.h>

#define TRACEPOINT_SECTION "tp_btf/"

struct verifier;

/*
 * It must outlive the objects. A process can have only one, ever: libbpf 1.1 keeps a freed pointer
 * once its last handler is unregistered. If @verbose, refusals are printed.
 */
struct verifier *verifier_new(const struct btf *kernel, bool verbose);
void verifier_free(struct verifier *verifier);

/* Forgets the programs of the last object. */
void verifier_reset(struct verifier *verifier);

/* After bpf_object__load() has succeeded. Returns 0, or a negative errno like that call. */
int verifier_run(struct verifier *verifier);
