// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/export/export.h"

#include "analyze/query/command.h"
#include "base/suggest.h"

#define FORMAT_NAMES "perfetto|pprof|sqlite|parquet"

static const struct export_format {
	const char *name, *usual_file;
	exporter *write;
	bool sums; /* it sums spans up by stack, where the others keep each one */
} formats[] = {
	{ "perfetto", "out.pftrace", perfetto_export },
	{ "pprof", "out.pb.gz", pprof_export, true },
	{ "sqlite", "out.db", sqlite_export },
	{ "parquet", "DIR", parquet_export },
};

struct export_args {
	const struct export_format *format;
	const char *value;
};

static bool option_format(const char *value, void *into, struct error *err)
{
	struct suggestions near = { .wanted = value };

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		*(const struct export_format **)into = &formats[i];
		if (!strcasecmp(value, formats[i].name))
			return true;
		suggest_consider(&near, formats[i].name);
	}
	error_set(err, ERR_USAGE, "there is no format '%s'", value);
	if (!suggest_append(&near, err))
		error_append(err, "; choose one of " FORMAT_NAMES);
	return false;
}

static bool export_run(struct analysis *analysis, void *args, struct document *doc,
		       struct error *err)
{
	const struct export_args *chosen = args;
	const struct export_format *format = chosen->format;
	struct export_request request = { analysis->query->kinds, chosen->value };

	if (!format)
		return fail(err, ERR_USAGE, "say which format, with --to " FORMAT_NAMES);
	if (doc->out->terminal)
		return fail(err, ERR_USAGE, "%s is binary and will not go to a terminal; add -o %s",
			    format->name, format->usual_file);
	if (!format->sums && (chosen->value || analysis->query->by.count))
		return fail(err, ERR_USAGE,
			    "--by and --value are for pprof; %s gets every span and field",
			    format->name);
	if (!format->sums)
		analysis->selector.defaults[DEFAULT_IDLE] = false;
	else if (request.kinds.all)
		request.kinds = kinds_with(PROPERTY_SAMPLE);
	return field_list_parse(request.kinds, &analysis->query->by_lists,
				&(struct field_list){ 0 }, err) &&
	       format->write(analysis, &request, doc->out, err);
}

static const struct option_spec options[] = {
	{ "to", 0, FORMAT_NAMES, "the format to write",
	  INTO_AS(option_format, struct export_args, format) },
	{ "value", 0, "FIELD", "for pprof: weigh each span by this time or size, or by `count`",
	  INTO(struct export_args, value) },
	{ 0 },
};

const struct command export_command = {
	.name = "export",
	.summary = "a Perfetto trace, a pprof profile, an SQLite database or Parquet files",
	.details = "All but pprof get every span of every recorded kind, unless -k names some.\n"
		   "pprof gets the stacks and weights of `folded`, and its default kind is cpu.",
	.examples =
		EXAMPLES("kanalyze export boot.krec --to perfetto --time 2s,3s -o boot.pftrace",
			 "kanalyze export boot.krec --to pprof -k offcpu --by comm -o waits.pb.gz",
			 "kanalyze export boot.krec --to sqlite -o boot.db",
			 "kanalyze export *.krec --to parquet -o fleet"),
	.shared = TAKES_SPANS | TAKES_IDLE | TAKES_BY,
	.default_kinds = "all",
	.options = options,
	.args_bytes = sizeof(struct export_args),
	.run = export_run,
};
