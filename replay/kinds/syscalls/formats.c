// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/kinds/syscalls/formats.h"
#include "replay/kinds/syscalls/numbers.h"

#include <inttypes.h>
#include <stdlib.h>

#define WHOLE UINT32_MAX
#define WORKING_DIRECTORY (-100)
#define SIGNALS \
	"- SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGBUS SIGFPE SIGKILL SIGUSR1 SIGSEGV " \
	"SIGUSR2 SIGPIPE SIGALRM SIGTERM SIGSTKFLT SIGCHLD SIGCONT SIGSTOP SIGTSTP SIGTTIN " \
	"SIGTTOU SIGURG SIGXCPU SIGXFSZ SIGVTALRM SIGPROF SIGWINCH SIGIO SIGPWR SIGSYS"
#define OPEN_FLAGS(varying) \
	"- - - - - - CREAT EXCL NOCTTY TRUNC APPEND NONBLOCK DSYNC ASYNC " varying \
	" NOATIME CLOEXEC SYNC PATH TMPFILE"
#define DESCRIPTOR_FLAGS "- - - - - - - - - - - NONBLOCK - - - - - - - CLOEXEC"

static const struct argument_format formats[] = {
	{ "hex", ARGUMENT_HEX },
	{ "bits", ARGUMENT_BITS },
	{ "ptr", ARGUMENT_POINTER },
	{ "int", ARGUMENT_INT },
	{ "uint", ARGUMENT_UINT },
	{ "long", ARGUMENT_LONG },
	{ "size", ARGUMENT_SIZE },
	{ "mode", ARGUMENT_OCTAL },
	{ "path", ARGUMENT_PATH },
	{ "text", ARGUMENT_TEXT },
	{ "argv", ARGUMENT_READ },
	{ "timespec", ARGUMENT_READ },
	{ "timespec64", ARGUMENT_READ },
	{ "timeval", ARGUMENT_READ },
	{ "sockaddr", ARGUMENT_READ },
	{ "sockaddr_out", ARGUMENT_READ },
	{ "optval", ARGUMENT_READ },
	{ "optval_out", ARGUMENT_READ },
	{ "msghdr", ARGUMENT_MESSAGE },
	{ "msghdr_out", ARGUMENT_MESSAGE },
	{ "fd", ARGUMENT_DESCRIPTOR },
	{ "at", ARGUMENT_DESCRIPTOR, .choices = "CWD" },
	{ "open", ARGUMENT_OPEN, 3, "RDONLY WRONLY RDWR",
	  OPEN_FLAGS("DIRECT LARGEFILE DIRECTORY NOFOLLOW") },
	{ "fdflags", ARGUMENT_FLAGS, .flags = DESCRIPTOR_FLAGS },
	{ "atflags", ARGUMENT_FLAGS,
	  .flags = "- - - - - - - - SYMLINK_NOFOLLOW REMOVEDIR SYMLINK_FOLLOW NO_AUTOMOUNT "
		   "EMPTY_PATH STATX_FORCE_SYNC STATX_DONT_SYNC RECURSIVE" },
	{ "access", ARGUMENT_FLAGS, 7, "F_OK X W W|X R R|X R|W R|W|X" },
	{ "rename", ARGUMENT_FLAGS, .flags = "NOREPLACE EXCHANGE WHITEOUT" },
	{ "whence", ARGUMENT_FLAGS, WHOLE, "SET CUR END DATA HOLE" },
	{ "fcntl", ARGUMENT_NAMED, .choices = FCNTL_COMMANDS },
	{ "fcntl_arg", ARGUMENT_FCNTL_VALUE },
	{ "ioctl", ARGUMENT_NAMED, .choices = IOCTL_COMMANDS },
	{ "level", ARGUMENT_NAMED, .choices = SOCKET_LEVELS },
	{ "sockopt", ARGUMENT_SOCKET_OPTION },
	{ "prot", ARGUMENT_FLAGS, 7,
	  "NONE READ WRITE READ|WRITE EXEC READ|EXEC WRITE|EXEC READ|WRITE|EXEC" },
	{ "map", ARGUMENT_FLAGS, 15, "- SHARED PRIVATE SHARED_VALIDATE",
	  "- - - - FIXED ANONYMOUS 32BIT - GROWSDOWN - - DENYWRITE EXECUTABLE LOCKED NORESERVE "
	  "POPULATE NONBLOCK STACK HUGETLB SYNC FIXED_NOREPLACE" },
	{ "madvise", ARGUMENT_FLAGS, WHOLE,
	  "NORMAL RANDOM SEQUENTIAL WILLNEED DONTNEED - - - FREE REMOVE DONTFORK DOFORK MERGEABLE "
	  "UNMERGEABLE HUGEPAGE NOHUGEPAGE DONTDUMP DODUMP WIPEONFORK KEEPONFORK COLD PAGEOUT "
	  "POPULATE_READ POPULATE_WRITE DONTNEED_LOCKED COLLAPSE" },
	{ "signal", ARGUMENT_FLAGS, WHOLE, SIGNALS },
	{ "sigmask", ARGUMENT_FLAGS, WHOLE, "BLOCK UNBLOCK SETMASK" },
	{ "clone", ARGUMENT_FLAGS, 127, SIGNALS,
	  "- - - - - - - NEWTIME VM FS FILES SIGHAND PIDFD PTRACE VFORK PARENT THREAD NEWNS "
	  "SYSVSEM SETTLS PARENT_SETTID CHILD_CLEARTID DETACHED UNTRACED CHILD_SETTID NEWCGROUP "
	  "NEWUTS NEWIPC NEWUSER NEWPID NEWNET IO" },
	{ "wait", ARGUMENT_FLAGS,
	  .flags = "NOHANG UNTRACED EXITED CONTINUED - - - - - - - - - - - - - - - - - - - - "
		   "NOWAIT - - - - NOTHREAD ALL CLONE" },
	{ "futex", ARGUMENT_FLAGS, 127,
	  "WAIT WAKE FD REQUEUE CMP_REQUEUE WAKE_OP LOCK_PI UNLOCK_PI TRYLOCK_PI WAIT_BITSET "
	  "WAKE_BITSET WAIT_REQUEUE_PI CMP_REQUEUE_PI LOCK_PI2",
	  "- - - - - - - PRIVATE CLOCK_REALTIME" },
	{ "clock", ARGUMENT_FLAGS, WHOLE,
	  "REALTIME MONOTONIC PROCESS_CPUTIME_ID THREAD_CPUTIME_ID MONOTONIC_RAW REALTIME_COARSE "
	  "MONOTONIC_COARSE BOOTTIME REALTIME_ALARM BOOTTIME_ALARM - TAI" },
	{ "rlimit", ARGUMENT_FLAGS, WHOLE,
	  "CPU FSIZE DATA STACK CORE RSS NPROC NOFILE MEMLOCK AS LOCKS SIGPENDING MSGQUEUE NICE "
	  "RTPRIO RTTIME" },
	{ "epoll", ARGUMENT_FLAGS, WHOLE, "- ADD DEL MOD" },
	{ "family", ARGUMENT_FLAGS, WHOLE,
	  "UNSPEC UNIX INET - - - - - - - INET6 - - - - KEY NETLINK PACKET" },
	{ "socket", ARGUMENT_FLAGS, 15, "- STREAM DGRAM RAW RDM SEQPACKET DCCP - - - PACKET",
	  DESCRIPTOR_FLAGS },
	{ "msg", ARGUMENT_FLAGS,
	  .flags = "OOB PEEK DONTROUTE CTRUNC PROBE TRUNC DONTWAIT EOR WAITALL FIN SYN CONFIRM RST "
		   "ERRQUEUE NOSIGNAL MORE WAITFORONE - - - - - - - - - ZEROCOPY - - FASTOPEN "
		   "CMSG_CLOEXEC" },
};

