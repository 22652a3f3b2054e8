// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/arguments/layout.h"

#include <assert.h>
#include <inttypes.h>

#include "model/fields.h"
#include "record/naming/values.h"

/* A number may go to another disk. */
#define DISK_KNOWN_NS NS_PER_S
#define MINOR_BITS 20

struct known_disk {
	struct text *name;
	u64 until_ns;
};

struct conversion {
	struct converter *converter;
	struct naming *naming;
	const struct event *record;
	const union cell *fetched;
	const u8 *copied, *end;
};

struct bytes {
	const u8 *at;
	size_t count;
};

unsigned layout_add(struct layout *layout, const char *name, enum column_type type)
{
	vec_push(&layout->columns, (struct column_info){ name, type });
	return (unsigned)layout->columns.count - 1;
}

void layout_init(struct layout *layout, enum event_type base, const char *name,
		 const struct arguments *arguments)
{
	*layout =
		(struct layout){ .info = event_infos[base], .base = base, .arguments = arguments };
	layout->absent = event_column_find(&layout->info, "absent", COLUMN_UINT);
	layout->info.name = name;
	for (unsigned i = 0; i < layout->info.column_count; i++)
		vec_push(&layout->columns, layout->info.columns[i]);
	layout_add(layout, "", COLUMN_NONE);
}

static enum column_type column_type_of(const struct argument *argument)
{
	if (argument_is_text(argument))
		return COLUMN_TEXT;
	return argument->is_signed ? COLUMN_SINT : COLUMN_UINT;
}

void layout_finish(struct layout *layout)
{
	const struct arguments *arguments = layout->arguments;

	for (size_t i = 0; i < MIN(arguments->count, 64); i++)
		layout->hex_mask |= (u64)(arguments->items[i].look == LOOK_HEX) << i;
	if (layout->absent < 0 && arguments->fetch_count)
		layout->absent = (int)layout_add(layout, "absent", COLUMN_UINT);
	layout->hex = layout->hex_mask ? (int)layout_add(layout, "hex", COLUMN_UINT) : -1;
	layout->first = (unsigned)layout->columns.count;
	vec_each(arguments, argument)
		vec_push(&layout->columns,
			 (struct column_info){ argument->column, column_type_of(argument),
					       .private = !argument->is_public });
	assert(layout->columns.count <= EVENT_MAX_COLUMNS);
	layout->info.columns = layout->columns.items;
	layout->info.column_count = (unsigned)layout->columns.count;
}

void layout_release(struct layout *layout)
{
	vec_release(&layout->columns);
}

void arguments_declare(const struct arguments *arguments, const char *kind,
		       struct recording *recording)
{
	vec_each(arguments, argument)
		if (argument_is_field(argument))
			recording_declare_field(recording, kind, argument->column,
						argument_is_text(argument) ? VALUE_TEXT : VALUE_INT,
						argument->summary);
}

void converter_release(struct converter *converter)
{
	map_each(&converter->disks, slot)
		name_drop(((struct known_disk *)slot->value)->name);
	map_release_values(&converter->disks);
	vec_release(&converter->text);
}

/* A filesystem that has no disk has only the number. */
static struct text *disk_name(const struct conversion *conversion, u64 device)
{
	struct known_disk *disk = map_get(&conversion->converter->disks, device);

	if (!disk)
		map_add(&conversion->converter->disks, device, disk = xcalloc(1, sizeof(*disk)));
	if (conversion->record->time_ns < disk->until_ns)
		return name_hold(disk->name);
	AUTO_FREE char *path = xasprintf("/sys/dev/block/%" PRIu64 ":%" PRIu64,
					 device >> MINOR_BITS, device & ((1U << MINOR_BITS) - 1));
	AUTO_FREE char *folder = realpath(path, NULL);

	name_drop(disk->name);
	disk->name = text_from(conversion->naming->names, strrchr(folder ?: path, '/') + 1);
	disk->until_ns = conversion->record->time_ns + DISK_KNOWN_NS;
	return name_hold(disk->name);
}

static u64 number_at(const u8 *at, size_t size_bytes, bool is_signed)
{
	switch (size_bytes) {
	case sizeof(u8):
		return is_signed ? (u64)(s64)(s8)*at : *at;
	case sizeof(u16): {
		u16 half;

		memcpy(&half, at, sizeof(half));
		return is_signed ? (u64)(s16)half : half;
	}
	case sizeof(u32): {
		u32 word;

		memcpy(&word, at, sizeof(word));
		return is_signed ? (u64)(s32)word : word;
	}
	default: {
		u64 whole = 0;

		memcpy(&whole, at, MIN(size_bytes, sizeof(whole)));
		return whole;
	}
	}
}

static struct bytes bytes_within(const struct conversion *conversion, size_t offset, size_t count)
{
	const size_t all = (size_t)(conversion->end - conversion->copied);

	offset = MIN(offset, all);
	return (struct bytes){ conversion->copied + offset, MIN(count, all - offset) };
}

static struct bytes bytes_of(const struct conversion *conversion, const struct argument *argument)
{
	if (argument->origin == FROM_FETCH)
		return (struct bytes){ (const u8 *)&conversion->fetched[argument->offset],
				       sizeof(u64) };
	const struct bytes own = bytes_within(conversion, argument->offset, argument->size_bytes);

	if (argument->origin == FROM_COPY)
		return own;
	const u64 place = number_at(own.at, own.count, false);

