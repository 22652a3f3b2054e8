// SPDX-License-Identifier: GPL-2.0-or-later
/* Puts each CPU's events of a draft in order, and makes a payload of them. */
#pragma once

#include "format/draft.h"

struct encoder;

struct encoder *encoder_new(void);
void encoder_free(struct encoder *encoder);

/* Replaces @out. Any thread may, since it changes no name. */
void encoder_encode(struct encoder *encoder, struct draft *draft, struct payload *out);
