// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Describes block devices from sysfs: those that stay idle too, and what the BPF programs cannot
 * learn, which is a mapped device's name and a loop device's file.
 */
#pragma once

#include "record/sources/recording.h"

/* All zeros is one that has not begun. */
struct device_scan {
	char *generation; /* the kernel's count of device events at the last look */
	struct map described; /* a set of hashes of devices' identities */
};

/* Notes the devices that are new or have changed. It is cheap when there are none. */
void device_scan_update(struct device_scan *scan, struct recording *recording);
void device_scan_release(struct device_scan *scan);
