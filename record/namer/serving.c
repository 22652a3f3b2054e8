// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/namer/serving.h"

#include "record/namer/messages.h"

#define TEXT_MAX 8192
#define CUT_MARK "[cut]"

int krec_ask(const struct ask *ask, struct grant *grant)
{
	struct ask message = *ask;
	int fd;

	message.type = MESSAGE_ASK;
	if (!message_send(NAMER_SOCKET_FD, &(struct iovec){ &message, sizeof(message) }, 1, -1,
			  0) ||
	    message_receive(NAMER_SOCKET_FD, grant, sizeof(*grant), &fd) != sizeof(*grant))
		_exit(0);
	return fd;
}

static bool mapping_ask(struct serving *serving, const struct ask *ask,
			struct told_mapping *mapping)
{
	struct grant grant;

	krec_ask(ask, &grant);
	*mapping = grant.mapping;
	if (grant.is_granted)
		vec_push(&serving->mappings, grant.mapping);
	return grant.is_granted;
}

bool serving_mapping(struct serving *serving, u64 address, struct told_mapping *mapping)
{
	vec_each(&serving->mappings, known)
		if (address >= known->start && address < known->end) {
			*mapping = *known;
			return true;
		}
	return !serving->task->has_all_mappings &&
	       mapping_ask(serving, &(struct ask){ .what = ASK_MAPPING, .address = address },
			   mapping);
}

bool serving_mapping_named(struct serving *serving, const char *name, struct told_mapping *mapping)
{
	struct ask ask = { .what = ASK_MAPPING_NAMED };

	snprintf(ask.name, sizeof(ask.name), "%s", name);
	return mapping_ask(serving, &ask, mapping);
}

void answer_begin(struct serving *serving, enum item_type type, const u64 *numbers, size_t count)
{
	buffer_add_varint(&serving->answer, type);
	for (size_t i = 0; i < count; i++)
		buffer_add_varint(&serving->answer, numbers[i]);
}

void answer_text(struct serving *serving, const char *text)
{
	const size_t length = text ? strlen(text) : 0, kept = MIN(length, TEXT_MAX);
	const char *mark = kept < length ? CUT_MARK : "";

	buffer_add_varint(&serving->answer, kept + strlen(mark));
	buffer_add(&serving->answer, text, kept);
	buffer_add_string(&serving->answer, mark);
}

void answer_note(struct serving *serving, const char *sentence)
{
	answer_begin(serving, ITEM_NOTE, NULL, 0);
	answer_text(serving, sentence);
}

/* What is left is for the items of one more frame, and the last ones. */
bool answer_has_room(const struct serving *serving)
{
	return serving->answer.count < MESSAGE_MAX_BYTES * 3 / 4;
}
