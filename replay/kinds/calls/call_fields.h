// SPDX-License-Identifier: GPL-2.0-or-later
/* The fields of a span of kind `call`, which lies in a struct open_call. */
#pragma once

#include "replay/spans/span.h"

extern const struct span_class call_class;
