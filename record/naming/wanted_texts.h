// SPDX-License-Identifier: GPL-2.0-or-later
/* The texts that the draining threads keep missing, on their way to the thread that names them. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/vec.h"
#include "model/event.h"

#define MISSED_SLOTS 1024

/* As a ring has it. */
struct wanted_text {
	u64 hash;
	u64 time_ns; /* of its event */
	const void *bytes;
	u32 size_bytes;
	u8 form;
};

/* Each owns its bytes. */
struct wanted_list {
	VEC_MEMBERS(struct wanted_text);
};

/* All zeros to start with. Any thread may use it. */
struct wanted_texts {
	pthread_mutex_t lock;
	struct wanted_list list;
	atomic_bool has_any;
	/* A text's hash once it has been missed, and the complement once it has been wanted. */
	_Atomic u64 missed[MISSED_SLOTS];
};

/* A text is wanted, and copied, the second time. */
void wanted_texts_miss(struct wanted_texts *texts, struct wanted_text text);

/* Those that have been wanted since the last call. */
struct wanted_list wanted_texts_take(struct wanted_texts *texts);

void wanted_list_release(struct wanted_list *list);
