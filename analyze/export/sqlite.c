// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A table for each kind. SQLite must seek, so the database is built in a temporary file and then
 * copied out: a pipe can take it, and a failure leaves an older file alone.
 */
#include <sqlite3.h>

#include "analyze/export/export.h"
#include "analyze/export/numbering.h"
#include "analyze/query/temporary.h"
#include "replay/spans/frames.h"

enum table {
	TABLE_STACKS,
	TABLE_FRAMES,
	TABLE_CAPTURES,
	TABLE_FACTS,
	TABLE_NOTES,
	TABLE_TASKS,
	TABLE_COUNT,
};

static const struct fixed_table {
	const char *name, *columns;
} fixed_tables[TABLE_COUNT] = {
	[TABLE_STACKS] = { "stacks", "id INTEGER PRIMARY KEY, folded TEXT" },
	[TABLE_FRAMES] = { "frames", "stack INTEGER REFERENCES stacks, position INTEGER, "
				     "function TEXT, object TEXT, in_kernel INTEGER" },
	[TABLE_CAPTURES] = { "captures",
			     "capture TEXT, host TEXT, time_ns INTEGER, duration_ns INTEGER" },
	[TABLE_FACTS] = { "facts", "capture TEXT, key TEXT, value TEXT" },
	[TABLE_NOTES] = { "notes", "note TEXT" },
	[TABLE_TASKS] = { "tasks",
			  "capture TEXT, pid INTEGER, tid INTEGER, comm TEXT, cgroup TEXT" },
};

/* What follows the fields in a kind's table. */
#define EXTRA_COLUMNS "counted_ns INTEGER, in_burst INTEGER"
#define EXTRA_COLUMN_COUNT 2

struct kind_table {
	const char *name; /* NULL until it is made */
	sqlite3_stmt *insert;
};

struct database {
	struct analysis *analysis;
	sqlite3 *handle;
	sqlite3_stmt *inserts[TABLE_COUNT];
	VEC(struct kind_table) kinds; /* by id */
	struct strings table_names;
	struct numbering stacks;
	struct buffer text;
	/* After the first failure, which is in `err`, nothing more is done. */
	bool failed;
	struct error *err;
};

static void status_check(struct database *db, int status)
{
	if (db->failed || status == SQLITE_OK || status == SQLITE_DONE)
		return;
	db->failed = db->analysis->result.stopped = true;
	error_set(db->err, ERR_FAILED,
		  "cannot build the database: %s; set TMPDIR to a folder with room",
		  sqlite3_errmsg(db->handle));
}

/* Frees @sql. */
static void sql_run(struct database *db, char *sql)
{
	if (!db->failed)
		status_check(db, sqlite3_exec(db->handle, sql, NULL, NULL, NULL));
	free(sql);
}

/* SQLite keeps some names for itself. */
static const char *sql_name_claim(struct strings *taken, const char *wanted)
{
	AUTO_FREE char *name = xasprintf(
		"%s%s", strncasecmp(wanted, "sqlite_", strlen("sqlite_")) ? "" : "_", wanted);

	return name_claim(taken, name);
}

/* Returns the statement that inserts a row. */
static sqlite3_stmt *table_create(struct database *db, const char *name, const char *columns)
{
	AUTO_BUFFER struct buffer sql = { 0 };
	sqlite3_stmt *insert = NULL;

	sql_run(db, xasprintf("CREATE TABLE \"%s\" (%s)", name, columns));
	buffer_printf(&sql, "INSERT INTO \"%s\" VALUES (?", name);
	for (const char *at = columns; (at = strchr(at, ',')); at++)
		buffer_add_string(&sql, ",?");
	buffer_add_byte(&sql, ')');
	status_check(db, sqlite3_prepare_v2(db->handle, buffer_string(&sql), -1, &insert, NULL));
	return insert;
}

static const char *column_type(const struct field_info *field)
{
	if (field->type == VALUE_STACK)
		return "INTEGER REFERENCES stacks";
	return field->type == VALUE_TEXT ? "TEXT" : "INTEGER";
}

static const struct kind_table *kind_table_of(struct database *db, const struct kind_info *kind)
{
	vec_extend(&db->kinds, kind->id + 1U);

	struct kind_table *table = &db->kinds.items[kind->id];
	AUTO_BUFFER struct buffer columns = { 0 };
	AUTO_LIST struct strings names = { 0 };

	if (table->name)
		return table;
	name_claim(&names, "counted_ns");
	name_claim(&names, "in_burst");
	kind_each_field(&db->analysis->tables->vocabulary.schema, kind, field)
		if (*field != FIELD_OF(counted))
			buffer_printf(&columns, "\"%s\" %s, ",
				      sql_name_claim(&names, (*field)->key), column_type(*field));
	buffer_add_string(&columns, EXTRA_COLUMNS);
	table->name = sql_name_claim(&db->table_names, kind->name);
	table->insert = table_create(db, table->name, buffer_string(&columns));
	return table;
}

static int value_bind(struct database *db, sqlite3_stmt *insert, int column, struct value value)
{
	if (value_is_integer(value))
		return sqlite3_bind_int64(insert, column, value.number);
	if (value.form == FORM_REAL || value.form == FORM_SHARE)
		return sqlite3_bind_double(insert, column, value.real);
	if (value.form == FORM_ABSENT)
		return sqlite3_bind_null(insert, column);
	if (value_is_name(value))
		export_text(&db->text, value);
	return sqlite3_bind_text(insert, column,
				 value_is_name(value) ? buffer_string(&db->text) : value.string, -1,
				 SQLITE_TRANSIENT); // NOLINT(performance-no-int-to-ptr)
}

