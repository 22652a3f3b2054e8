// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/report/axis.h"

#include <math.h>

#include "base/units.h"

double round_step(double least)
{
	double power = pow(10, floor(log10(least)));

	return power * (power >= least ? 1 : 2 * power >= least ? 2 : 5 * power >= least ? 5 : 10);
}

struct axis axis_choose(const struct pass_result *result)
{
	struct axis axis = { .length_ns = 1 };

	vec_each(&result->captures, capture) {
		if (capture_duration_ns(*capture) < axis.length_ns)
			continue;
		axis.length_ns = capture_duration_ns(*capture);
		axis.from_ns = (*capture)->from_ns - (*capture)->status.start_ns;
	}
	axis.step_ns = (u64)round_step(fmax((double)axis.length_ns / COLUMNS_MAX, NS_PER_US));
	axis.columns = (unsigned)fmax(round((double)axis.length_ns / (double)axis.step_ns), 1);
	return axis;
}
