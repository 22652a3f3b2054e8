// SPDX-License-Identifier: GPL-2.0-or-later
/* Names from a capture are any bytes. These keep them text, wherever they are written. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

/* For a terminal: invalid UTF-8, controls and whatever reorders or breaks lines become \xNN. */
void escape_text(struct buffer *out, const char *bytes, size_t length);

/* A JSON string, with its quotes. Invalid UTF-8 becomes the four characters \xNN. */
void escape_json(struct buffer *out, const char *bytes, size_t length);

/* A CSV cell, escaped as text and quoted if need be. What could be a formula gets a leading '. */
void escape_csv(struct buffer *out, const char *bytes, size_t length);

/* The columns that escaped text takes on a terminal. */
size_t text_width(const char *escaped, size_t length);

/* How many bytes of escaped text fit in @width columns. */
size_t text_fitting(const char *escaped, size_t length, size_t width);
