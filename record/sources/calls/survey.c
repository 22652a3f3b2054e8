// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/calls/survey.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "base/units.h"
#include "record/sources/calls/deny.h"

#define BUFFER_BYTES (8U << 20)
#define WATCH_NS (300 * NS_PER_MS)
#define SAMPLING_NS (700 * NS_PER_MS)
#define SAMPLING_PERIOD_NS (150 * NS_PER_US)
#define POLL_NS (10 * NS_PER_MS)
#define IN_INTERRUPT_FLAGS 0x58 /* TRACE_FLAG_HARDIRQ, _SOFTIRQ and _NMI */

/* A sample with PERF_SAMPLE_RAW, of the event ftrace:function. */
struct function_sample {
	struct perf_event_header header;
	u32 size_bytes;
	u16 type;
	u8 flags, preempt_count;
	u32 tid;
	u64 address, return_address;
} __attribute__((packed));

/* One with PERF_SAMPLE_CALLCHAIN, whose leaf comes first. */
struct stack_sample {
	struct perf_event_header header;
	u64 count;
	u64 addresses[];
};

struct finding {
	const struct kernel_symbol *symbol;
	bool has_probe_site;
	u64 calls; /* beneath a root; or samples */
	u64 last_tree;
	u32 level;
};

/* The call of a root that one thread, or one level of interrupt, is in. */
struct open_tree {
	u64 number; /* or 0 */
	u64 return_address;
};

struct survey {
	struct calls *calls;
	struct map findings; /* by address */
	struct map trees; /* by thread and context */
	u64 tree_count;
};

static struct finding *finding_at(struct survey *survey, u64 address)
{
	const struct catalog *catalog = &survey->calls->catalog;
	const struct kernel_symbol *symbol = kallsyms_at(catalog->kallsyms, address);
	struct finding *finding = symbol ? map_get(&survey->findings, symbol->address) : NULL;

	if (symbol && !finding) {
		finding = xmemdup(
			&(struct finding){ symbol, kernel_text_has_probe_site(&catalog->text,
									      symbol->address) },
			sizeof(*finding));
		map_add(&survey->findings, symbol->address, finding);
	}
	return finding;
}

static struct open_tree *tree_of(struct survey *survey, const struct function_sample *sample)
{
	u64 key = (u64)sample->tid << 8 | (sample->flags & IN_INTERRUPT_FLAGS);
	struct open_tree *tree = map_get(&survey->trees, key);

	if (!tree) {
		tree = xcalloc(1, sizeof(*tree));
		map_add(&survey->trees, key, tree);
	}
	return tree;
}

static bool is_root(const struct survey *survey, const struct finding *finding)
{
	const struct probe *probe =
		finding ? probes_find(&survey->calls->probes, finding->symbol) : NULL;

	return probe && probe->flags & FUNCTION_ROOT;
}

/* There are no exits, so a tree ends with the first call by a function that is not in it. */
static void call_learn(struct survey *survey, const struct function_sample *sample)
{
	struct finding *callee = finding_at(survey, sample->address);
	struct open_tree *tree = tree_of(survey, sample);

	if (is_root(survey, callee) && !tree->number) {
		*tree = (struct open_tree){ ++survey->tree_count, sample->return_address };
		callee->last_tree = tree->number;
		return;
	}
	if (!callee || !tree->number)
		return;
	const struct finding *caller = finding_at(survey, sample->return_address - 1);
	bool inside = caller && caller->last_tree >= tree->number;

	if (caller && !inside && sample->return_address != tree->return_address &&
	    (caller->has_probe_site || is_entry_glue(caller->symbol->name))) {
		tree->number = 0;
		return;
	}
	if (!callee->calls++)
		callee->level = (inside ? caller->level : 0) + 1;
	callee->last_tree = MAX(callee->last_tree, tree->number);
}

static void stack_learn(struct survey *survey, const struct stack_sample *sample)
{
	u32 level = 0;

	for (u64 i = sample->count; i--;) {
		struct finding *finding = finding_at(survey, sample->addresses[i] - (i > 1));

		if (!finding)
			continue;
		const char *name = finding->symbol->name;

		if (is_root(survey, finding))
			level = 1;
		else if (is_entry_glue(name) || is_dead_end(name) || deny_reason(name))
			level = 0;
		else if (level && !finding->calls++)
			finding->level = level++;
	}
}

