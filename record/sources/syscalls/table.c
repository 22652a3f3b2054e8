// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/syscalls/table.h"

#ifdef __aarch64__
#define NATIVE_ABI ABI_ARM64
#define NATIVE_ABI_NAME "arm64"
#define COMPAT_ABI_NAME "arm"
#else
#define NATIVE_ABI ABI_X86_64
#define NATIVE_ABI_NAME "x86_64"
#define COMPAT_ABI_NAME "i386"
#endif

static void row_set(struct syscall_table *table, const struct known_syscall *known,
		    enum known_abi abi)
{
	if (known->numbers[abi] >= 0)
		table->rows[SYSCALL_ID(known->numbers[abi], abi != NATIVE_ABI)] =
			(struct syscall_row){ xstrdup(known->name),
					      known->arguments ? xstrdup(known->arguments) : NULL,
					      true };
}

void syscall_table_init(struct syscall_table *table)
{
	for (const struct known_syscall *known = known_syscalls; known->name; known++) {
		row_set(table, known, NATIVE_ABI);
#ifdef __x86_64__
		row_set(table, known, ABI_I386);
#endif
	}
	for (u64 id = 0; id < SYSCALL_IDS; id++)
		if (!table->rows[id].name)
			table->rows[id].name = xasprintf("syscall_%d", SYSCALL_NUMBER(id));
}

void syscall_table_release(struct syscall_table *table)
{
	for (u64 id = 0; id < SYSCALL_IDS; id++) {
		free(TAKE(table->rows[id].name));
		free(TAKE(table->rows[id].arguments));
	}
}

static bool is_among(const char *word, size_t length, const char *words)
{
	AUTO_FREE char *spaced = xasprintf(" %.*s ", (int)length, word);

	return strstr(words, spaced);
}

static enum syscall_text text_of(const char *format)
{
	static const char *const formats[] = {
		[TEXT_STRING] = " path text ",
		[TEXT_STRINGS] = " argv ",
		[TEXT_TIMESPEC] = " timespec ",
		[TEXT_TIMESPEC64] = " timespec64 ",
		[TEXT_TIMEVAL] = " timeval ",
		[TEXT_ADDRESS] = " sockaddr ",
		[TEXT_OPTION] = " optval ",
		[TEXT_MESSAGE] = " msghdr ",
		[TEXT_ADDRESS_OUT] = " sockaddr_out ",
		[TEXT_OPTION_OUT] = " optval_out ",
		[TEXT_MESSAGE_OUT] = " msghdr_out ",
	};

	for (enum syscall_text text = TEXT_STRING; text < ARRAY_SIZE(formats); text++)
		if (is_among(format, strcspn(format, " "), formats[text]))
			return text;
	return 0;
}

struct syscall_plan syscall_plan_of(const struct syscall_row *row)
{
	struct syscall_plan plan = {
		.replaces_memory = !strncmp(row->name, "execve", strlen("execve")),
		.returns_descriptor = !strcmp(syscall_result_format(row), "fd"),
		.is_futex = is_among(row->name, strlen(row->name), " futex futex_time64 "),
	};
	unsigned texts = 0;

	if (!row->arguments)
		return (struct syscall_plan){ .argument_count = SYSCALL_MAX_ARGUMENTS,
					      .returns_descriptor = plan.returns_descriptor };
	for (const char *at = row->arguments; (at = strchr(at, ':')); plan.argument_count++) {
		const enum syscall_text text = text_of(++at);

		if (text && texts < SYSCALL_MAX_TEXTS) {
			plan.texts[texts] = (u8)text;
			plan.text_arguments[texts++] = plan.argument_count;
		}
		if (is_among(at, strcspn(at, " "), " fd at "))
			plan.descriptors |= 1U << plan.argument_count;
	}
	return plan;
}

const char *syscall_abi_name(u64 id)
{
	return SYSCALL_IS_32_BIT(id) ? COMPAT_ABI_NAME : NATIVE_ABI_NAME;
}

const char *syscall_result_format(const struct syscall_row *row)
{
	static const char *const results[][2] = {
		{ "hex", " mmap mmap2 mremap brk shmat map_shadow_stack " },
		{ "never", " exit exit_group " },
		{ "fd",
		  " open openat openat2 creat open_by_handle_at dup socket accept accept4 epoll_create"
		  " epoll_create1 eventfd eventfd2 signalfd signalfd4 timerfd_create inotify_init"
		  " inotify_init1 fanotify_init memfd_create pidfd_open pidfd_getfd perf_event_open"
		  " userfaultfd io_uring_setup mq_open " },
	};

	for (size_t i = 0; i < ARRAY_SIZE(results); i++)
		if (is_among(row->name, strlen(row->name), results[i][1]))
			return results[i][0];
	return "long";
}
