// SPDX-License-Identifier: GPL-2.0-or-later
/* The lines of `folded`, as a gzipped perftools.profiles.Profile. */
#define ZLIB_CONST
#include <zlib.h>

#include "analyze/aggregate/folding.h"
#include "analyze/export/export.h"
#include "analyze/export/numbering.h"
#include "analyze/export/protobuf.h"
#include "analyze/render/values.h"
#include "base/units.h"

#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define GZIP_MEMORY_LEVEL 8

/* MESSAGE_FIELD, from pprof's profile.proto. */
enum pprof_field {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING_TABLE = 6,
	PROFILE_TIME_NANOS = 9,
	PROFILE_DURATION_NANOS = 10,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,
	PROFILE_COMMENT = 13,
	VALUETYPE_TYPE = 1,
	VALUETYPE_UNIT = 2,
	SAMPLE_LOCATION_ID = 1,
	SAMPLE_VALUE = 2,
	SAMPLE_LABEL = 3,
	LABEL_KEY = 1,
	LABEL_STRING = 2,
	MAPPING_ID = 1,
	MAPPING_HAS_FUNCTIONS = 7,
	MAPPING_HAS_FILENAMES = 8,
	MAPPING_HAS_LINE_NUMBERS = 9,
	LOCATION_ID = 1,
	LOCATION_MAPPING_ID = 2,
	LOCATION_LINE = 4,
	LINE_FUNCTION_ID = 1,
	LINE_LINE = 2,
	PROFILE_FUNCTION_ID = 1,
	PROFILE_FUNCTION_NAME = 2,
	PROFILE_FUNCTION_FILENAME = 4,
};

/* It says that every location has its name, so that pprof looks for no binary. */
#define ONLY_MAPPING 1

struct profile {
	struct buffer bytes;
	struct numbering functions; /* a function and its one location share a number */
	u64 string_count;
	const struct folding *folding;
	size_t hidden_frames; /* the outermost of each line, which are only there for the labels */
	struct map label_strings; /* their numbers, by a hash of the text */
};

static const struct field_info *const labels[] = { FIELD_OF(comm), FIELD_OF(pid),
						   FIELD_OF(cgroup) };

static u64 string_add(struct profile *profile, const char *string)
{
	proto_string(&profile->bytes, PROFILE_STRING_TABLE, string);
	return profile->string_count++;
}

/* Cuts " (file.c:12)" off @name, and gives that line; or 0. */
static u64 place_split(char *name, const char **file)
{
	char *open = strrchr(name, '('), *colon = strrchr(name, ':'), *end;
	const u64 line = open && open > name && open[-1] == ' ' && colon > open
				 ? strtoull(colon + 1, &end, 10)
				 : 0;

	if (!line || strcmp(end, ")") != 0)
		return 0;
	open[-1] = *colon = 0;
	*file = open + 1;
	return line;
}

static u64 location_add(struct profile *profile, struct text *name)
{
	AUTO_BUFFER struct buffer message = { 0 }, part = { 0 };
	u64 id = numbering_add(&profile->functions, name);

	export_text(&part, value_text(name));

	const char *file = NULL;
	const u64 line = place_split(buffer_string(&part), &file);
	proto_number(&message, PROFILE_FUNCTION_ID, id);
	proto_number(&message, PROFILE_FUNCTION_NAME, string_add(profile, buffer_string(&part)));
	if (line)
		proto_number(&message, PROFILE_FUNCTION_FILENAME, string_add(profile, file));
	proto_nest(&profile->bytes, PROFILE_FUNCTION, &message);

	part.count = 0;
	proto_number(&part, LINE_FUNCTION_ID, id);
	proto_number(&part, LINE_LINE, line);
	proto_number(&message, LOCATION_ID, id);
	proto_number(&message, LOCATION_MAPPING_ID, ONLY_MAPPING);
	proto_nest(&message, LOCATION_LINE, &part);
	proto_nest(&profile->bytes, PROFILE_LOCATION, &message);
	return id;
}

static u64 label_string(struct profile *profile, const char *string)
{
	const u64 hash = hash_bytes(string, strlen(string));
	u64 *number = map_get(&profile->label_strings, hash);

	if (!number)
		map_add(&profile->label_strings, hash,
			number = xmemdup(&(u64){ string_add(profile, string) }, sizeof(u64)));
	return *number;
}

/* pprof would scale a number as if it had a unit, so an id is a string too. */
static void labels_add(struct profile *profile, const struct group *group, struct buffer *sample)
{
	for (size_t i = 0; i < ARRAY_SIZE(labels); i++) {
		const struct value value = group_key(&profile->folding->groups, group, labels[i]);
		AUTO_BUFFER struct buffer label = { 0 }, text = { 0 };

		if (!value.form)
			continue;
		value_add_text(&text, value);
		proto_number(&label, LABEL_KEY, label_string(profile, labels[i]->name));
		proto_number(&label, LABEL_STRING, label_string(profile, buffer_string(&text)));
		proto_nest(sample, SAMPLE_LABEL, &label);
	}
}

