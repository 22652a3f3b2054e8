// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/userstacks/sideband.h"

#include <errno.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#include "base/units.h"
#include "record/doorbell.h"
#include "record/procfs.h"

#define RING_MIN_BYTES (128 * KIB)
#define RING_MAX_BYTES (512 * KIB)
#define RINGS_BYTES (8 * MIB)
#define RECORD_MAX_BYTES (PATH_MAX + 256)
#define WAITING_MAX 100000
#define PAUSE_FIRST_MS 1
#define PAUSE_LAST_MS 64
#define RELIST_MS 1000 /* for rings that were opened meanwhile */
#define PARENT_SLOTS 4096
#define CHANGED_SLOTS 16384
#define CODE_SLOTS 256
#define LISTING_ROUNDS 3

struct ring {
	int cpu, fd;
	struct perf_event_mmap_page *page;
	u64 last_ns; /* of its last record */
	u64 peeked; /* the position up to which `changed_ns` has its records */
};

struct sideband {
	struct files *files;
	size_t ring_bytes, page_bytes;
	VEC(struct ring) rings;
	VEC(int) task_events;
	bool by_cpu; /* it follows CPUs, not tasks */
	bool overhears; /* it also sees processes outside the scope, and must leave their files be
			 */
	struct ring_buffer *bell;
	int stop_fd;
	bool watching;
	pthread_t watcher;
	atomic_bool overflowed;

	/* For the list of rings, `peeked`, the rings' tails, and writes to the two times. */
	pthread_mutex_t peek_lock;
	_Atomic u64 changed_ns[CHANGED_SLOTS]; /* by pid */
	_Atomic u64 all_changed_ns;

	pthread_mutex_t lock; /* taken before the other, for the rings' contents, and the rest */
	struct changes waiting;
	u64 sequence;
	u32 parents[PARENT_SLOTS]; /* a hint, by pid */
	struct kernel_code code[CODE_SLOTS]; /* the latest */
	u64 code_count;
};

union record {
	struct perf_event_header header;
	struct {
		struct perf_event_header header;
		u32 pid, tid;
		u64 start, length, offset;
		struct file_identity identity;
		u32 protection, flags;
		char name[RECORD_MAX_BYTES];
	} map;
	struct {
		struct perf_event_header header;
		u32 pid, parent_pid, tid, parent_tid;
	} task;
	struct {
		struct perf_event_header header;
		u64 start;
		u32 size_bytes;
		u16 type, flags;
		char name[];
	} code;
};

static int event_open(pid_t tid, int cpu, bool reports)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME, /* these end each record */
		.sample_id_all = 1,
		.exclude_kernel = 1,
		.inherit = tid > 0,
		.mmap = reports,
		.mmap2 = reports,
		.comm = reports,
		.comm_exec = reports,
		.task = reports,
		.ksymbol = reports,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.watermark = 1,
		.wakeup_watermark = RING_MIN_BYTES / 8,
	};

	return (int)syscall(SYS_perf_event_open, &attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static void *warm_up(void *context UNUSED)
{
	int fd = event_open(0, -1, false);

	guard_close(&fd);
	return NULL;
}

void sideband_warm_up(void)
{
	pthread_t thread;

	if (quiet_thread_start(&thread, "krec-warm-up", warm_up, NULL))
		pthread_detach(thread);
}

/* It does nothing for a CPU that is offline. */
static bool ring_open(struct sideband *sideband, int cpu, struct error *err)
{
	AUTO_CLOSE int fd = event_open(sideband->by_cpu ? -1 : 0, cpu, sideband->by_cpu);

	if (fd < 0)
		return errno == ENODEV || fail_errno(err, "perf_event_open");

	void *page = mmap(NULL, sideband->page_bytes + sideband->ring_bytes, PROT_READ | PROT_WRITE,
			  MAP_SHARED, fd, 0);

	if (page == MAP_FAILED)
		return fail_errno(err, "cannot map a perf ring");
	vec_push(&sideband->rings, (struct ring){ cpu, TAKE_FD(fd), page, clock_now_ns() });
	return true;
}

static void ring_close(const struct sideband *sideband, const struct ring *ring)
{
	munmap(ring->page, sideband->page_bytes + sideband->ring_bytes);
	close(ring->fd);
}

/* Without @everyone, each ring hangs on a silent event of our own, so that it outlives any task. */
static bool rings_open(struct sideband *sideband, bool everyone, struct error *err)
{
	size_t cpus = (size_t)sysconf(_SC_NPROCESSORS_CONF);

	sideband->page_bytes = (size_t)getpagesize();
	sideband->ring_bytes = RING_MAX_BYTES;
	while (sideband->ring_bytes > RING_MIN_BYTES && sideband->ring_bytes * cpus > RINGS_BYTES)
		sideband->ring_bytes /= 2;
	sideband->by_cpu = everyone;
	for (int cpu = 0; cpu < (int)cpus; cpu++)
		if (!ring_open(sideband, cpu, err))
			return false;
	return true;
}

static void events_close(struct sideband *sideband)
{
	vec_each(&sideband->task_events, fd)
		close(*fd);
	vec_each(&sideband->rings, ring)
		ring_close(sideband, ring);
	vec_release(&sideband->task_events);
	vec_release(&sideband->rings);
}

static bool follow_thread(struct sideband *sideband, pid_t tid)
{
	vec_each(&sideband->rings, ring) {
		AUTO_CLOSE int fd = event_open(tid, ring->cpu, true);

		if (fd < 0)
			return errno == ESRCH;
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd))
			return false;
		vec_push(&sideband->task_events, TAKE_FD(fd));
	}
	return true;
}

