// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/spans/sites.h"

#include <ctype.h>
#include <string.h>

#include "base/buffer.h"
#include "replay/spans/frames.h"

#define WORD_MAX_BYTES 24
#define PREFIX_MAX_BYTES 3

/* Past the site, so many callers can still say what the wait is for. */
#define CALLERS_READ 2

enum word_class {
	WORD_PLUMBING = 1, /* it says that there is a wait, or how, but not what for */
	WORD_LOCK = 2,
	WORD_SLEEP = 4,
	WORD_INPUT = 8, /* fetching the next thing to do */
	WORD_LOOP = 16, /* the code that does one thing after another */
	WORD_PARK = 32,
	WORD_JOIN = 64,
	WORD_OUTPUT = 128,
	WORD_INTERPRETER = 256,
	WORD_PUSH = 512, /* handing something on */
	WORD_MONITOR = 1024,
	WORD_ENTER = 2048,
	WORD_OTHER = 4096,
};

/* Each list starts and ends with a blank. */
static const struct {
	u32 classes;
	const char *words;
} lexicon[] = {
	{ WORD_PLUMBING,
	  " wait waiting await timed timedwait timeout until for or on with without no latch event set socket fd poll epoll pwait select "
	  "kqueue futex variable abi pthread thread sys os unix posix "
	  "linux platform std core sync impl internal inner raw base api block blocking syscall call do slow contended acquire "
	  "check safepoint unsafe runtime io read recv full all safe  " },
	{ WORD_PLUMBING | WORD_LOCK, " lock mutex rwlock spinlock flock gil  " },
	{ WORD_PLUMBING | WORD_PARK,
	  " cond condition condvar sem sema semaphore park parker parking notesleep notetsleep futexsleep " },
	{ WORD_PLUMBING | WORD_JOIN, " join " },
	{ WORD_PLUMBING | WORD_SLEEP, " usleep nanosleep msleep " },
	{ WORD_PLUMBING | WORD_OUTPUT, " write writev writable send sendall " },
	{ WORD_PLUMBING | WORD_INTERPRETER, " py rb " },
	{ WORD_PLUMBING | WORD_MONITOR, " monitor " },
	{ WORD_ENTER, " enter " },
	{ WORD_PUSH, " push put enqueue " },
	{ WORD_LOOP, " queue dequeue " },
	{ WORD_SLEEP, " sleep " },
	{ WORD_INPUT, " read recv receive get getbyte accept next fetch take pop dequeue queue " },
	{ WORD_LOOP,
	  " main loop mainloop worker idle events dispatch service reactor jobs runnable findrunnable stopm stoplockedm gcstopm sysmon netpoll " },
};

static u32 word_classes(const char *word, size_t length)
{
	char wanted[WORD_MAX_BYTES + 3] = " ";
	u32 classes = 0;

	if (length == 1 || length > WORD_MAX_BYTES)
		return length == 1 ? WORD_PLUMBING : WORD_OTHER;
	for (size_t i = 0; i < length; i++)
		wanted[i + 1] = (char)tolower((u8)word[i]);
	wanted[length + 1] = ' ';
	for (size_t i = 0; i < ARRAY_SIZE(lexicon); i++)
		classes |= strstr(lexicon[i].words, wanted) ? lexicon[i].classes : 0;
	return classes ?: WORD_OTHER;
}

/* "LWLockAcquire" has the words LW, Lock and Acquire. */
static size_t word_length(const char *word)
{
	size_t length = 1;

	while (islower((u8)word[length]) ||
	       (isupper((u8)word[length]) && isupper((u8)word[length - 1]) &&
		!islower((u8)word[length + 1])))
		length++;
	return length;
}

struct wording {
	u32 classes; /* of all its words */
	bool is_plumbing;
};

/* A short first word is the program's prefix, as in pg_usleep. Parameters say nothing. */
static struct wording name_read(const char *name)
{
	u32 classes = 0, words = 0, own_words = 0, depth = 0;

	for (const char *at = name; *at;) {
		const size_t length = isalpha((u8)*at) ? word_length(at) : 1;

		depth += *at == '<' || *at == '(';
		depth -= depth && (*at == '>' || *at == ')');
		if (isalpha((u8)*at) && !depth) {
			const u32 own = word_classes(at, length);
			const bool is_prefix =
				!words++ && own == WORD_OTHER && length <= PREFIX_MAX_BYTES;

			classes |= is_prefix ? 0 : own;
			own_words += !is_prefix && !(own & (WORD_PLUMBING | WORD_SLEEP));
		}
		at += length;
	}
	if (classes & WORD_MONITOR && classes & WORD_ENTER)
		classes |= WORD_LOCK;
	if (classes & WORD_PUSH)
		classes = (classes & ~(WORD_INPUT | WORD_LOOP)) | WORD_OUTPUT;
	return (struct wording){ classes, classes & WORD_PLUMBING && !own_words &&
						  (words > 1 || strlen(name) > 1) };
}

static bool object_is_runtime(struct object *object)
{
	static const char *const prefixes[] = { "libc.",  "libc-",     "libpthread", "ld-",
						"librt.", "libstdc++", "libc++",     "libgcc_s" };
	const char *file = object_name(object)->bytes;

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (!strncmp(file, prefixes[i], strlen(prefixes[i])))
			return true;
	return object->kind == OBJECT_VDSO || object->kind == OBJECT_UNKNOWN ||
	       object_in_kernel(object);
}

