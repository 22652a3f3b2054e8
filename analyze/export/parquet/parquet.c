// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A folder for each kind, with a file for each capture. The file is named after the capture's id,
 * so many processes can fill one folder, and a capture that is exported twice is there once.
 */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <strings.h>
#include <sys/stat.h>

#include "analyze/export/export.h"
#include "analyze/export/parquet/file.h"
#include "analyze/query/pass.h"
#include "analyze/query/trust.h"
#include "base/units.h"

#define GROUP_MAX_ROWS 131072
#define PENDING_MAX_BYTES (64 * MIB)

enum side_table {
	SIDE_CAPTURES,
	SIDE_LOSS,
	SIDE_COVERAGE,
	SIDE_FACTS,
	SIDE_NOTES,
	SIDE_COUNT,
};

/* Each also has `capture_id`. A column's first letter is its type: boolean, integer or string. */
static const struct {
	const char *name, *columns[8];
} side_tables[SIDE_COUNT] = {
	[SIDE_CAPTURES] = { "captures",
			    { "scapture", "shost", "itime_ns", "iduration_ns", "ilost_events",
			      "idamaged_chunks", "bcut" } },
	[SIDE_LOSS] = { "loss", { "ssource", "scause", "icount" } },
	[SIDE_COVERAGE] = { "coverage",
			    { "ssource", "ilive_ns", "ithreshold_ns", "ione_in", "snote" } },
	[SIDE_FACTS] = { "facts", { "skey", "svalue" } },
	[SIDE_NOTES] = { "notes", { "snote" } },
};

struct dataset {
	struct analysis *analysis;
	const char *folder;
	struct kinds kinds;
	ZSTD_CCtx *zstd;
	struct map begun; /* the captures that have been `capture` */

	/* Of the capture at hand. */
	const struct capture *capture;
	struct text *id;
	VEC(struct parquet_file *) files; /* by kind; or NULL */
	size_t pending_bytes;

	bool failed;
	struct error *err;
};

static void outcome_note(struct dataset *set, bool ok)
{
	if (!ok)
		set->failed = set->analysis->result.stopped = true;
}

/* Hadoop takes a colon for the end of a scheme, and SQL a dot for a member. */
static char *name_simplify(const char *name)
{
	char *simple = xstrdup(name);

	for (char *at = simple; *at; at++)
		if (!isalnum((u8)*at))
			*at = '_';
	return simple;
}

static struct parquet_file *file_begin(const struct dataset *set, const char *table)
{
	AUTO_FREE char *folder = xasprintf("%s/%s", set->folder, table);
	struct parquet_file *file = parquet_file_new(folder, set->id->bytes);

	parquet_file_add_column(file, "capture_id", PARQUET_STRING);
	return file;
}

static void file_end(struct dataset *set, struct parquet_file *file)
{
	if (file && !set->failed)
		outcome_note(set, parquet_file_finish(file, set->zstd, set->err));
	parquet_file_free(file);
}

/* A declared kind whose name is taken gets a prefix that depends on nothing else, so that all
 * captures agree on it. */
static char *kind_folder(const struct kind_info *kind)
{
	AUTO_FREE char *simple = name_simplify(kind->name);
	bool is_taken = !isalpha((u8)*simple);

	for (size_t i = 0; i < SIDE_COUNT; i++)
		is_taken |= !strcasecmp(simple, side_tables[i].name);
	return is_taken ? xasprintf("kind_%s", simple) : TAKE(simple);
}

static struct parquet_file *kind_file(struct dataset *set, const struct kind_info *kind)
{
	vec_extend(&set->files, kind->id + 1U);
	if (set->files.items[kind->id])
		return set->files.items[kind->id];

	AUTO_FREE char *folder = kind_folder(kind);
	AUTO_LIST struct strings names = { 0 };
	struct parquet_file *file = set->files.items[kind->id] = file_begin(set, folder);

