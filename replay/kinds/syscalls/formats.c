// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/kinds/syscalls/formats.h"

#include <inttypes.h>

#define WHOLE UINT32_MAX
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
	{ "at", ARGUMENT_FLAGS, WHOLE, "CWD", .first_choice = -100 },
	{ "open", ARGUMENT_OPEN, 3, "RDONLY WRONLY RDWR",
	  OPEN_FLAGS("DIRECT LARGEFILE DIRECTORY NOFOLLOW") },
	{ "fdflags", ARGUMENT_FLAGS, .flags = DESCRIPTOR_FLAGS },
	{ "atflags", ARGUMENT_FLAGS,
	  .flags = "- - - - - - - - SYMLINK_NOFOLLOW REMOVEDIR SYMLINK_FOLLOW NO_AUTOMOUNT "
		   "EMPTY_PATH STATX_FORCE_SYNC STATX_DONT_SYNC RECURSIVE" },
	{ "access", ARGUMENT_FLAGS, 7, "F_OK X W W|X R R|X R|W R|W|X" },
	{ "rename", ARGUMENT_FLAGS, .flags = "NOREPLACE EXCHANGE WHITEOUT" },
	{ "whence", ARGUMENT_FLAGS, WHOLE, "SET CUR END DATA HOLE" },
	{ "fcntl", ARGUMENT_FLAGS, WHOLE,
	  "DUPFD GETFD SETFD GETFL SETFL GETLK SETLK SETLKW SETOWN GETOWN SETSIG GETSIG GETLK64 "
	  "SETLK64 SETLKW64 SETOWN_EX GETOWN_EX" },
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

	if (!word_add(out, format->choices, (u64)((s64)choice - format->first_choice)) && choice)
		buffer_printf(out, "%d|", choice);
	for (u32 left = value & ~format->choice_mask; left; left &= left - 1)
		if (!word_add(out, flags, (u64)__builtin_ctz(left)))
			unnamed |= left & -left;
	if (unnamed || out->count == start)
		buffer_printf(out, "%#x|", unnamed);
	out->count--;
}

void argument_add(struct buffer *out, const struct argument_format *format,
		  const struct syscall_layout *layout, u64 value)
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
		return flags_add(out, format,
				 layout->is_arm ? OPEN_FLAGS("DIRECTORY NOFOLLOW DIRECT LARGEFILE")
						: format->flags,
				 (u32)value);
	default:
		return buffer_printf(out, value ? "%#" PRIx64 : "NULL", value);
	}
}