/* A thread that starts meanwhile may inherit nothing, so the list is read until it holds still. */
static bool follow_processes(struct sideband *sideband, const struct numbers *pids)
{
	AUTO(map_release) struct map followed = { 0 };
	size_t threads_max = MAX(sideband->files->pinned_max / MAX(sideband->rings.count, 1), 1);

	for (int round = 0; round < LISTING_ROUNDS; round++) {
		AUTO_VEC struct numbers tids = { 0 };
		size_t before = followed.count;

		vec_each(pids, pid)
			procfs_list((u32)*pid, &tids);
		if (tids.count > threads_max)
			return false;
		vec_each(&tids, tid) {
			if (map_get(&followed, *tid))
				continue;
			map_add(&followed, *tid, sideband);
			if (!follow_thread(sideband, (pid_t)*tid))
				return false;
		}
		if (followed.count == before)
			break;
	}
	return true;
}

/* Following a thread takes a descriptor for each CPU. With too many, one for each CPU must do. */
static bool events_open(struct sideband *sideband, const struct numbers *pids, struct error *err)
{
	if (pids->count) {
		if (rings_open(sideband, false, err) && follow_processes(sideband, pids))
			return true;
		events_close(sideband);
		sideband->overhears = true;
	}
	return rings_open(sideband, true, err);
}

static void add_change(struct sideband *sideband, struct change change)
{
	if (change.type == CHANGE_LOSS)
		sideband->overflowed = true;
	change.sequence = sideband->sequence++;
	vec_push(&sideband->waiting, change);
}

static void add_mapping(struct sideband *sideband, const union record *record, u64 time_ns)
{
	struct mapping mapping = { record->map.start, record->map.start + record->map.length,
				   record->map.offset };

	mapping_identify(&mapping, sideband->files, &record->map.identity, record->map.name,
			 time_ns);
	if (mapping.file && !sideband->overhears)
		files_pin(sideband->files, mapping.file,
			  &(struct file_whereabouts){
				  record->map.pid,
				  sideband->parents[record->map.pid % PARENT_SLOTS], mapping.start,
				  mapping.end });
	add_change(sideband, (struct change){ time_ns, .type = CHANGE_MAP, .pid = record->map.pid,
					      .mapping = mapping });
}

static void add_code(struct sideband *sideband, const union record *record, u64 time_ns)
{
	struct kernel_code *code = &sideband->code[sideband->code_count++ % CODE_SLOTS];
	bool unloads = record->code.flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;

	*code = (struct kernel_code){ record->code.start, record->code.size_bytes,
				      unloads ? 0 : time_ns, unloads ? time_ns : 0 };
	memcpy(&code->loader_pid, (const u8 *)record + record->header.size - 2 * sizeof(u64),
	       sizeof(code->loader_pid));
	snprintf(code->name, sizeof(code->name), "%.*s", (int)sizeof(code->name) - 1,
		 record->code.name);
	for (size_t i = 0; unloads && i < CODE_SLOTS; i++) {
		if (sideband->code[i].start == code->start && !sideband->code[i].unloaded_ns)
			sideband->code[i].unloaded_ns = time_ns;
	}
}

/* A process's events end before its descriptors close, so what that unloads goes unreported. */
static void end_code_of(struct sideband *sideband, u32 pid, u64 time_ns)
{
	for (size_t i = 0; i < MIN(sideband->code_count, CODE_SLOTS); i++) {
		if (sideband->code[i].loader_pid == pid && !sideband->code[i].unloaded_ns)
			sideband->code[i].unloaded_ns = time_ns;
	}
}

/* It needs only the members of `task`. A process outside our PID namespace has the id 0. */
static bool record_changes_mappings(const union record *record)
{
	switch (record->header.type) {
	case PERF_RECORD_MMAP2:
		return record->task.pid;
	case PERF_RECORD_COMM:
		return record->task.pid && record->header.misc & PERF_RECORD_MISC_COMM_EXEC;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return record->task.pid && record->task.tid == record->task.pid;
	default:
		return false;
	}
}