static void sample_add(void *context, const struct fold_line *line)
{
	struct profile *profile = context;
	AUTO_BUFFER struct buffer sample = { 0 }, locations = { 0 };

	for (size_t i = line->frames.count; i-- > profile->hidden_frames;) {
		struct text *name = line->frames.items[i].name;

		buffer_add_varint(&locations, numbering_find(&profile->functions, name)
						      ?: location_add(profile, name));
	}
	proto_nest(&sample, SAMPLE_LOCATION_ID, &locations);
	proto_number(&sample, SAMPLE_VALUE, line->weight);
	labels_add(profile, line->group, &sample);
	proto_nest(&profile->bytes, PROFILE_SAMPLE, &sample);
}

static void header_add(struct profile *profile, const struct folding *folding)
{
	AUTO_BUFFER struct buffer message = { 0 };
	const char *unit = folding_unit(folding);
	bool counts = folding->weight == WEIGHT_COUNT;

	string_add(profile, "");
	proto_number(&message, VALUETYPE_TYPE,
		     string_add(profile, counts ? unit : kinds_format(folding->kinds).text));
	if (!strcmp(unit, "ns"))
		unit = "nanoseconds";
	proto_number(&message, VALUETYPE_UNIT, string_add(profile, counts ? "count" : unit));
	proto_nest(&profile->bytes, PROFILE_SAMPLE_TYPE, &message);
	proto_number(&message, MAPPING_ID, ONLY_MAPPING);
	proto_number(&message, MAPPING_HAS_FUNCTIONS, true);
	proto_number(&message, MAPPING_HAS_FILENAMES, true);
	proto_number(&message, MAPPING_HAS_LINE_NUMBERS, true);
	proto_nest(&profile->bytes, PROFILE_MAPPING, &message);
}

/* Captures that were sampled at different rates have no one period. */
static void period_add(struct profile *profile, const struct pass_result *result)
{
	AUTO_BUFFER struct buffer type = { 0 };
	u64 rate_hz = 0, other_hz;

	vec_each(&result->captures, capture) {
		if (!capture_fact_number(*capture, "sample_hz", &other_hz) || !other_hz ||
		    (rate_hz && other_hz != rate_hz))
			return;
		rate_hz = other_hz;
	}
	proto_number(&type, VALUETYPE_TYPE, string_add(profile, "cpu"));
	proto_number(&type, VALUETYPE_UNIT, string_add(profile, "nanoseconds"));
	proto_nest(&profile->bytes, PROFILE_PERIOD_TYPE, &type);
	proto_number(&profile->bytes, PROFILE_PERIOD, NS_PER_S / MAX(rate_hz, 1));
}

static void origin_add(struct profile *profile, const struct analysis *analysis)
{
	AUTO_LIST struct strings remarks = export_remarks(analysis);
	const struct capture *first = analysis->result.captures.items[0];
	u64 wall_clock_ns;

	if (capture_fact_number(first, "wall_clock_ns", &wall_clock_ns))
		proto_number(&profile->bytes, PROFILE_TIME_NANOS,
			     wall_clock_ns + first->from_ns - first->status.start_ns);
	proto_number(&profile->bytes, PROFILE_DURATION_NANOS,
		     result_duration_ns(&analysis->result));
	vec_each(&remarks, remark)
		proto_number(&profile->bytes, PROFILE_COMMENT, string_add(profile, *remark));
}

static bool gzip_write(const struct buffer *bytes, FILE *out, struct error *err)
{
	z_stream stream = { .next_in = bytes->items, .avail_in = (uInt)bytes->count };
	int status = Z_OK;

	if (stream.avail_in != bytes->count ||
	    deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
			 GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		return fail(err, ERR_FAILED, "the profile is too large; narrow it with --filter");
	while (status == Z_OK) {
		Bytef block[BUFSIZ];

		stream.next_out = block;
		stream.avail_out = sizeof(block);
		status = deflate(&stream, Z_FINISH);
		fwrite(block, 1, sizeof(block) - stream.avail_out, out);
	}
	deflateEnd(&stream);
	return true;
}

static void profile_release(struct profile *profile)
{
	vec_release(&profile->bytes);
	numbering_release(&profile->functions);
	map_release_values(&profile->label_strings);
}

bool pprof_export(struct analysis *analysis, const struct export_request *request,
		  struct output *out, struct error *err)
{
	AUTO_FOLDING struct folding folding = { 0 };
	AUTO(profile_release) struct profile profile = { .folding = &folding };
	const struct field_list *asked = &analysis->query->by;
	struct field_list by = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(labels); i++)
		if (!field_list_has(asked, labels[i]))
			field_list_add(&by, labels[i]);
	profile.hidden_frames = by.count;
	for (size_t i = 0; i < asked->count; i++)
		field_list_add(&by, asked->items[i]);
	if (!folding_init(&folding, analysis, request->kinds, &by, request->value, err) ||
	    !folding_collect(&folding, analysis, err))
		return false;
	if (!folding.groups.all.count)
		analysis_note(analysis, "There are no %s spans, so the profile is empty.",
			      kinds_format(request->kinds).text);
	header_add(&profile, &folding);
	folding_visit(&folding, sample_add, &profile);
	if (kinds_are(request->kinds, PROPERTY_SAMPLE))
		period_add(&profile, &analysis->result);
	origin_add(&profile, analysis);
	return gzip_write(&profile.bytes, out->file, err);
}
