// SPDX-License-Identifier: GPL-2.0-or-later
/* The geometry of block devices, as a table. */
#pragma once

#include "analyze/render/table.h"
#include "replay/spans/capture.h"

void device_table_columns(struct table *table);
void device_table_add(struct table *table, const struct devices *devices,
		      const struct device *device);

/* Every disk and partition of @capture, in the order of their names. */
void device_table_fill(struct table *table, const struct capture *capture);
