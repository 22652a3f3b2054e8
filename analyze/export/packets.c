// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/export/packets.h"

#include "analyze/export/export.h"
#include "analyze/export/protobuf.h"
#include "replay/spans/frames.h"

/* MESSAGE_FIELD, from Perfetto's protos/perfetto/trace/. */
enum perfetto_field {
	TRACE_PACKET = 1,
	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE_ID = 10,
	PACKET_TRACK_EVENT = 11,
	PACKET_INTERNED_DATA = 12,
	PACKET_SEQUENCE_FLAGS = 13,
	PACKET_TRACK_DESCRIPTOR = 60,
	DESCRIPTOR_UUID = 1,
	DESCRIPTOR_NAME = 2,
	DESCRIPTOR_PROCESS = 3,
	DESCRIPTOR_THREAD = 4,
	DESCRIPTOR_PARENT_UUID = 5,
	OWNER_PID = 1, /* of a process and of a thread */
	PROCESS_NAME = 6,
	THREAD_TID = 2,
	THREAD_NAME = 5,
	TRACKEVENT_ANNOTATIONS = 4,
	TRACKEVENT_TYPE = 9,
	TRACKEVENT_TRACK_UUID = 11,
	ANNOTATION_BOOL = 2,
	ANNOTATION_INT = 4,
	ANNOTATION_POINTER = 7,
	INTERNED_IID = 1,
	INTERNED_TEXT = 2,
};

/* The fields that define a word, that refer to one, and that hold one in full. */
static const struct word_fields {
	unsigned in_interned_data, by_number, in_full;
} word_fields[WORD_TABLE_COUNT] = {
	[WORDS_CATEGORIES] = { 1, 3, 22 },
	[WORDS_EVENTS] = { 2, 10, 23 },
	[WORDS_KEYS] = { 3, 1, 10 },
	[WORDS_VALUES] = { 29, 17, 6 },
};

#define ONLY_SEQUENCE 1
#define SEQUENCE_STATE_CLEARED 1
#define SEQUENCE_NEEDS_STATE 2
/* Later words are written in full each time, which bounds memory. */
#define TABLE_MAX_WORDS 65536

void packets_write(struct packets *packets, struct buffer *bytes)
{
	if (bytes->count)
		fwrite(bytes->items, 1, bytes->count, packets->file);
	bytes->count = 0;
}

static void definition_write(struct packets *packets, unsigned field, struct buffer *definition)
{
	AUTO_BUFFER struct buffer packet = { 0 }, bytes = { 0 };

	proto_number(&packet, PACKET_SEQUENCE_ID, ONLY_SEQUENCE);
	if (!packets->started)
		proto_number(&packet, PACKET_SEQUENCE_FLAGS, SEQUENCE_STATE_CLEARED);
	packets->started = true;
	proto_nest(&packet, field, definition);
	proto_nest(&bytes, TRACE_PACKET, &packet);
	packets_write(packets, &bytes);
}

u64 packets_describe(struct packets *packets, const struct track *track)
{
	AUTO_BUFFER struct buffer descriptor = { 0 }, owner = { 0 };
	u64 uuid = track->uuid ?: ++packets->track_count;

	proto_number(&descriptor, DESCRIPTOR_UUID, uuid);
	if (track->parent)
		proto_number(&descriptor, DESCRIPTOR_PARENT_UUID, track->parent);
	proto_number(&owner, OWNER_PID, track->pid);
	if (track->role == TRACK_THREAD) {
		proto_number(&owner, THREAD_TID, track->tid);
		if (track->name)
			proto_string(&owner, THREAD_NAME, track->name);
		proto_nest(&descriptor, DESCRIPTOR_THREAD, &owner);
	} else if (track->role == TRACK_PROCESS) {
		if (track->name)
			proto_string(&owner, PROCESS_NAME, track->name);
		proto_nest(&descriptor, DESCRIPTOR_PROCESS, &owner);
	} else {
		proto_string(&descriptor, DESCRIPTOR_NAME, track->name);
	}
	definition_write(packets, PACKET_TRACK_DESCRIPTOR, &descriptor);
	return uuid;
}

static void word_add(struct packets *packets, struct buffer *out, enum word_table table,
		     struct value word)
{
	AUTO_BUFFER struct buffer text = { 0 }, entry = { 0 }, interned = { 0 };
	const struct word_fields *fields = &word_fields[table];
	struct numbering *known = &packets->words[table];
	u64 number = numbering_find(known, word.text);

	if (!number) {
		export_text(&text, word);
		if (known->numbers.count >= TABLE_MAX_WORDS)
			return proto_nest(out, fields->in_full, &text);
		number = numbering_add(known, word.text);
		proto_number(&entry, INTERNED_IID, number);
		proto_nest(&entry, INTERNED_TEXT, &text);
		proto_nest(&interned, fields->in_interned_data, &entry);
		definition_write(packets, PACKET_INTERNED_DATA, &interned);
	}
	proto_number(out, fields->by_number, number);
}

static unsigned number_field(enum form form)
{
	static const unsigned fields[FORM_HEX + 1] = {
		[FORM_BOOL] = ANNOTATION_BOOL, [FORM_HEX] = ANNOTATION_POINTER
	};

	return fields[form] ?: ANNOTATION_INT;
}

static struct value constant(struct packets *packets, const char *word)
{
	return value_text(vocabulary_word(packets->vocabulary, word));
}

static void annotation_add(struct packets *packets, const struct field_info *field,
			   struct value value)
{
	struct buffer *annotation = &packets->annotation;

	if (value.form == FORM_STACK)
		value.stack = stack_named(value.stack);
	if (!value_is_name(value) && !value_is_integer(value))
		return;
	word_add(packets, annotation, WORDS_KEYS, constant(packets, field->key));
	if (value_is_name(value))
		word_add(packets, annotation, WORDS_VALUES, value);
	else
		proto_number(annotation, number_field(value.form), value.bits);
	proto_nest(&packets->event, TRACKEVENT_ANNOTATIONS, annotation);
}

void packets_event(struct packets *packets, struct buffer *out, u64 track, u64 time_ns,
		   enum slice_edge edge, const struct slice *slice)
{
	struct buffer *event = &packets->event, *packet = &packets->packet;

	proto_number(event, TRACKEVENT_TYPE, edge);
	proto_number(event, TRACKEVENT_TRACK_UUID, track);
	if (slice) {
		word_add(packets, event, WORDS_CATEGORIES, constant(packets, slice->category));
		word_add(packets, event, WORDS_EVENTS, value_text(slice->name));
	}
	if (slice && slice->span) {
		kind_each_field(&slice->span->capture->vocabulary->schema, slice->span->class->kind,
				field)
			if (!field_set_has(&slice->implied, *field))
				annotation_add(packets, *field,
					       span_field(slice->span, (*field)->id));
	}
	proto_number(packet, PACKET_TIMESTAMP, time_ns);
	proto_number(packet, PACKET_SEQUENCE_ID, ONLY_SEQUENCE);
	proto_number(packet, PACKET_SEQUENCE_FLAGS, SEQUENCE_NEEDS_STATE);
	proto_nest(packet, PACKET_TRACK_EVENT, event);
	proto_nest(out, TRACE_PACKET, packet);
}

void packets_release(struct packets *packets)
{
	for (enum word_table table = 0; table < WORD_TABLE_COUNT; table++)
		numbering_release(&packets->words[table]);
	vec_release(&packets->event);
	vec_release(&packets->annotation);
	vec_release(&packets->packet);
}
