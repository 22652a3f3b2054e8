// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A capture can declare kinds of span that a reader was not built with. Each event whose type has
 * the kind's name is then one span. spec/spans.md has the rules.
 */
#pragma once

/* `properties` is a set of enum kind_property. `columns` lists the fields that a listing shows.
 * `weight` names the field that says how much one sample stands for. */
#define FIELDS_KIND(FIELD) \
	FIELD(TEXT, name, PUBLIC) \
	FIELD(TEXT, source, PUBLIC) \
	FIELD(TEXT, summary, PUBLIC) \
	FIELD(UINT, properties, PUBLIC) \
	FIELD(TEXT, columns, PUBLIC) \
	FIELD(TEXT, weight, PUBLIC)

/* A field of the kind `kind`, which was declared before it. `type` is an enum value_type. */
#define FIELDS_KIND_FIELD(FIELD) \
	FIELD(TEXT, kind, PUBLIC) \
	FIELD(TEXT, name, PUBLIC) \
	FIELD(UINT, type, PUBLIC) \
	FIELD(TEXT, summary, PUBLIC)

/*
 * How the field `args` of a kind is printed. `format` is in the syntax of the kernel's tracepoints,
 * and `columns` lists the event's fields that fill its own, in order.
 */
#define FIELDS_KIND_FORMAT(FIELD) \
	FIELD(TEXT, kind, PUBLIC) FIELD(TEXT, format, PUBLIC) FIELD(TEXT, columns, PUBLIC)

/* The fields that hold arguments start with this. One can have a twin that ends with the next. */
#define ARGUMENT_PREFIX "args."
#define ARGUMENT_TEXT_SUFFIX ".text"

/* Only in the rings. The recorder makes an event of the kind `probe` of it; see bpf/wire/hits.h. */
#define FIELDS_HIT(FIELD) \
	FIELD(UINT, probe, PUBLIC) FIELD(UINT, absent, PUBLIC) FIELD(STACK, stack, PUBLIC)

#define EVENTS_SCHEMA(EVENT) \
	EVENT(kind, FIELDS_KIND, SETS(kind, 1)) \
	EVENT(kind_field, FIELDS_KIND_FIELD, SETS(kind_field, 2)) \
	EVENT(kind_format, FIELDS_KIND_FORMAT, SETS(kind_format, 1)) \
	EVENT(hit, FIELDS_HIT, STATELESS)
