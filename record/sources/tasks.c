// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/recorder.h"

static bool tasks_attach(void *self UNUSED, struct recorder *recorder, struct error *err)
{
	return loader_iterate(&recorder->loader, "krec_tasks_census", err) &&
	       loader_iterate(&recorder->loader, "krec_tasks_programs", err);
}

static const struct source tasks_source = {
	.id = SOURCE_tasks,
	.attach = tasks_attach,
};
REGISTER(source, tasks_source);
