// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Mangled names refer back to their own parts, so a hundred bytes can stand for gigabytes. Where
 * libiberty prints as it goes, a limit on the output bounds the work. It also has loops that print
 * nothing, and recursion as deep as the name is long: a name that could reach those is demangled
 * in a child process with a limit on CPU time.
 */
#include "symbols/demangle.h"

#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "base/file.h"

/* Keeps out the rest of libiberty, whose xmalloc() family clashes with ours. */
#define LIBIBERTY_H
#include <libiberty/ansidecl.h>
#include <libiberty/demangle.h>

#define BASE62 "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define SAFE_LENGTH 1000 /* libiberty refuses longer C++ names unless told to take the risk */
#define SAFE_SUBSTITUTIONS 32
#define CHILD_CPU_US 100000

struct output {
	struct buffer *text;
	jmp_buf too_long;
};

static void output_add(const char *piece, size_t length, void *context)
{
	struct output *out = context;

	/* The piece is not ASCII exactly when libiberty has allocated it, and must get it back. */
	bool can_leave = true;

	for (size_t i = 0; i < length; i++)
		can_leave &= !(piece[i] & 0x80);
	if (out->text->count + length > DEMANGLED_MAX_BYTES && can_leave)
		longjmp(out->too_long, 1);
	buffer_add(out->text, piece, length);
}

static bool demangle_here(const char *symbol, int options, struct buffer *text)
{
	struct output out = { .text = text };

	if (setjmp(out.too_long))
		return false;
	/* Rust's older mangling is also valid C++, so it goes first. */
	if (rust_demangle_callback(symbol, options, output_add, &out))
		return true;
	text->count = 0;
	return cplus_demangle_v3_callback(symbol, options | DMGL_PARAMS | DMGL_ANSI, output_add,
					  &out);
}

__attribute__((noreturn)) static void child_run(const char *symbol, int fd)
{
	const struct itimerval limit = { .it_value.tv_usec = CHILD_CPU_US };
	struct buffer text = { 0 };
	sigset_t none;

	prctl(PR_SET_DUMPABLE, 0);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGPROF, SIG_DFL);
	signal(SIGSEGV, SIG_DFL);
	setitimer(ITIMER_PROF, &limit, NULL);
	if (demangle_here(symbol, DMGL_NO_RECURSE_LIMIT, &text))
		fd_write_all(fd, buffer_string(&text), text.count + 1);
	_exit(0);
}

static bool demangle_in_child(const char *symbol, struct buffer *text)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return false;
	AUTO_CLOSE int from_child = ends[0];
	pid_t child = fork();

	if (!child)
		child_run(symbol, ends[1]);
	close(ends[1]);
	if (child < 0)
		return false;

	/* The final NUL shows that the answer is whole. */
	bool whole = fd_read_all(from_child, text) && text->count && !vec_last(text);

	while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
		continue;
	text->count -= whole;
	return whole;
}

/* A function or trait type can bind any number of lifetimes, and each is counted off. */
static bool rust_is_risky(const char *symbol)
{
	for (const char *at = symbol; (at = strchr(at + 1, 'G'));) {
		size_t digits = strspn(at + 1, BASE62);

		if ((at[-1] == 'F' || at[-1] == 'D') && digits > 2 && at[1 + digits] == '_')
			return true;
	}
	return false;
}

/* The search for a parameter pack follows every substitution, each time that it meets it. */
static bool cplus_is_risky(const char *symbol)
{
	size_t substitutions = 0;

	if (!strstr(symbol, "Dp") && !strstr(symbol, "sp") && !strstr(symbol, "sZ"))
		return false;
	for (const char *at = symbol; (at = strchr(at + 1, 'S'));)
		substitutions +=
			at[1 + strspn(at + 1, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")] == '_';
	return substitutions > SAFE_SUBSTITUTIONS;
}

char *demangle(const char *symbol)
{
	if (symbol[0] != '_' || (symbol[1] != 'Z' && symbol[1] != 'R'))
		return NULL;

	/* What follows an @ is the linker's: a version, or "plt". */
	size_t length = strcspn(symbol, "@");

	if (length > DEMANGLED_MAX_BYTES)
		return NULL;

	AUTO_FREE char *mangled = xstrndup(symbol, length);
	AUTO_BUFFER struct buffer text = { 0 };
	bool risky = length > SAFE_LENGTH ||
		     (symbol[1] == 'R' ? rust_is_risky(mangled) : cplus_is_risky(mangled));
	bool done = risky ? demangle_in_child(mangled, &text) : demangle_here(mangled, 0, &text);

	if (!done || !text.count || text.count > DEMANGLED_MAX_BYTES)
		return NULL;
	return xasprintf("%s%s", buffer_string(&text), symbol + length);
}
