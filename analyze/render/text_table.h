// SPDX-License-Identifier: GPL-2.0-or-later
/* Tables as aligned text. */
#pragma once

#include "analyze/render/output.h"
#include "analyze/render/table.h"

void text_table_print(const struct table *table, struct output *out);

/* Appends escaped @cell, padded or cut to @width columns. */
void cell_add_aligned(struct buffer *line, const struct buffer *cell, size_t width, bool left);

/* The frames of @stack, leaf first, each on an indented line. */
void stack_add_lines(struct buffer *out, struct stack *stack, size_t width);
