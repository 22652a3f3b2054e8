// SPDX-License-Identifier: GPL-2.0-or-later
/* The style sheets and scripts of analyze/render/web, as mk/web.mk joins them. */
#pragma once

#define ASSET(name) extern const char name[] __attribute__((visibility("hidden")))

ASSET(flame_style);
ASSET(flame_script);
ASSET(page_style);
ASSET(page_script);
