// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/kinds/arguments/printer.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/options.h"

#define MESSAGE_MAX_BYTES (128 * 1024)
#define REPLY_TIMEOUT_MS 10000
#define MAX_DEATHS 8
/* Waking a sleeping process takes ten times as long as printing a line. */
#define SPINS 200

void print_format_init(struct print_format *format, struct text *text, const char *columns,
		       const struct event_info *info)
{
	AUTO_LIST struct strings names = list_split(columns);

	*format = (struct print_format){ .text = name_hold(text) };
	vec_each(&names, name) {
		int column = -1;

		for (enum column_type type = COLUMN_UINT; column < 0 && type <= COLUMN_TEXT; type++)
			column = event_column_find(info, *name, type);
		format->failed |= column < 0;
		vec_push(&format->columns, column);
	}
}

void print_format_release(struct print_format *format)
{
	name_drop(TAKE(format->text));
	vec_release(&format->columns);
}

bool printer_receive(int socket, int timeout_ms, struct buffer *out)
{
	vec_reserve(out, out->count + MESSAGE_MAX_BYTES);
	for (int tries = 0;; tries++) {
		ssize_t size =
			recv(socket, out->items + out->count, MESSAGE_MAX_BYTES, MSG_DONTWAIT);

		if (size >= 0 || (errno != EAGAIN && errno != EINTR)) {
			out->count += (size_t)MAX(size, 0);
			return size > 0;
		}
		if (tries < SPINS)
			sched_yield();
		else if (!poll(&(struct pollfd){ .fd = socket, .events = POLLIN }, 1, timeout_ms))
			return false;
	}
}

static bool child_start(struct printer *printer)
{
	int ends[2];

	if (!printer->serve || printer->deaths == MAX_DEATHS ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return false;
	pid_t child = fork();

	if (!child)
		printer->serve(ends[1]);
	close(ends[1]);
	if (child < 0) {
		close(ends[0]);
		return false;
	}
	printer->child = child;
	printer->socket = ends[0];
	return true;
}

static void child_end(struct printer *printer)
{
	if (!printer->child)
		return;
	close(printer->socket);
	kill(printer->child, SIGKILL);
	waitpid(TAKE_LEAVING(printer->child, 0), NULL, 0);
}

static void request_make(struct printer *printer, struct print_format *format,
			 const struct event *event)
{
	const bool is_known = format->id && format->sent_after_deaths == printer->deaths;
	struct buffer *request = &printer->request;

	format->id = format->id ?: ++printer->last_id;
	format->sent_after_deaths = printer->deaths;
	request->count = 0;
	buffer_add_varint(request, format->id);
	buffer_add_sized(request, format->text->bytes, is_known ? 0 : format->text->length);
	vec_each(&format->columns, column) {
		const union cell cell = event_cells(event)[*column];
		const struct text *text = cell.name;
		const bool is_text = event_info(event)->columns[*column].type == COLUMN_TEXT;

		buffer_add_varint(request, is_text);
		if (!is_text)
			buffer_add_varint(request, cell.number);
		else if (text)
			buffer_add_sized(request, text->bytes, text->length);
		else
			buffer_add_sized(request, "(null)", strlen("(null)"));
	}
}

bool printer_print(struct printer *printer, struct print_format *format, const struct event *event,
		   struct buffer *out)
{
	const size_t before = out->count;

	if (format->failed || (!printer->child && !child_start(printer)))
		return false;
	request_make(printer, format, event);
	if (printer->request.count > MESSAGE_MAX_BYTES) {
		format->failed = true;
	} else if (send(printer->socket, printer->request.items, printer->request.count,
			MSG_NOSIGNAL) < 0 ||
		   !printer_receive(printer->socket, REPLY_TIMEOUT_MS, out)) {
		child_end(printer);
		printer->deaths++;
		format->failed = true;
	} else {
		format->failed = !out->items[--out->count];
	}
	if (format->failed)
		out->count = before;
	return !format->failed;
}

void printer_release(struct printer *printer)
{
	child_end(printer);
	vec_release(&printer->request);
}