static int calls_order(const void *left, const void *right)
{
	const struct finding *a = *(struct finding *const *)left,
			     *b = *(struct finding *const *)right;

	return COMPARE(b->calls, a->calls) ?: COMPARE(a->level, b->level) ?: COMPARE(a->symbol, b->symbol);
}

static void samples_learn(struct calls *calls, const u8 *at, const u8 *end,
			  enum survey_method method, struct search *search)
{
	AUTO_VEC VEC(struct finding *) found = { 0 };
	struct survey survey = { calls };

	for (const struct perf_event_header *header; at + sizeof(*header) <= end;
	     at += header->size) {
		header = (const void *)at;
		if (!header->size || at + header->size > end)
			break;
		if (header->type == PERF_RECORD_SAMPLE && method == SURVEY_TRACING)
			call_learn(&survey, (const void *)at);
		else if (header->type == PERF_RECORD_SAMPLE)
			stack_learn(&survey, (const void *)at);
	}
	map_each(&survey.findings, slot)
		if (((const struct finding *)slot->value)->calls)
			vec_push(&found, slot->value);
	vec_sort(&found, calls_order);
	vec_each(&found, finding)
		search_offer(search, (*finding)->symbol, (*finding)->level);
	map_release_values(&survey.findings);
	map_release_values(&survey.trees);
}

static int event_open(enum survey_method method, u16 cpu)
{
	AUTO_FREE char *id = file_read_string("/sys/kernel/tracing/events/ftrace/function/id");
	struct perf_event_attr event = {
		.type = PERF_TYPE_TRACEPOINT,
		.size = sizeof(event),
		.config = id ? strtoull(id, NULL, 10) : 1, /* TRACE_FN */
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_RAW,
		.exclude_callchain_user = true,
		.disabled = true,
		.watermark = true,
		.wakeup_watermark = BUFFER_BYTES,
	};

	if (method == SURVEY_SAMPLING) {
		event.type = PERF_TYPE_SOFTWARE;
		event.config = PERF_COUNT_SW_CPU_CLOCK;
		event.sample_period = SAMPLING_PERIOD_NS;
		event.sample_type = PERF_SAMPLE_CALLCHAIN;
		event.exclude_user = event.exclude_idle = true;
	}
	return (int)syscall(SYS_perf_event_open, &event, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

/* Returns how many bytes of samples there are. */
static u64 samples_await(struct calls *calls, int fd, const struct perf_event_mmap_page *page,
			 u64 duration_ns)
{
	u64 end_ns = clock_now_ns() + duration_ns;

	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	while (__atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE) < BUFFER_BYTES / 2 &&
	       clock_now_ns() < end_ns && calls_pause(calls, POLL_NS))
		continue;
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	return MIN(__atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE), BUFFER_BYTES);
}

bool survey_run(struct calls *calls, enum survey_method method, u16 cpu, struct search *search)
{
	size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
	AUTO_BUFFER struct buffer samples = { 0 };

	recording_note(calls->recording, NOTE(probing, .changing = true));
	int fd = event_open(method, cpu);
	u8 *memory = fd < 0 ? MAP_FAILED
			    : mmap(NULL, page_bytes + BUFFER_BYTES, PROT_READ | PROT_WRITE,
				   MAP_SHARED, fd, 0);

	if (memory != MAP_FAILED) {
		buffer_add(&samples, memory + page_bytes,
			   samples_await(calls, fd, (void *)memory,
					 method == SURVEY_TRACING ? WATCH_NS : SAMPLING_NS));
		munmap(memory, page_bytes + BUFFER_BYTES);
	}
	guard_close(&fd);
	recording_note(calls->recording, NOTE(probing, .changing = false));
	if (samples.count)
		samples_learn(calls, (u8 *)samples.items, (u8 *)samples.items + samples.count,
			      method, search);
	return memory != MAP_FAILED;
}