bool frame_is_own(const struct frame *frame)
{
	return frame_has_name(frame) && !object_is_runtime(frame->object) &&
	       strcmp(frame->symbol->bytes, "_start") != 0;
}

/* The C library's function says which of its objects it is, even where it is linked statically. */
static u32 library_hints(const char *name)
{
	if (strstr(name, "pthread_join") || strstr(name, "pthread_clockjoin") ||
	    strstr(name, "pthread_timedjoin"))
		return HINT_JOIN;
	if (strstr(name, "pthread_cond_") || strstr(name, "pthread_barrier_") ||
	    strstr(name, "sem_wait") || strstr(name, "sem_timedwait") ||
	    strstr(name, "sem_clockwait"))
		return HINT_CONDITION;
	return 0;
}

struct reading {
	struct text *site, *unnamed;
	u32 hints, callers;
	bool only_input; /* no frame so far does more than wait and fetch */
};

/* @words is the part of @name that tells what it does. */
static void own_frame_read(struct reading *reading, struct text *name, const char *words)
{
	const struct wording wording = name_read(words);
	const bool is_entry = !strcmp(words, "main");

	if (wording.classes & WORD_LOCK && !reading->callers)
		reading->hints |= wording.classes & WORD_INTERPRETER ? HINT_ANY_LOCK : HINT_LOCK;
	if (!reading->site) {
		reading->hints |=
			((wording.classes & (WORD_SLEEP | WORD_PARK)) == WORD_SLEEP ? HINT_SLEEP
										    : 0) |
			((wording.classes & (WORD_OUTPUT | WORD_INPUT | WORD_LOOP)) == WORD_OUTPUT
				 ? HINT_OUTPUT
				 : 0) |
			(wording.classes & WORD_PUSH ? HINT_PUSH : 0) |
			(wording.classes & WORD_PARK ? HINT_CONDITION : 0) |
			(wording.is_plumbing && wording.classes & WORD_JOIN ? HINT_JOIN : 0);
	}
	if (wording.is_plumbing)
		return;
	if (reading->only_input && wording.classes & WORD_LOOP && !is_entry)
		reading->hints |= HINT_IDLE;
	reading->only_input &= (wording.classes & WORD_INPUT) != 0;
	reading->callers += reading->site != NULL;
	reading->site = reading->site ?: name;
}

static bool is_standard_library(const struct frame *frame)
{
	const char *name = frame->symbol->bytes, *path = frame->object->path->bytes;

	return !strncmp(name, "java.", strlen("java.")) || !strncmp(name, "jdk.", strlen("jdk.")) ||
	       (strstr(path, "/lib/python3") && !strstr(path, "-packages/"));
}

/* A runtime's own frames say how it waits, and the program's say what for. Packages and classes say
 * little. */
static void script_read(struct reading *native, const struct stack *named)
{
	struct reading reading = { .only_input = true };
	struct text *own = NULL;

	for (u32 i = 0; i < named->count && !(reading.hints & HINT_IDLE) &&
			(!own || reading.callers < CALLERS_READ);
	     i++) {
		struct text *name = named->frames[i]->symbol;

		if (!frame_is_scripts(named->frames[i]) || *name->bytes == '[')
			continue;

		AUTO_FREE char *function = xstrndup(name->bytes, strcspn(name->bytes, " "));

		if (reading.callers < CALLERS_READ)
			own_frame_read(&reading, name,
				       strrchr(function, '.') ? strrchr(function, '.') + 1
							      : function);
		if (!own && reading.site && !is_standard_library(named->frames[i]) &&
		    strchr(name->bytes, '.'))
			own = name;
	}
	native->site = own ?: reading.site ?: native->site;
	if (!(native->hints & (HINT_LOCK | HINT_ANY_LOCK)))
		native->hints |= reading.hints;
}

/* Its first byte holds the hints, and its `derived` is the site's name. */
static struct text *site_record(const struct stack *named)
{
	struct reading reading = { .only_input = true };
	AUTO_BUFFER struct buffer bytes = { 0 };

	for (u32 i = 0;
	     i < named->count && reading.callers < CALLERS_READ && !(reading.hints & HINT_IDLE);
	     i++) {
		const struct frame *frame = named->frames[i];

		if (!reading.site && !object_in_kernel(frame->object) && frame_has_name(frame))
			reading.hints |= library_hints(frame->symbol->bytes);
		if (frame_is_scripts(frame) && *frame->symbol->bytes != '[')
			break;
		if (frame_is_own(frame))
			own_frame_read(&reading, frame->symbol, frame->symbol->bytes);
		else if (!reading.unnamed && !object_is_runtime(frame->object))
			reading.unnamed = frame->symbol;
	}

	script_read(&reading, named);

	struct text *name = reading.site ?: reading.unnamed;

	buffer_add_byte(&bytes, (u8)reading.hints);
	buffer_add_byte(&bytes, (u8)wait_sign_find(named));
	if (name)
		buffer_add(&bytes, name->bytes, MIN(name->length, TEXT_MAX_BYTES - bytes.count));

	struct text *record = text_intern(named->name.pool, bytes.items, bytes.count);

	if (name && !record->name.derived)
		name_derive(record, name_hold(name));
	return record;
}

struct site stack_site(struct stack *stack)
{
	struct stack *named = stack_named(stack);

	if (!named)
		return (struct site){ 0 };
	if (!named->name.derived)
		name_derive(named, site_record(named));

	const struct text *record = named->name.derived;

	return (struct site){ record->name.derived, (u8)record->bytes[0],
			      (enum wait_sign)record->bytes[1] };
}
