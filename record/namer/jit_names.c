// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/namer/jit_names.h"

#include <sys/stat.h>

#include "base/units.h"

#define MAP_MAX_BYTES (16 * MIB)
#define ALL_MAPS_BYTES (48 * MIB)
#define READ_BYTES MIB
/* A jitdump file holds the code too, and is read a part at a time. */
#define DUMP_READ_MAX_BYTES (256 * MIB)
#define UNLOADED_NS (10 * NS_PER_S)

static void file_restart(struct jit_file *file)
{
	perf_map_release(&file->map);
	file->offset = 0;
}

static void tail_read(const struct jit_file *file, int fd, char *tail)
{
	const size_t length = MIN(file->offset, JIT_TAIL_BYTES);

	memset(tail, 0, JIT_TAIL_BYTES);
	(void)!pread(fd, tail, length, (off_t)(file->offset - length));
}

static void lines_read(struct jit_file *file, int fd, u64 size_bytes, char *text)
{
	/* Of a file that is too long, the newest lines are the useful ones. */
	bool in_line = size_bytes > file->offset + MAP_MAX_BYTES / 2;

	if (in_line || file->map.memory_bytes > MAP_MAX_BYTES) {
		file_restart(file);
		file->offset = size_bytes - MIN(size_bytes, MAP_MAX_BYTES / 2);
		in_line = file->offset;
	}
	while (file->offset < size_bytes && file->map.memory_bytes <= MAP_MAX_BYTES) {
		ssize_t got = pread(fd, text, READ_BYTES, (off_t)file->offset);
		const char *newline = got > 0 ? memchr(text, '\n', (size_t)got) : NULL;

		if (!newline)
			break;
		file->offset += in_line ? (u64)(newline - text) + 1
					: perf_map_add(&file->map, text, (size_t)got);
		in_line = false;
	}
}

static void records_read(struct jit_file *file, int fd, u64 size_bytes, char *bytes)
{
	const u64 end = MIN(size_bytes, file->offset + DUMP_READ_MAX_BYTES);

	for (u64 taken = 1; taken && file->offset < end; file->offset += taken) {
		const ssize_t got = pread(fd, bytes, READ_BYTES, (off_t)file->offset);

		if (file->map.memory_bytes > MAP_MAX_BYTES)
			perf_map_release(&file->map);
		taken = got > 0 ? perf_map_add_dump(&file->map, (const u8 *)bytes, (size_t)got,
						    !file->offset)
				: 0;
	}
}

static void file_refresh(struct jit_file *file, struct serving *serving, enum asked what)
{
	struct grant grant;
	AUTO_CLOSE int fd = krec_ask(&(struct ask){ .what = what }, &grant);
	struct stat status;
	char tail[JIT_TAIL_BYTES];

	if (fd < 0 || fstat(fd, &status))
		return;
	serving->maps_bytes -= file->map.memory_bytes;
	tail_read(file, fd, tail);
	/* A jitdump's offset may lie beyond a record that is still being written. */
	if (status.st_ino != file->inode ||
	    (what == ASK_PERF_MAP && memcmp(tail, file->tail, sizeof(tail)) != 0))
		file_restart(file);
	file->inode = status.st_ino;
	if ((u64)status.st_size > file->offset) {
		AUTO_FREE char *room = xmalloc(READ_BYTES);

		(what == ASK_PERF_MAP ? lines_read : records_read)(file, fd, (u64)status.st_size,
								   room);
		tail_read(file, fd, file->tail);
	}
	serving->maps_bytes += file->map.memory_bytes;
}

const char *jit_name(struct jit_names *names, struct serving *serving, u64 address)
{
	/* Code is listed before it runs, so one reading serves every stack taken before it. */
	if (serving->task->time_ns >= names->next_read_ns) {
		names->next_read_ns = clock_now_ns();

		file_refresh(&names->perf_map, serving, ASK_PERF_MAP);
		file_refresh(&names->dump, serving, ASK_JIT_DUMP);
	}
	if (serving->maps_bytes > ALL_MAPS_BYTES) {
		jit_names_release(names, serving);
		names->next_read_ns = clock_now_ns() + UNLOADED_NS;
		answer_note(
			serving,
			"Some generated code lacks names, since the maps of all processes together were too large to keep.");
	}
	return perf_map_name(&names->dump.map, address)
		       ?: perf_map_name(&names->perf_map.map, address);
}

void jit_names_release(struct jit_names *names, struct serving *serving)
{
	serving->maps_bytes -= names->perf_map.map.memory_bytes + names->dump.map.memory_bytes;
	file_restart(&names->perf_map);
	file_restart(&names->dump);
}
