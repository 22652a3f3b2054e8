// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/namer/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/alloc.h"
#include "base/units.h"

#define NOBODY 65534
#define MEMORY_MAX_BYTES (2 * GIB)
#define LAST_CAPABILITY 63

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define IS_SANITIZED true
#else
#define IS_SANITIZED false
#endif

/* Only root can change its user or its bounding set, and not in a namespace that lacks that user.
 */
static bool privileges_drop(void)
{
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };

	for (int capability = 0; capability <= LAST_CAPABILITY; capability++)
		prctl(PR_CAPBSET_DROP, capability, 0, 0, 0);
	if (!geteuid() && !setgroups(0, NULL) && !setresgid(NOBODY, NOBODY, NOBODY))
		(void)!setresuid(NOBODY, NOBODY, NOBODY);
	return !syscall(SYS_capset,
			&(struct __user_cap_header_struct){ _LINUX_CAPABILITY_VERSION_3 }, none) &&
	       !prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
}

/* Other calls fail rather than kill, since libraries try some and do without. */
static bool calls_restrict(void)
{
	static const int allowed[] = {
		SCMP_SYS(recvmsg),	   SCMP_SYS(sendmsg),	    SCMP_SYS(read),
		SCMP_SYS(pread64),	   SCMP_SYS(write),	    SCMP_SYS(close),
		SCMP_SYS(fstat),	   SCMP_SYS(memfd_create),  SCMP_SYS(brk),
		SCMP_SYS(munmap),	   SCMP_SYS(mremap),	    SCMP_SYS(madvise),
		SCMP_SYS(futex),	   SCMP_SYS(clock_gettime), SCMP_SYS(rt_sigreturn),
		SCMP_SYS(restart_syscall), SCMP_SYS(exit),	    SCMP_SYS(exit_group),
	};
	const struct {
		int call;
		struct scmp_arg_cmp condition;
	} limited[] = {
		{ SCMP_SYS(mmap), SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, 0) },
		{ SCMP_SYS(mprotect), SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, 0) },
		{ SCMP_SYS(fcntl), SCMP_A1(SCMP_CMP_EQ, F_GETFD) },
		{ SCMP_SYS(newfstatat), SCMP_A3(SCMP_CMP_EQ, AT_EMPTY_PATH) },
	};
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
	bool good = filter;

	for (size_t i = 0; good && i < ARRAY_SIZE(allowed); i++)
		good = !seccomp_rule_add(filter, SCMP_ACT_ALLOW, allowed[i], 0);
	for (size_t i = 0; good && i < ARRAY_SIZE(limited); i++)
		good = !seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, limited[i].call, 1,
					       &limited[i].condition);
	good = good && !seccomp_load(filter);
	seccomp_release(filter);
	return good;
}

bool sandbox_enter(void)
{
	/* A sanitizer reserves terabytes. */
	if (!IS_SANITIZED)
		setrlimit(RLIMIT_AS, &(struct rlimit){ MEMORY_MAX_BYTES, MEMORY_MAX_BYTES });
	/* A change of user would clear the request to die with krec. */
	return !chdir("/") && privileges_drop() && !prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) &&
	       calls_restrict();
}