static void add_record(struct sideband *sideband, const union record *record, u64 time_ns)
{
	struct change change = { time_ns, .type = CHANGE_EXEC, .pid = record->task.pid };
	u32 type = record->header.type;

	if (type == PERF_RECORD_KSYMBOL)
		return add_code(sideband, record, time_ns);
	if (!record_changes_mappings(record))
		return;
	if (type == PERF_RECORD_MMAP2)
		return add_mapping(sideband, record, time_ns);
	if (type != PERF_RECORD_COMM) {
		change.type = type == PERF_RECORD_FORK ? CHANGE_FORK : CHANGE_EXIT;
		if (type == PERF_RECORD_EXIT)
			end_code_of(sideband, change.pid, time_ns);
		change.parent_pid = record->task.parent_pid;
		sideband->parents[change.pid % PARENT_SLOTS] = change.parent_pid;
	}
	add_change(sideband, change);
}

static void ring_copy(const struct sideband *sideband, const struct ring *ring, u64 position,
		      void *into, size_t size_bytes)
{
	const u8 *data = (const u8 *)ring->page + sideband->page_bytes;
	size_t offset = position & (sideband->ring_bytes - 1);
	size_t first = MIN(size_bytes, sideband->ring_bytes - offset);

	memcpy(into, data + offset, first);
	memcpy((u8 *)into + first, data, size_bytes - first);
}

/* The kernel owns up to a loss only with the ring's next record, which may be too late. */
static bool ring_may_have_lost(struct sideband *sideband, u64 head, u64 tail)
{
	if (head - tail + sizeof(union record) <= sideband->ring_bytes)
		return false;
	sideband->all_changed_ns = clock_now_ns();
	return true;
}

/* With `peek_lock` held. Returns the ring's head. */
static u64 ring_peek(struct sideband *sideband, struct ring *ring)
{
	const u64 head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	union record record;
	u64 time_ns;

	for (; ring->peeked < head; ring->peeked += record.header.size) {
		ring_copy(sideband, ring, ring->peeked, &record, sizeof(record.task));
		ring_copy(sideband, ring, ring->peeked + record.header.size - sizeof(u64), &time_ns,
			  sizeof(u64));

		_Atomic u64 *changed_ns = &sideband->changed_ns[record.task.pid % CHANGED_SLOTS];

		if (record_changes_mappings(&record) && time_ns > *changed_ns)
			atomic_store_explicit(changed_ns, time_ns, memory_order_relaxed);
	}
	ring_may_have_lost(sideband, head, ring->page->data_tail);
	return head;
}

u64 sideband_peek(struct sideband *sideband)
{
	const u64 now_ns = clock_now_ns();

	pthread_mutex_lock(&sideband->peek_lock);
	vec_each(&sideband->rings, ring)
		ring_peek(sideband, ring);
	pthread_mutex_unlock(&sideband->peek_lock);
	return now_ns;
}

u64 sideband_changed_ns(const struct sideband *sideband, u32 pid)
{
	const u64 own_ns = sideband->changed_ns[pid % CHANGED_SLOTS],
		  all_ns = sideband->all_changed_ns;

	return MAX(own_ns, all_ns);
}

static void ring_drain(struct sideband *sideband, struct ring *ring)
{
	pthread_mutex_lock(&sideband->peek_lock);
	const u64 head = ring_peek(sideband, ring), start = ring->page->data_tail;

	pthread_mutex_unlock(&sideband->peek_lock);

	union record record;

	if (head == start)
		return;
	for (u64 tail = start; tail < head; tail += record.header.size) {
		ring_copy(sideband, ring, tail, &record, sizeof(record.header));
		if (record.header.size > sizeof(record))
			continue;
		ring_copy(sideband, ring, tail, &record, record.header.size);
		ring_copy(sideband, ring, tail + record.header.size - sizeof(u64), &ring->last_ns,
			  sizeof(u64));
		add_record(sideband, &record, ring->last_ns);
	}
	pthread_mutex_lock(&sideband->peek_lock);
	__atomic_store_n(&ring->page->data_tail, head, __ATOMIC_SEQ_CST);

	const bool has_lost = ring_may_have_lost(
		sideband, __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE), start);

	pthread_mutex_unlock(&sideband->peek_lock);
	if (has_lost)
		add_change(sideband, (struct change){ ring->last_ns, .type = CHANGE_LOSS,
						      .mapping.end = clock_now_ns() });
}

/*
 * To be woken by every record would cost the process more than the record does. So it is woken by
 * an exec, and then looks again after pauses that grow with the time since the last change. Later
 * files are pinned by sideband_take(), or when many records have come.
 */
