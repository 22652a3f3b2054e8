// SPDX-License-Identifier: GPL-2.0-or-later
/* Block devices are facts about the machine, so every replay learns them. */
#include "replay/modules.h"

static struct devices *devices_of(void *self)
{
	return &stage_replay(self)->capture->devices;
}

static void on_device(void *self, struct task *task UNUSED, const struct event *event)
{
	devices_describe(devices_of(self), EVENT_AS(device, event));
}

static void on_label(void *self, struct task *task UNUSED, const struct event *event)
{
	devices_label(devices_of(self), EVENT_AS(device_label, event));
}

static void on_layer(void *self, struct task *task UNUSED, const struct event *event)
{
	const struct event_device_layer *layer = EVENT_AS(device_layer, event);

	devices_stack(devices_of(self), (struct layer){ layer->device, layer->lower });
}

const struct replay_module devices_module = {
	.always = true,
	.resumes = true,
	.on = { [EVENT_device] = on_device,
		[EVENT_device_label] = on_label,
		[EVENT_device_layer] = on_layer },
};