const struct argument_format *argument_format_find(const char *name, size_t length)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (strlen(formats[i].name) == length && !memcmp(formats[i].name, name, length))
			return &formats[i];
	return &formats[0];
}

/* Appends word @index of @words, and a bar, if it has a name. */
static bool word_add(struct buffer *out, const char *words, u64 index)
{
	for (; words && index; index--) {
		words = strchr(words, ' ');
		words = words ? words + 1 : NULL;
	}
	if (!words || *words == '-')
		return false;
	buffer_printf(out, "%.*s|", (int)strcspn(words, " "), words);
	return true;
}

static void flags_add(struct buffer *out, const struct argument_format *format, const char *flags,
		      u32 value)
{
	s32 choice = (s32)(value & format->choice_mask);
	size_t start = out->count;
	u32 unnamed = 0;

	if (!word_add(out, format->choices, (u64)choice) && choice)
		buffer_printf(out, "%d|", choice);
	for (u32 left = value & ~format->choice_mask; left; left &= left - 1)
		if (!word_add(out, flags, (u64)__builtin_ctz(left)))
			unnamed |= left & -left;
	if (unnamed || out->count == start)
		buffer_printf(out, "%#x|", unnamed);
	out->count--;
}

/* One without a name is written as the first of @names is. */
static void named_add(struct buffer *out, const char *names, u32 value)
{
	for (const char *name = names, *sign; (sign = strchr(name, '='));) {
		char *end;

		if (strtoul(sign + 1, &end, 0) == value)
			return buffer_add(out, name, (size_t)(sign - name));
		name = end + !!*end;
	}
	buffer_printf(out, strstr(names, "=0x") ? "%#x" : "%u", value);
}

