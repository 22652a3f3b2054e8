// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/block/layers.h"

#include "format/event_types.h"

#define REGION_SHIFT 8
#define REGIONS_MAX 512 /* of one request, which may be a discard of everything */
#define OPEN_MAX 262144
#define STRIPE_MAX_CHUNKS 256
#define PAGE_MAX_SECTORS 128

struct stacked_device {
	u64 number, disk, start_sector;
	u64 chunk_sectors, stripe_chunks;

	bool has_members; /* more than one; a volume reports the chunks of the one that it lies on
			   */
	u64 member_sector; /* where the data of an array above starts on it */
	u64 lower, data_sector; /* a device beneath it; where a loop device starts in its file */
	struct text *file;
};

/* What a request is filed under. */
enum shelf {
	SHELF_REGION,
	SHELF_SUBMISSION,
	SHELF_FLUSHES,
};

struct search {
	const struct event_io_issue *lower;
	u64 device, sector;
	enum shelf shelf;
	const struct event_io_issue **best;
};

static struct stacked_device *device_of(struct layers *layers, u64 number)
{
	struct stacked_device *device = map_get(&layers->devices, number);

	if (!device)
		map_add(&layers->devices, number,
			device = xmemdup(&(struct stacked_device){ number, number },
					 sizeof(*device)));
	return device;
}

static bool device_observe(void *layers, struct pipeline *pipeline UNUSED, struct event *event)
{
	const struct event_device *described = EVENT_AS(device, event);
	struct stacked_device *device = device_of(layers, described->device);

	device->disk = described->disk;
	device->start_sector = described->start_sector;
	device->chunk_sectors = described->minimum_bytes / SECTOR_BYTES;
	device->stripe_chunks =
		described->minimum_bytes ? described->optimal_bytes / described->minimum_bytes : 0;
	return true;
}

static bool label_observe(void *context, struct pipeline *pipeline UNUSED, struct event *event)
{
	struct layers *layers = context;
	const struct event_device_label *label = EVENT_AS(device_label, event);
	struct stacked_device *device = device_of(layers, label->device);

	if (!label->file)
		return true;
	if (!device->file)
		vec_push(&layers->loops, device);
	name_assign(&device->file, label->file);
	device->data_sector = label->start_sector;
	return true;
}

/* The kernel side reports layers too, but never where their data starts. */
static bool layer_observe(void *layers, struct pipeline *pipeline UNUSED, struct event *event)
{
	const struct event_device_layer *layer = EVENT_AS(device_layer, event);

	struct stacked_device *upper = device_of(layers, layer->device);

	if (DEVICE_MAJOR(layer->device) == LOOP_MAJOR) {
		upper->lower = layer->lower;
	} else if (event->cpu == CPU_NONE) {
		device_of(layers, layer->lower)->member_sector = layer->start_sector;
		upper->has_members |= upper->lower && upper->lower != layer->lower;
		upper->lower = layer->lower;
	}
	return true;
}

static u64 place_key(u64 device, enum shelf shelf, u64 number)
{
	return hash_mix(hash_mix(device, shelf), number);
}

static bool asks_for_flush(const struct event_io_issue *issue)
{
	return issue->op == IO_FLUSH || issue->flags & (IO_PREFLUSH | IO_FUA);
}

static void places_change(struct layers *layers, struct event_io_issue *issue, bool adds)
{
	const u64 first = issue->sector >> REGION_SHIFT,
		  end = issue->bytes ? ((issue->sector + issue->bytes / SECTOR_BYTES - 1) >>
					REGION_SHIFT) +
					       1
				     : first;
	u64 keys[REGIONS_MAX + 2];
	size_t count = 0;

	for (u64 region = first; region < end && count < REGIONS_MAX; region++)
		keys[count++] = place_key(issue->device, SHELF_REGION, region);
	if (issue->submission)
		keys[count++] = place_key(issue->device, SHELF_SUBMISSION, issue->submission);
	if (asks_for_flush(issue))
		keys[count++] = place_key(issue->device, SHELF_FLUSHES, 0);
	while (count--)
		if (adds)
			map_add(&layers->places, keys[count], issue);
		else
			map_remove(&layers->places, keys[count], issue);
}