static void row_insert(struct database *db, sqlite3_stmt *insert, const struct value *row,
		       size_t count)
{
	if (db->failed)
		return;
	for (size_t i = 0; i < count; i++)
		status_check(db, value_bind(db, insert, (int)i + 1, row[i]));
	status_check(db, sqlite3_step(insert));
	sqlite3_reset(insert);
}

#define INSERT(db, table, ...) \
	do { \
		const struct value row_[] = { __VA_ARGS__ }; \
		row_insert(db, (db)->inserts[table], row_, ARRAY_SIZE(row_)); \
	} while (0)

static struct value integer(u64 number)
{
	return value_of(FORM_INT, number);
}

static u64 stack_insert(struct database *db, struct stack *stack)
{
	u64 id = numbering_add(&db->stacks, stack);

	INSERT(db, TABLE_STACKS, integer(id), value_stack(stack));
	for (u32 i = 0; i < stack->count; i++) {
		struct frame *frame = stack->frames[i];

		INSERT(db, TABLE_FRAMES, integer(id), integer(i), value_text(frame_name(frame)),
		       value_text(object_name(frame->object)),
		       integer(object_in_kernel(frame->object)));
	}
	return id;
}

static struct value cell_of(struct database *db, struct value value)
{
	if (value.form != FORM_STACK)
		return value;

	struct stack *stack = stack_named(value.stack);

	return integer(numbering_find(&db->stacks, stack) ?: stack_insert(db, stack));
}

static void on_span(void *context, const struct span *span)
{
	struct database *db = context;
	sqlite3_stmt *insert = kind_table_of(db, span->class->kind)->insert;
	const size_t fields =
		(size_t)MAX(sqlite3_bind_parameter_count(insert) - EXTRA_COLUMN_COUNT, 0);
	struct value row[KIND_MAX_FIELDS + EXTRA_COLUMN_COUNT];

	size_t count = 0;

	/* A later capture can give the kind more fields than its table has. */
	kind_each_field(&span->capture->vocabulary->schema, span->class->kind, field)
		if (*field != FIELD_OF(counted) && count < fields)
			row[count++] = cell_of(db, span_field(span, (*field)->id));
	row[fields] = integer(span_counted_ns(span));
	row[fields + 1] = integer(span->in_burst);
	row_insert(db, insert, row, fields + EXTRA_COLUMN_COUNT);
}

static void origin_insert(struct database *db)
{
	AUTO_LIST struct strings remarks = export_remarks(db->analysis);

	vec_each(&db->analysis->result.captures, slot) {
		const struct capture *capture = *slot;

		INSERT(db, TABLE_CAPTURES, value_text(capture->name), value_text(capture->host),
		       integer(capture->from_ns - MIN(capture->status.start_ns, capture->from_ns)),
		       integer(capture_duration_ns(capture)));
		vec_each(&capture->facts, fact)
			INSERT(db, TABLE_FACTS, value_text(capture->name), value_text(fact->key),
			       value_text(fact->value));
	}
	vec_each(&remarks, remark)
		INSERT(db, TABLE_NOTES, value_string(*remark));
}

/* An empty table would say that nothing happened, so a kind that was not recorded has none. */
static void kinds_finish(struct database *db, struct kinds kinds)
{
	const struct kinds recorded =
		kinds_intersection(kinds, result_kinds(&db->analysis->result));

	kinds_each(&recorded, kind)
		kind_table_of(db, kind);
	vec_each(&db->kinds, table)
		if (table->name)
			sql_run(db,
				xasprintf(
					"INSERT INTO tasks SELECT capture, pid, tid, comm, cgroup FROM "
					"\"%s\" WHERE tid IS NOT NULL EXCEPT SELECT * FROM tasks",
					table->name));
}

/* Returns a descriptor of the file, which has no name, or -1. */
static int database_open(struct database *db)
{
	AUTO_FREE char *path = NULL;
	int fd = temporary_file_create(&path, db->err);

	if (fd < 0)
		return -1;
	status_check(db, sqlite3_open_v2(path, &db->handle,
					 SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL));
	sql_run(db, xstrdup("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN"));
	for (unsigned table = 0; table < TABLE_COUNT && !db->failed; table++)
		db->inserts[table] =
			table_create(db, name_claim(&db->table_names, fixed_tables[table].name),
				     fixed_tables[table].columns);
	name_claim(&db->table_names, "frames_by_stack");
	unlink(path);
	return fd;
}

static void database_release(struct database *db)
{
	for (unsigned table = 0; table < TABLE_COUNT; table++)
		sqlite3_finalize(db->inserts[table]);
	vec_each(&db->kinds, table)
		sqlite3_finalize(table->insert);
	sqlite3_close(db->handle);
	vec_release(&db->kinds);
	list_release(&db->table_names);
	numbering_release(&db->stacks);
	vec_release(&db->text);
}

static bool file_copy(int fd, struct output *out, struct error *err)
{
	char block[65536];
	ssize_t size = 0;

	while (output_flush(out) && (size = read(fd, block, sizeof(block))) > 0)
		fwrite(block, 1, (size_t)size, out->file);
	return size >= 0 || fail_errno(err, "cannot read the database back from TMPDIR");
}

bool sqlite_export(struct analysis *analysis, const struct export_request *request,
		   struct output *out, struct error *err)
{
	AUTO(database_release) struct database db = { analysis, .err = err };
	const struct pass pass = { request->kinds, kinds_field_set(request->kinds), &db, on_span };
	AUTO_CLOSE int fd = database_open(&db);

	if (fd < 0 || db.failed || !analysis_run(analysis, &pass, err))
		return false;
	origin_insert(&db);
	kinds_finish(&db, request->kinds);
	sql_run(&db, xstrdup("CREATE INDEX frames_by_stack ON frames (stack); COMMIT"));
	return !db.failed && file_copy(fd, out, err);
}
