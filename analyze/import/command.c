// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * libtracecmd and libtraceevent trust what they read. So a child process converts the recording,
 * into a temporary file, and what goes wrong there is only an error.
 */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "analyze/import/import.h"
#include "analyze/query/command.h"
#include "analyze/query/temporary.h"
#include "base/file.h"
#include "base/units.h"

/* Many times what a good recording takes. */
#define CPU_LIMIT_S 20
#define CPU_LIMIT_BYTES_PER_S 10000

#define BLKTRACE_INFIX ".blktrace."

struct import_args {
	const char *kallsyms_path;
};

/* Shared with the child. */
struct outcome {
	bool is_finished, is_converted, is_damaged;
	u64 event_count, duration_ns;
	struct error err;
	char notes[8192];
};

static void path_add(struct inputs *inputs, const char *path)
{
	if (!inputs_include(inputs, path))
		inputs_add(inputs, path);
}

static bool is_cpu_file(const char *path)
{
	const char *infix = strstr(basename(path), BLKTRACE_INFIX),
		   *number = infix ? infix + strlen(BLKTRACE_INFIX) : "";

	return *number && !number[strspn(number, "0123456789")];
}

/* As for blkparse, a device's name, or one CPU's file, stands for the files of all CPUs. */
static bool recording_find(struct inputs *inputs, const char *path, struct error *err)
{
	const char *infix = strstr(basename(path), BLKTRACE_INFIX);
	AUTO_BUFFER struct buffer pattern = { 0 };
	AUTO(globfree) glob_t found = { 0 };
	struct stat status = { 0 };
	const bool exists = !strcmp(path, "-") || !stat(path, &status);
	const int cause = errno;
	const size_t earlier_count = inputs->count;

	if (S_ISDIR(status.st_mode))
		return fail(err, ERR_USAGE, "%s is a folder; name the recording's own file", path);
	if (exists)
		path_add(inputs, path);
	for (const char *at = path; *at && at != infix; at++)
		buffer_printf(&pattern, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
	buffer_add_string(&pattern, BLKTRACE_INFIX "[0-9]*");
	if (exists ? is_cpu_file(path) : !infix)
		glob(buffer_string(&pattern), 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (is_cpu_file(found.gl_pathv[i]))
			path_add(inputs, found.gl_pathv[i]);
	errno = cause;
	return exists || inputs->count > earlier_count || fail_errno(err, "cannot open %s", path);
}

static bool recordings_find(struct inputs *inputs, const struct strings *paths, struct error *err)
{
	vec_each(paths, path)
		if (!recording_find(inputs, *path, err))
			return false;
	return true;
}

static bool file_map(struct import_files *files, struct input *input, struct error *err)
{
	const int fd = input_open(input, true, err);
	struct stat status;

	if (fd < 0)
		return false;

	const void *bytes =
		fstat(fd, &status) ? MAP_FAILED
		: status.st_size ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0)
				 : "";

	if (bytes == MAP_FAILED)
		return fail_errno(err, "cannot read %s", input_label(input));
	vec_push(files, (struct import_file){ input_label(input), fd,
					      cursor_over(bytes, (size_t)status.st_size) });
	return true;
}

static void limits_set(const struct import_files *files)
{
	struct rlimit descriptors, cpu = { CPU_LIMIT_S };

	vec_each(files, file)
		cpu.rlim_cur += cursor_left(&file->bytes) / CPU_LIMIT_BYTES_PER_S;
	cpu.rlim_max = cpu.rlim_cur;
	setrlimit(RLIMIT_CPU, &cpu);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	/* Each binary that is named stays open. */
	if (!getrlimit(RLIMIT_NOFILE, &descriptors))
		setrlimit(RLIMIT_NOFILE,
			  &(struct rlimit){ descriptors.rlim_max, descriptors.rlim_max });
	for (int number = 1; number < SIGRTMIN; number++)
		signal(number, SIG_DFL);
}

static void child_convert(struct inputs *inputs, const struct import_args *args, int fd,
			  struct outcome *outcome)
{
	struct import import = { .kallsyms_path = args->kallsyms_path };
	bool ok = true;

	vec_each(inputs, input)
		ok = ok && file_map(&import.files, input, &outcome->err);
	limits_set(&import.files);
	/* The libraries print, too. */
	dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
	outcome->is_converted =
		ok &&
		import_run(&import, (struct writer_sink){ writer_sink_fd, &fd }, &outcome->err);
	outcome->is_damaged = import.is_damaged;
	outcome->event_count = import.event_count;
	outcome->duration_ns = import.now_ns - import.first_ns;
	snprintf(outcome->notes, sizeof(outcome->notes), "%s", buffer_string(&import.notes));
	outcome->is_finished = true;
	_exit(0);
}

static bool convert(struct inputs *inputs, const struct import_args *args, int fd,
		    struct outcome *outcome, struct error *err)
{
	struct outcome *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
				      MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (shared == MAP_FAILED)
		return fail_errno(err, "cannot start to convert");

	const pid_t child = fork();

	if (!child)
		child_convert(inputs, args, fd, shared);
	while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
		continue;
	*outcome = *shared;
	munmap(shared, sizeof(*shared));
	if (child < 0)
		return fail_errno(err, "cannot start to convert");
	if (!outcome->is_finished)
		return fail(
			err, ERR_DAMAGED,
			"%s is cut short or damaged: reading it crashed, or ran out of time or memory",
			input_label(inputs->items));
	if (!outcome->is_converted)
		*err = outcome->err;
	return outcome->is_converted;
}

static bool capture_deliver(int fd, struct output *out, u64 *size_bytes, struct error *err)
{
	char block[65536];
	ssize_t count;

	for (; (count = pread(fd, block, sizeof(block), (off_t)*size_bytes)) > 0;
	     *size_bytes += (u64)count)
		fwrite(block, 1, (size_t)count, out->file);
	return !count || fail_errno(err, "cannot read a temporary file");
}

static bool command_run(struct analysis *analysis, void *own, struct document *doc,
			struct error *err)
{
	const struct import_args *args = own;
	struct outcome outcome;
	u64 size_bytes = 0;

	if (doc->out->terminal)
		return fail(err, ERR_USAGE, "a capture is binary; name its file with -o FILE");
	if (path_holds_capture(analysis->inputs.items->path))
		return fail(err, ERR_USAGE, "%s is a capture already",
			    analysis->inputs.items->path);
	if (args->kallsyms_path && access(args->kallsyms_path, R_OK))
		return fail_errno(err, "cannot read %s", args->kallsyms_path);
	/* As private as what krec writes. */
	umask(S_IRWXG | S_IRWXO);

	AUTO_CLOSE int fd = temporary_file_open(err);

	if (fd < 0 || !convert(&analysis->inputs, args, fd, &outcome, err) ||
	    !capture_deliver(fd, doc->out, &size_bytes, err))
		return false;
	for (char *rest = outcome.notes, *line; (line = strsep(&rest, "\n"));)
		if (*line)
			analysis_note(analysis, "%s", line);
	analysis->has_damaged_input = outcome.is_damaged;
	if (output_flush(doc->out))
		analysis_note(analysis, "Wrote %s, %s event%s, %s, from %zu file%s.",
			      duration_format(outcome.duration_ns).text,
			      count_format(outcome.event_count).text, plural(outcome.event_count),
			      size_format(size_bytes).text, analysis->inputs.count,
			      plural(analysis->inputs.count));
	return true;
}

static const struct option_spec options[] = {
	{ "kallsyms", 0, "FILE", "a copy of /proc/kallsyms, to name the kernel in a perf.data",
	  INTO(struct import_args, kallsyms_path) },
	{ 0 },
};

const struct command import_command = {
	.name = "import",
	.summary = "make a capture of a perf.data, a trace.dat or blktrace's files",
	.details =
		"It counts and names what it cannot convert. From a cut or damaged recording it\n"
		"keeps what can be read, and the status is then 3.",
	.examples = EXAMPLES("kanalyze import perf.data -o perf.krec",
			     "kanalyze import trace.dat -o trace.krec",
			     "kanalyze import sda.blktrace.0 -o sda.krec"),
	.writes_capture = true,
	.find_inputs = recordings_find,
	.options = options,
	.args_bytes = sizeof(struct import_args),
	.run = command_run,
};