static const char *options_at(u32 level)
{
	switch (level) {
	case 0:
		return IPV4_OPTIONS;
	case 1:
		return SOCKET_OPTIONS;
	case 6:
		return TCP_OPTIONS;
	case 17:
		return UDP_OPTIONS;
	case 41:
		return IPV6_OPTIONS;
	default:
		return "";
	}
}

static void open_flags_add(struct buffer *out, const struct syscall_layout *layout, u32 value)
{
	const struct argument_format *format = argument_format_find("open", strlen("open"));

	flags_add(out, format,
		  layout->is_arm ? OPEN_FLAGS("DIRECTORY NOFOLLOW DIRECT LARGEFILE")
				 : format->flags,
		  value);
}

static void fcntl_value_add(struct buffer *out, const struct syscall_layout *layout, u32 command,
			    u64 value)
{
	if (command == FCNTL_SETFL)
		open_flags_add(out, layout, (u32)value);
	else if (command == FCNTL_SETFD && (u32)value == 1)
		buffer_add_string(out, "CLOEXEC");
	else
		buffer_printf(out, value > INT32_MAX ? "%#" PRIx64 : "%" PRIu64, value);
}

void argument_add(struct buffer *out, const struct argument_format *format,
		  const struct syscall_layout *layout, u64 value, u64 previous)
{
	switch (format->style) {
	case ARGUMENT_HEX:
		return buffer_printf(out, "%#" PRIx64, value);
	case ARGUMENT_BITS:
		return buffer_printf(out, "%#x", (u32)value);
	case ARGUMENT_INT:
		return buffer_printf(out, "%d", (s32)value);
	case ARGUMENT_UINT:
		return buffer_printf(out, "%u", (u32)value);
	case ARGUMENT_LONG:
		return buffer_printf(out, "%" PRId64, layout->is_32_bit ? (s32)value : (s64)value);
	case ARGUMENT_SIZE:
		return buffer_printf(out, "%" PRIu64, value);
	case ARGUMENT_OCTAL:
		return buffer_printf(out, "%#o", (u16)value);
	case ARGUMENT_FLAGS:
		return flags_add(out, format, format->flags, (u32)value);
	case ARGUMENT_OPEN:
		return open_flags_add(out, layout, (u32)value);
	case ARGUMENT_DESCRIPTOR:
		return format->choices && (s32)value == WORKING_DIRECTORY
			       ? buffer_add_string(out, format->choices)
			       : buffer_printf(out, "%d", (s32)value);
	case ARGUMENT_NAMED:
		return named_add(out, format->choices, (u32)value);
	case ARGUMENT_SOCKET_OPTION:
		return named_add(out, options_at((u32)previous), (u32)value);
	case ARGUMENT_FCNTL_VALUE:
		return fcntl_value_add(out, layout, (u32)previous, value);
	default:
		return buffer_printf(out, value ? "%#" PRIx64 : "NULL", value);
	}
}
