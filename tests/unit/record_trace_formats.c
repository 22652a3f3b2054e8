// SPDX-License-Identifier: GPL-2.0-or-later
/* Tracepoints' lines, from the kernel's format to kanalyze's text. The compiler gives the truth. */
#include <bpf/btf.h>

#include "record/sources/events/trace_fields.h"
#include "replay/kinds/arguments/printer.h"
#include "replay/kinds/arguments/trace_events.h"
#include "tests/harness/unit.h"

#define FORMAT_START \
	"name: test\nID: 7\nformat:\n" \
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n" \
	"\tfield:int a;\toffset:8;\tsize:4;\tsigned:1;\n" \
	"\tfield:unsigned int b;\toffset:12;\tsize:4;\tsigned:0;\n" \
	"\tfield:long c;\toffset:16;\tsize:8;\tsigned:1;\n\nprint fmt: "

struct record {
	int a;
	unsigned b;
	long c;
};

enum {
	STATE_ONE = 1,
	STATE_BAD = -5,
};

static struct btf *types_new(void)
{
	struct btf *types = btf__new_empty();

	btf__add_typedef(types, "u8", btf__add_int(types, "unsigned char", 1, 0));
	btf__add_enum(types, "state", sizeof(int));
	btf__add_enum_value(types, "STATE_ONE", STATE_ONE);
	btf__add_enum_value(types, "STATE_BAD", STATE_BAD);
	return types;
}

static void event_print(const struct named_event *event, struct record record, struct buffer *out)
{
	static const struct column_info columns[] = { { "", COLUMN_NONE },
						      { "args.a", COLUMN_SINT },
						      { "args.b", COLUMN_UINT },
						      { "args.c", COLUMN_SINT } };
	static const struct event_info info = { "test", columns, ARRAY_SIZE(columns) };
	const struct any_event hit = {
		{ .type = EVENT_EXTENDED },
		{ { .info = &info }, { (u64)record.a }, { record.b }, { (u64)record.c } }
	};
	struct printer printer = { .serve = trace_events_serve };
	struct names pool = { 0 };
	struct text *text = text_from(&pool, event->format);
	struct print_format format;

	print_format_init(&format, text, event->format_columns, &info);
	ck_assert_msg(printer_print(&printer, &format, &hit.head, out), "cannot print %s",
		      event->format);
	print_format_release(&format);
	printer_release(&printer);
	name_drop(text);
	names_release(&pool);
}

/* @expected is NULL for a format that should give way to the list of fields. */
static void assert_line(const char *line, struct record record, const char *expected)
{
	AUTO_FREE char *text = xasprintf(FORMAT_START "%s\n", line);
	AUTO(trace_format_release) struct trace_format format;
	AUTO_BUFFER struct buffer printed = { 0 };
	struct constants constants = { .kernel = types_new(), .has_modules = true };
	struct named_event *event = named_event_new(HIT_TRACEPOINT, "some:test");

	ck_assert(trace_format_parse(&format, text));
	trace_fields_describe(event, &format, &constants);
	ck_assert_msg(!event->format == !expected, "%s gives %s", line, event->format);
	if (expected) {
		event_print(event, record, &printed);
		ck_assert_msg(!strcmp(buffer_string(&printed), expected), "%s gives %s, not %s",
			      line, buffer_string(&printed), expected);
	}
	named_event_free(event);
	constants_release(&constants);
	btf__free(constants.kernel);
}

static void assert_number(const char *expression, struct record record, long long expected)
{
	AUTO_FREE char *line = xasprintf("\"%%lld\", %s", expression),
		       *number = xasprintf("%lld", expected);

	assert_line(line, record, number);
}

#define AGREES(...) assert_number(#__VA_ARGS__, *REC, (long long)(__VA_ARGS__))

#pragma GCC diagnostic ignored "-Wparentheses"

TEST(expressions_have_the_values_that_c_gives_them)
{
	static const struct record records[] = { { 0, 0, 0 },
						 { 7, 0x40003, 1000000 },
						 { -5, 0xfffffff0, -1234567 } };

	for (const struct record *REC = records; REC < records + ARRAY_SIZE(records); REC++) {
		AGREES(REC->b & (0x00040000 | 0x00080000 | 0x00100000));
		AGREES(REC->a - REC->c - 3);
		AGREES(REC->a + REC->c * 2 + 1 == 2000008 ? 4 : 5);
		AGREES(REC->a > 0 ? REC->a : 0);
		AGREES(REC->a < 0 ? -REC->a : REC->c >= 0 ? 1 : 2);
		AGREES((REC->b >> 20) + (REC->b & ((1U << 20) - 1)));
		AGREES(REC->b & ~(1 << 4));
		AGREES(~REC->b);
		AGREES(REC->b + 32);
		AGREES(REC->b ^ 0x11 | !REC->a);
		AGREES((int)REC->b);
		AGREES((u8)REC->a);
		AGREES((unsigned long)REC->c >= (unsigned long)-4095);
		AGREES(REC->c / 1000);
		AGREES(REC->c % 1000);
		AGREES(REC->a >> 1);
		AGREES(REC->a == STATE_BAD || REC->b && REC->c);
		AGREES(__builtin_bswap32(REC->b));
		AGREES(sizeof(long) * 8 - (-7 / 2));
	}
}

TEST(flags_and_enumerators_go_by_name)
{
	const char *line =
		"\"%s %s\", __print_symbolic(REC->a, { STATE_ONE, \"one\" }, { STATE_BAD, \"b\" \"ad\" }, { NO_SUCH, \"no\" }, { }), "
		"REC->b ? __print_flags(REC->b & (1 | 2), \"|\", { (1 << 0), \"A\" }, { 2UL, \"B\" }, { 0, ((void *)0) }) : \"none\"";

	assert_line(line, (struct record){ -5, 7 }, "bad A|B");
	assert_line(line, (struct record){ 1, 4 }, "one ");
	assert_line(line, (struct record){ 0, 0 }, "0x0 none");
}

TEST(what_only_the_kernel_knows_is_marked)
{
	assert_line(
		"\"page=%p pfn=%lx order=%d\", ((struct page *)vmemmap_base) + REC->c, REC->c, REC->a",
		(struct record){ 2, 0, 255 }, "page=[unknown] pfn=ff order=2");
	assert_line("\"%s\", ({ const char *text = decode(p, REC->a); text; })",
		    (struct record){ 0 }, NULL);
}

TEST(a_zero_in_hexadecimal_has_its_prefix)
{
	assert_line("\"%#x %#06x %#lx\", REC->a, REC->b, REC->c", (struct record){ 0, 0, 255 },
		    "0x0 0x0000 0xff");
}

TEST(a_line_may_have_quotes_tabs_and_widths)
{
	assert_line("\"a=\"%d\", b\t%*u 100%%\", REC->a, 4, REC->b", (struct record){ 1, 2 },
		    "a=\"1\", b\t   2 100%");
}