	name_claim(&names, "capture_id");
	parquet_file_add_column(file, name_claim(&names, "counted_ns"), PARQUET_INTEGER);
	parquet_file_add_column(file, name_claim(&names, "in_burst"), PARQUET_BOOLEAN);
	kind_each_field(&set->analysis->tables->vocabulary.schema, kind, field) {
		const enum value_type type = (*field)->type;
		AUTO_FREE char *name = name_simplify((*field)->key);

		if (*field != FIELD_OF(counted))
			parquet_file_add_column(file, name_claim(&names, name),
						type == VALUE_STACK  ? PARQUET_STRINGS
						: type == VALUE_TEXT ? PARQUET_STRING
						: type == VALUE_BOOL ? PARQUET_BOOLEAN
								     : PARQUET_INTEGER);
	}
	return file;
}

/* The files of a rotated recording, and the cuts of one file, each have an id or a start of their
 * own. */
static void capture_name(struct dataset *set, const struct capture *capture)
{
	AUTO_FREE char *id = xasprintf(
		"%016" PRIx64, hash_mix(capture->status.capture_id, capture->status.start_ns));

	set->capture = capture;
	name_drop(TAKE_LEAVING(set->id, text_from(&capture->vocabulary->pool, id)));
}

/* A kind that was recorded has a file even without spans, which also replaces any earlier one. */
static void capture_end(struct dataset *set)
{
	const struct kinds recorded =
		set->capture ? kinds_intersection(set->kinds, capture_kinds(set->capture))
			     : (struct kinds){ 0 };

	kinds_each(&recorded, kind)
		kind_file(set, kind);
	vec_each(&set->files, file)
		file_end(set, *file);
	vec_release(&set->files);
	set->pending_bytes = 0;
	set->capture = NULL;
}

static void capture_begin(struct dataset *set, const struct capture *capture)
{
	capture_end(set);
	capture_name(set, capture);
	map_add(&set->begun, (uintptr_t)capture, set);
}

static void file_flush(struct dataset *set, struct parquet_file *file)
{
	set->pending_bytes -= file->pending_bytes;
	outcome_note(set, parquet_file_flush(file, set->zstd, set->err));
}

static void on_span(void *context, const struct span *span)
{
	struct dataset *set = context;

	if (span->capture != set->capture)
		capture_begin(set, span->capture);
	if (set->failed)
		return;

	struct parquet_file *file = kind_file(set, span->class->kind);
	struct value row[KIND_MAX_FIELDS + 3];
	size_t count = 0;

	row[count++] = value_text(set->id);
	row[count++] = value_of(FORM_INT, span_counted_ns(span));
	row[count++] = value_of(FORM_BOOL, span->in_burst);
	kind_each_field(&span->capture->vocabulary->schema, span->class->kind, field)
		if (*field != FIELD_OF(counted))
			row[count++] = span_field(span, (*field)->id);
	set->pending_bytes -= file->pending_bytes;
	parquet_file_add_row(file, row);
	set->pending_bytes += file->pending_bytes;
	if (file->pending_rows == GROUP_MAX_ROWS)
		file_flush(set, file);
	if (set->pending_bytes < PENDING_MAX_BYTES)
		return;
	vec_each(&set->files, other)
		if (*other && !set->failed &&
		    (*other)->pending_bytes >= PENDING_MAX_BYTES / 2 / set->files.count)
			file_flush(set, *other);
}

#define SIDE_ROW(set, files, table, ...) \
	parquet_file_add_row((files)[table], \
			     (const struct value[]){ value_text((set)->id), __VA_ARGS__ })

static struct value word(const struct capture *capture, const char *string)
{
	return value_text(vocabulary_keep(capture->vocabulary,
					  text_from(&capture->vocabulary->pool, string)));
}

static struct value integer(u64 number)
{
	return value_of(FORM_INT, number);
}

