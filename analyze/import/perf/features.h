// SPDX-License-Identifier: GPL-2.0-or-later
/* What a perf.data says about its machine and its events, after its records or among them. */
#pragma once

#include "analyze/import/perf/file.h"

void perf_feature_read(struct perf_file *file, struct import *import, u64 feature,
		       struct cursor bytes);
void perf_build_id_read(struct perf_file *file, u16 misc, struct cursor body);
void perf_tracing_data_read(struct perf_file *file, struct cursor bytes);