/* A clone shares its submission. Otherwise a write is the likelier cause, since it can cause reads
 * too. */
static unsigned likeness(const struct event_io_issue *upper, const struct search *search)
{
	const bool holds_start = search->sector - upper->sector < upper->bytes / SECTOR_BYTES;

	return 8U * (upper->submission == search->lower->submission) + 4U * holds_start +
	       2U * (upper->op == search->lower->op) + (upper->op == IO_WRITE);
}

/* RAID 5 reads and writes whole pages, which may begin before the request that they serve. */
static u64 reach_sectors(const struct event_io_issue *lower)
{
	return MIN(MAX(lower->bytes / SECTOR_BYTES, 1), PAGE_MAX_SECTORS);
}

static bool overlaps(const struct event_io_issue *upper, const struct search *search)
{
	return search->sector < upper->sector + upper->bytes / SECTOR_BYTES &&
	       upper->sector < search->sector + reach_sectors(search->lower);
}

/* It never says yes, so that it is shown every candidate. */
static bool candidate_consider(const void *value, const void *wanted)
{
	const struct search *search = wanted;
	const struct event_io_issue *upper = value, *best = *search->best;

	if (upper->device != search->device ||
	    (search->shelf == SHELF_REGION &&
	     (!overlaps(upper, search) || (upper->op == IO_READ && search->lower->op != IO_READ))))
		return false;
	if (!best || (COMPARE(likeness(upper, search), likeness(best, search))
			      ?: COMPARE(best->head.time_ns, upper->head.time_ns)) > 0)
		*search->best = upper;
	return false;
}

static const struct event_io_issue *shelf_search(const struct layers *layers,
						 const struct event_io_issue *lower, u64 device,
						 enum shelf shelf, u64 number)
{
	const struct event_io_issue *best = NULL;

	const struct search search = { lower, device, number, shelf, &best };
	const u64 first = shelf == SHELF_REGION ? number >> REGION_SHIFT : number;

	map_find(&layers->places, place_key(device, shelf, first), candidate_consider, &search);
	if (!best && shelf == SHELF_REGION)
		map_find(&layers->places, place_key(device, shelf, first + 1), candidate_consider,
			 &search);
	return best;
}

/* With parity, a request can cause I/O at its own place in every chunk of its stripe. */
static const struct event_io_issue *stripe_search(struct layers *layers,
						  const struct event_io_issue *lower)
{
	const struct stacked_device *array = device_of(layers, lower->upper),
				    *member = device_of(layers, lower->partition ?: lower->device);
	const u64 sector = lower->sector - member->start_sector - member->member_sector;
	const struct event_io_issue *found = NULL;

	if (!array->has_members || !array->chunk_sectors || array->stripe_chunks < 2 ||
	    array->stripe_chunks > STRIPE_MAX_CHUNKS || lower->sector < sector || !lower->bytes ||
	    (lower->flags & IO_INTERNAL && lower->flags & IO_META))
		return NULL;
	for (u64 chunk = 0; chunk < array->stripe_chunks && !found; chunk++)
		found = shelf_search(layers, lower, lower->upper, SHELF_REGION,
				     (sector / array->chunk_sectors * array->stripe_chunks +
				      chunk) * array->chunk_sectors +
					     sector % array->chunk_sectors);
	return found;
}

/* md gives sector 0 for parity, and device-mapper for a flush. */
static const struct event_io_issue *array_search(struct layers *layers,
						 const struct event_io_issue *lower, u64 place)
{
	const struct event_io_issue *found =
		place > 1 ? shelf_search(layers, lower, lower->upper, SHELF_REGION, place - 1)
			  : NULL;

	found = found
			?: shelf_search(layers, lower, lower->upper, SHELF_SUBMISSION,
					lower->submission);
	found = found ?: stripe_search(layers, lower);
	if (!found && place == 1 && lower->bytes && !(lower->flags & IO_INTERNAL))
		found = shelf_search(layers, lower, lower->upper, SHELF_REGION, 0);
	if (!found && lower->op == IO_FLUSH)
		found = shelf_search(layers, lower, lower->upper, SHELF_FLUSHES, 0);
	return found;
}

