// SPDX-License-Identifier: GPL-2.0-or-later
/* The child of printer.h. Nothing is ever freed, since it ends with its process. */
#pragma once

/*
 * A request has the id of a format, its sized text or nothing if that is known, and the values of
 * its fields: each a 0 and a varint, or a 1 and a sized text. An array takes a text, or a number
 * for each element. A reply is the line, and then a byte that says whether the format could give
 * it.
 */
_Noreturn void trace_events_serve(int socket);
