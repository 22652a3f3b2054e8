// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "record/namer/serving.h"

/* Answers a MESSAGE_WALK with the frames of its stack, leaf first. */
void walk_answer(struct serving *serving);