/* Its worker writes and flushes the file's dirty pages for a flush. A scope has no path to go by.
 */
static const struct event_io_issue *loop_search(struct layers *layers,
						const struct event_io_issue *lower, u64 place)
{
	const u64 device = lower->partition ?: lower->device;
	const u64 sector =
		place ? place - 1 : lower->sector - device_of(layers, device)->start_sector;

	vec_each(&layers->loops, slot) {
		const struct stacked_device *loop = *slot;

		if (lower->path ? lower->path != loop->file : loop->lower && loop->lower != device)
			continue;

		const struct event_io_issue *found = shelf_search(
			layers, lower, loop->number, SHELF_REGION, sector - loop->data_sector);

		found = found
				?: lower->op == IO_READ
				   ? NULL
				   : shelf_search(layers, lower, loop->number, SHELF_FLUSHES, 0);
		if (found)
			return found;
	}
	return NULL;
}

static void owner_pass(struct event_io_issue *lower, const struct event_io_issue *upper)
{
	lower->above = upper->request;
	lower->upper = upper->device;
	lower->head.task = upper->head.task;
	lower->flags =
		(lower->flags & ~(u64)IO_INTERNAL) | (upper->flags & (IO_WRITEBACK | IO_INTERNAL));
	lower->dirtier_process = upper->dirtier_process;
	lower->dirtier_pid = upper->dirtier_pid;
	lower->dirtier_tid = upper->dirtier_tid;
	name_assign(&lower->dirtier, upper->dirtier);
	name_assign(&lower->cgroup, upper->cgroup);
	name_assign(&lower->stack, upper->stack);
	if (DEVICE_MAJOR(upper->device) != LOOP_MAJOR)
		name_assign(&lower->path, upper->path);
}

static bool issue_observe(void *context, struct pipeline *pipeline UNUSED, struct event *event)
{
	struct layers *layers = context;
	struct event_io_issue *issue = (struct event_io_issue *)event;
	const u64 place = TAKE_LEAVING(issue->above, 0);
	const struct event_io_issue *upper = issue->upper == ANY_LOOP_DEVICE
						     ? loop_search(layers, issue, place)
					     : issue->upper ? array_search(layers, issue, place)
							    : NULL;

	if (upper)
		owner_pass(issue, upper);
	else if (issue->upper == ANY_LOOP_DEVICE)
		issue->upper = 0;
	if ((issue->flags & IO_BIO || DEVICE_MAJOR(issue->device) == LOOP_MAJOR) &&
	    layers->open.count < OPEN_MAX) {
		struct event_io_issue *kept = (struct event_io_issue *)event_copy(event);

		map_add(&layers->open, kept->request, kept);
		places_change(layers, kept, true);
	}
	return true;
}

static bool done_observe(void *context, struct pipeline *pipeline UNUSED, struct event *event)
{
	struct layers *layers = context;
	struct event_io_issue *issue =
		map_remove(&layers->open, EVENT_AS(io_done, event)->request, NULL);

	if (issue) {
		places_change(layers, issue, false);
		event_free(&issue->head);
	}
	return true;
}

void layers_observe(struct layers *layers, struct recording *recording)
{
	const struct observer observers[] = {
		{ EVENT_device, device_observe, layers },
		{ EVENT_device_label, label_observe, layers },
		{ EVENT_device_layer, layer_observe, layers },
		{ EVENT_io_issue, issue_observe, layers },
		{ EVENT_io_done, done_observe, layers },
	};

	for (size_t i = 0; i < ARRAY_SIZE(observers); i++)
		recording_observe(recording, observers[i]);
}

void layers_release(struct layers *layers)
{
	map_each(&layers->open, slot)
		event_free(slot->value);
	vec_each(&layers->loops, loop)
		name_drop((*loop)->file);
	map_release(&layers->open);
	map_release(&layers->places);
	map_release_values(&layers->devices);
	vec_release(&layers->loops);
}
