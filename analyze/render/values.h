// SPDX-License-Identifier: GPL-2.0-or-later
/* A value in each format. */
#pragma once

#include "base/buffer.h"
#include "replay/spans/value.h"

/* For people, escaped: "1.25 ms", "-11 (EAGAIN)", and "-" if absent. A stack is root;...;leaf. */
void value_add_text(struct buffer *out, struct value value);

/* Times and sizes are integers. A stack is an array of names, leaf first. */
void value_add_json(struct buffer *out, struct value value);
void value_add_csv(struct buffer *out, struct value value);