static void *watch(void *context)
{
	struct sideband *sideband = context;
	AUTO_VEC VEC(struct pollfd) fds = { 0 };
	int pause_ms = RELIST_MS;

	vec_push(&fds, (struct pollfd){ sideband->stop_fd, POLLIN });
	vec_push(&fds, (struct pollfd){ ring_buffer__epoll_fd(sideband->bell), POLLIN });
	do {
		const bool has_rung = ring_buffer__consume(sideband->bell) > 0;

		fds.count = 2;
		pthread_mutex_lock(&sideband->lock);

		const u64 sequence = sideband->sequence;

		vec_each(&sideband->rings, ring) {
			if (sideband->waiting.count < WAITING_MAX)
				ring_drain(sideband, ring);
			vec_push(&fds, (struct pollfd){ ring->fd, POLLIN });
		}
		pause_ms = has_rung || sideband->sequence != sequence ? PAUSE_FIRST_MS
			   : pause_ms < PAUSE_LAST_MS		      ? 2 * pause_ms
								      : RELIST_MS;
		pthread_mutex_unlock(&sideband->lock);
	} while (poll(fds.items, pause_ms == PAUSE_FIRST_MS ? 1 : fds.count, pause_ms) >= 0 &&
		 !fds.items[0].revents);
	return NULL;
}

struct sideband *sideband_new(struct files *files, const struct numbers *pids, int bell_fd,
			      struct error *err)
{
	struct sideband *sideband = xcalloc(1, sizeof(*sideband));

	sideband->files = files;
	sideband->stop_fd = eventfd(0, EFD_CLOEXEC);
	pthread_mutex_init(&sideband->lock, NULL);
	pthread_mutex_init(&sideband->peek_lock, NULL);
	if (!events_open(sideband, pids, err)) {
		sideband_free(sideband);
		return NULL;
	}
	/* Without the thread, files are only pinned later. */
	sideband->bell = doorbell_open(bell_fd);
	sideband->watching = sideband->stop_fd >= 0 && sideband->bell &&
			     quiet_thread_start(&sideband->watcher, "krec-maps", watch, sideband);
	return sideband;
}

void sideband_free(struct sideband *sideband)
{
	if (!sideband)
		return;
	if (sideband->watching) {
		eventfd_write(sideband->stop_fd, 1);
		pthread_join(sideband->watcher, NULL);
	}
	events_close(sideband);
	ring_buffer__free(sideband->bell);
	guard_close(&sideband->stop_fd);
	vec_each(&sideband->waiting, change)
		files_drop(sideband->files, change->mapping.file);
	vec_release(&sideband->waiting);
	free(sideband);
}

u64 sideband_take(struct sideband *sideband, struct changes *changes)
{
	pthread_mutex_lock(&sideband->lock);

	u64 now_ns = clock_now_ns();

	vec_each(&sideband->rings, ring)
		ring_drain(sideband, ring);
	vec_each(&sideband->waiting, change)
		vec_push(changes, *change);
	sideband->waiting.count = 0;
	pthread_mutex_unlock(&sideband->lock);
	return now_ns;
}

bool sideband_departed_code(struct sideband *sideband, u64 address, u64 time_ns,
			    struct kernel_code *found)
{
	found->unloaded_ns = UINT64_MAX;
	pthread_mutex_lock(&sideband->lock);
	vec_each(&sideband->rings, ring)
		ring_drain(sideband, ring);
	for (size_t i = 0; i < CODE_SLOTS; i++) {
		const struct kernel_code *code = &sideband->code[i];

		if (address - code->start < code->size_bytes && code->loaded_ns <= time_ns &&
		    code->unloaded_ns >= time_ns && code->unloaded_ns < found->unloaded_ns)
			*found = *code;
	}
	pthread_mutex_unlock(&sideband->lock);
	return found->unloaded_ns != UINT64_MAX;
}

void sideband_cpu_online(struct sideband *sideband, int cpu, u64 since_ns)
{
	struct error ignored;

	if (!sideband->by_cpu)
		return;
	pthread_mutex_lock(&sideband->lock);
	vec_each(&sideband->rings, ring)
		ring_drain(sideband, ring);
	pthread_mutex_lock(&sideband->peek_lock);
	for (size_t i = sideband->rings.count; i--;) {
		struct ring *ring = &sideband->rings.items[i];

		if (ring->cpu != cpu)
			continue;
		ring_close(sideband, ring);
		*ring = sideband->rings.items[--sideband->rings.count];
	}
	ring_open(sideband, cpu, &ignored);
	sideband->all_changed_ns = clock_now_ns();
	pthread_mutex_unlock(&sideband->peek_lock);
	add_change(sideband,
		   (struct change){ since_ns, .type = CHANGE_LOSS, .mapping.end = clock_now_ns() });
	pthread_mutex_unlock(&sideband->lock);
}

bool sideband_overflowed(const struct sideband *sideband)
{
	return sideband->overflowed;
}
