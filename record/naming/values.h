// SPDX-License-Identifier: GPL-2.0-or-later
/* The texts of sockets, addresses, times and the like, much as strace shows them. */
#pragma once

#include "base/buffer.h"
#include "bpf/wire/wire.h"

/* Appends the text of @bytes, which are in @form, without WIRE_CUT. */
void wire_value_add(struct buffer *out, enum wire_form form, const void *bytes, size_t size_bytes);
/* 10.0.0.1 or ::1, for 4 or 16 bytes. */
void ip_address_add(struct buffer *out, const void *bytes, size_t size_bytes);