	return bytes_within(conversion,
			    argument->origin == FROM_RELATIVE
				    ? argument->offset + sizeof(u32) + (u16)place
				    : (size_t)(u16)place - TRACE_HEADER_BYTES,
			    place >> 16);
}

static void enumerator_add(struct buffer *out, const struct enumerators *enumerators, s64 value)
{
	vec_each(enumerators, enumerator)
		if (enumerator->value == value)
			return buffer_add_string(out, enumerator->name);
	buffer_printf(out, "%" PRId64, value);
}

static void list_add(struct buffer *out, const struct argument *argument, struct bytes bytes)
{
	const size_t step = argument->element_bytes;

	for (size_t at = 0; at + step <= bytes.count; at += step)
		buffer_printf(out, step == 1 ? "%s%02" PRIx64 : "%s%#" PRIx64, at ? " " : "",
			      number_at(bytes.at + at, step, false));
}

/* UTF-8 without control characters. It may be cut inside its last character. */
static bool is_printable(const char *bytes, size_t length)
{
	for (size_t i = 0, following = 0; i < length; i++) {
		const u8 byte = (u8)bytes[i];

		if (following ? byte >> 6 != 2
			      : (byte < ' ' && !strchr("\t\n\r", byte)) ||
					(byte >= 0x7f && byte < 0xc2) || byte > 0xf4)
			return false;
		following = following ? following - 1
				      : (size_t)(byte >= 0xc0) + (byte >= 0xe0) + (byte >= 0xf0);
	}
	return length > 0;
}

static struct text *fetched_text(const struct conversion *conversion, u64 field, bool is_guess)
{
	const char *bytes = (const char *)conversion->record + WIRE_OFFSET(field);

	if (!field || (is_guess && !is_printable(bytes, strnlen(bytes, WIRE_SIZE(field)))))
		return NULL;
	return naming_text(conversion->naming, bytes, WIRE_SIZE(field), WIRE_FORM(field));
}

static struct text *text_make(const struct conversion *conversion, const struct argument *argument,
			      struct bytes bytes)
{
	const u64 number = number_at(bytes.at, bytes.count, argument->is_signed);
	struct names *names = conversion->naming->names;
	struct buffer *text = &conversion->converter->text;

	text->count = 0;
	switch (argument->look) {
	case LOOK_DEVICE:
		return disk_name(conversion, (u32)number);
	case LOOK_FETCHED:
	case LOOK_GUESSED:
		return fetched_text(conversion, number, argument->look == LOOK_GUESSED);
	case LOOK_STRING:
		return text_intern(names, bytes.at, strnlen((const char *)bytes.at, bytes.count));
	case LOOK_FUNCTION:
	case LOOK_FUNCTION_OFFSET:
		kernel_frames_describe(conversion->naming->kernel, number,
				       argument->look == LOOK_FUNCTION_OFFSET, text);
		break;
	case LOOK_ENUM:
		enumerator_add(text, &argument->enumerators, (s64)number);
		break;
	case LOOK_LIST:
		list_add(text, argument, bytes);
		break;
	case LOOK_IP_ADDRESS:
		ip_address_add(text, bytes.at, bytes.count);
		break;
	case LOOK_SOCKET_ADDRESS:
		wire_value_add(text, WIRE_SOCKET_ADDRESS, bytes.at, bytes.count);
		break;
	default:
		return text_intern(names, bytes.at, bytes.count);
	}
	return text_intern(names, buffer_string(text), text->count);
}

void layout_fill(const struct layout *layout, struct converter *converter,
		 struct pipeline *pipeline, const struct event *record, u64 absent,
		 struct any_event *out)
{
	const struct arguments *arguments = layout->arguments;
	const unsigned inherited = event_infos[layout->base].column_count;
	const union cell *fetched = event_cells(record) + event_infos[record->type].column_count;
	const struct conversion conversion = {
		converter,
		pipeline_naming(pipeline),
		record,
		fetched,
		.copied = (const u8 *)(fetched + arguments->fetch_count),
		.end = (const u8 *)record + pipeline_record_bytes(pipeline),
	};
	union cell *cell = out->cells + layout->first;
	u64 absent_mask = 0;

	out->head = *record;
	out->head.type = (u16)(EVENT_EXTENDED | layout->base);
	memset(out->cells, 0, layout->first * sizeof(union cell));
	memcpy(out->cells, event_cells(record), inherited * sizeof(union cell));
	out->cells[inherited].info = &layout->info;
	for (size_t i = 0; i < arguments->count; i++, cell++) {
		const struct argument *argument = &arguments->items[i];
		const struct bytes bytes = bytes_of(&conversion, argument);
		const bool failed =
			argument->origin == FROM_FETCH && absent >> argument->offset & 1;

		absent_mask |= (u64)(failed && i < 64) << i % 64;
		if (!argument_is_text(argument))
			cell->number =
				failed ? 0 : number_at(bytes.at, bytes.count, argument->is_signed);
		else if (!failed)
			cell->name = text_make(&conversion, argument, bytes);
		else
			cell->name =
				argument->look == LOOK_GUESSED
					? NULL
					: text_from(conversion.naming->names, WIRE_UNREADABLE_MARK);
	}
	if (layout->absent >= 0)
		out->cells[layout->absent].number = absent_mask;
	if (layout->hex >= 0)
		out->cells[layout->hex].number = layout->hex_mask;
}