static void sources_add(const struct dataset *set, struct parquet_file *const *files,
			const struct capture *capture)
{
	for (size_t source = 0; source <= SOURCE_ANY; source++) {
		const struct coverage *coverage = &capture->coverage[source];
		const struct value name =
			word(capture,
			     schema_source_name(&set->analysis->tables->vocabulary.schema, source));

		if (coverage->mentioned)
			SIDE_ROW(set, files, SIDE_COVERAGE, name, integer(coverage->live_ns),
				 integer(coverage->threshold_ns), integer(coverage->one_in),
				 value_text(coverage->note));
		for (enum loss_cause cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
			if (capture->lost[source][cause])
				SIDE_ROW(set, files, SIDE_LOSS, name,
					 word(capture, loss_cause_key(cause)),
					 integer(capture->lost[source][cause]));
	}
}

/* `captures` comes last, so that a capture that it lists is there whole. */
static void sides_write(struct dataset *set, const struct capture *capture,
			const struct strings *remarks)
{
	struct parquet_file *files[SIDE_COUNT];

	capture_name(set, capture);
	for (size_t table = 0; table < SIDE_COUNT; table++) {
		files[table] = file_begin(set, side_tables[table].name);
		for (const char *const *column = side_tables[table].columns; *column; column++)
			parquet_file_add_column(files[table], *column + 1,
						**column == 's'	  ? PARQUET_STRING
						: **column == 'i' ? PARQUET_INTEGER
								  : PARQUET_BOOLEAN);
	}
	SIDE_ROW(set, files, SIDE_CAPTURES, value_text(capture->name), value_text(capture->host),
		 integer(capture->from_ns - MIN(capture->status.start_ns, capture->from_ns)),
		 integer(capture_duration_ns(capture)), integer(capture_lost(capture)),
		 integer(capture->status.damaged_chunks + capture->lost[SOURCE_ANY][LOSS_DAMAGE]),
		 value_of(FORM_BOOL, capture_is_cut(capture)));
	sources_add(set, files, capture);
	vec_each(&capture->facts, fact)
		SIDE_ROW(set, files, SIDE_FACTS, value_text(fact->key), value_text(fact->value));
	vec_each(remarks, remark)
		SIDE_ROW(set, files, SIDE_NOTES, word(capture, *remark));
	for (size_t table = SIDE_COUNT; table--;)
		file_end(set, files[table]);
	set->capture = NULL;
}

static void dataset_release(struct dataset *set)
{
	vec_each(&set->files, file)
		parquet_file_free(*file);
	vec_release(&set->files);
	map_release(&set->begun);
	name_drop(set->id);
	ZSTD_freeCCtx(set->zstd);
}

bool parquet_export(struct analysis *analysis, const struct export_request *request,
		    struct output *out, struct error *err)
{
	AUTO(dataset_release)
	struct dataset set = { analysis, output_take_path(out), request->kinds,
			       xchecked(ZSTD_createCCtx()), .err = err };
	const struct pass pass = { request->kinds, kinds_field_set(request->kinds), &set, on_span };
	struct stat status;

	if (!set.folder)
		return fail(err, ERR_USAGE, "parquet makes a folder; name it with -o DIR");
	if (mkdir(set.folder, 0777) && errno != EEXIST)
		return fail_errno(err, "cannot make the folder %s", set.folder);
	if (stat(set.folder, &status) || !S_ISDIR(status.st_mode))
		return fail(err, ERR_USAGE, "parquet makes a folder, and %s is a file", set.folder);
	if (!analysis_run(analysis, &pass, err) || set.failed)
		return false;
	vec_each(&analysis->result.captures, capture)
		if (!map_get(&set.begun, (uintptr_t)*capture))
			capture_begin(&set, *capture);
	capture_end(&set);

	AUTO_LIST struct strings remarks = export_remarks(analysis);

	/* They are about all the captures together, so the first has them. */
	vec_each(&analysis->result.captures, capture)
		sides_write(&set, *capture,
			    capture == analysis->result.captures.items ? &remarks
								       : &(struct strings){ 0 });
	return !set.failed;
}
