// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/render/assets.h"

#ifndef SCRIPTS_PATH
#define SCRIPTS_PATH "build/generated"
#endif

#define EMBED(name, path) \
	__asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" #name \
		": .incbin \"" path "\"\n.byte 0\n.popsection")

EMBED(flame_style, "analyze/render/web/flame/style.css");
EMBED(flame_script, SCRIPTS_PATH "/flame.js");
EMBED(page_style, "analyze/render/web/page/style.css");
EMBED(page_script, SCRIPTS_PATH "/page.js");
