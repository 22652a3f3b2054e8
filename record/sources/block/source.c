// SPDX-License-Identifier: GPL-2.0-or-later
#include "bpf/wire/block_errnos.h"
#include "record/load/kernel_enums.h"
#include "record/sources/block/device_scan.h"
#include "record/sources/block/layers.h"
#include "record/sources/block/limits.h"
#include "record/sources/block/submissions.h"
#include <bpf/btf.h>
#include <errno.h>

/* Requests that wait to be issued. Each CPU also keeps up to 128 of the table's free entries. */
#define ORIGINS_SHARED 4096
#define ORIGINS_PER_CPU 512

struct block_source {
	struct submissions submissions;
	struct layers layers;
	struct device_scan scan;
	struct limit_probe limit;
};

/*
 * "block: Remove BLK_STS_ZONE_RESOURCE" (6.10) moved the later values down. The type tested here
 * came with it, and the other one, for kernels without zoned devices, a release later.
 */
static struct block_errnos errnos_of(const struct btf *kernel)
{
#define FIRST_ERRNOS \
	0, EOPNOTSUPP, ETIMEDOUT, ENOSPC, ENOLINK, EREMOTEIO, EBADE, ENODATA, EILSEQ, ENOMEM, EIO, \
		EREMCHG, EAGAIN, EBUSY
	if (btf__find_by_name_kind(kernel, "blk_zone_wplug", BTF_KIND_STRUCT) > 0 ||
	    btf__find_by_name_kind(kernel, "rqf_flags", BTF_KIND_ENUM) > 0)
		return (struct block_errnos){ { FIRST_ERRNOS, ETOOMANYREFS, EOVERFLOW, ENODEV,
						ETIME, EIO, EINVAL } };
	return (struct block_errnos){ { FIRST_ERRNOS, EBUSY, ETOOMANYREFS, EOVERFLOW, ENODEV, ETIME,
					EIO } };
}

static bool block_configure(void *self UNUSED, struct recording *recording,
			    struct error *err UNUSED)
{
	struct loader *loader = &recording->loader;
	bool has_io_start = loader_has_tracepoint(loader, "block_io_start");
	struct block_errnos errnos = errnos_of(loader->kernel_types);
	const u32 origins = ORIGINS_SHARED + ORIGINS_PER_CPU * (u32)libbpf_num_possible_cpus();
	const u32 queued_bit = (u32)kernel_enum_value(loader->kernel_types, "BIO_TRACE_COMPLETION");

	loader_set(loader, "block_errnos", &errnos, sizeof(errnos));
	loader_set(loader, "block_has_io_start", &has_io_start, sizeof(has_io_start));
	bpf_map__set_max_entries(loader_map(loader, "block_origins"), origins);
	bpf_map__set_max_entries(loader_map(loader, "block_passages"), origins);
	loader_set(loader, "block_queued_bit", &queued_bit, sizeof(queued_bit));
	if (!scope_is_narrowed(&recording->scope))
		bpf_program__set_autoload(loader_program(loader, "krec_block_dirtied"), false);
	return true;
}

static void block_scan(void *self, struct recording *recording)
{
	struct block_source *source = self;

	device_scan_update(&source->scan, recording);
	if (source->submissions.saw_throttling)
		limit_probe_attach(&source->limit, recording);
}

static bool block_attach(void *self, struct recording *recording, struct error *err UNUSED)
{
	struct block_source *source = self;

	submissions_observe(&source->submissions, recording);
	layers_observe(&source->layers, recording);
	if (io_limits_exist())
		limit_probe_attach(&source->limit, recording);
	block_scan(self, recording);
	return true;
}

static char *block_suggest(const void *self UNUSED, const char *capture)
{
	return xasprintf("ioalign %s", capture);
}

static void block_release(void *self, struct recording *recording UNUSED)
{
	struct block_source *source = self;

	submissions_release(&source->submissions);
	layers_release(&source->layers);
	if (source->limit.was_tried)
		guard_close(&source->limit.link);
	device_scan_release(&source->scan);
}

const struct source block_source = {
	.id = SOURCE_block,
	.by_default = true,
	.state_bytes = sizeof(struct block_source),
	.configure = block_configure,
	.attach = block_attach,
	.tick = block_scan,
	.stop = block_scan,
	.suggest = block_suggest,
	.release = block_release,
};
