// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A capture can declare kinds of span that a reader was not built with. Each event whose type has
 * the kind's name is then one span. spec/spans.md has the rules.
 */
#pragma once

/* `properties` is a set of enum kind_property. `columns` lists the fields that a listing shows. */
#define FIELDS_KIND(FIELD) \
	FIELD(TEXT, name, PUBLIC) \
	FIELD(TEXT, source, PUBLIC) \
	FIELD(TEXT, summary, PUBLIC) \
	FIELD(UINT, properties, PUBLIC) \
	FIELD(TEXT, columns, PUBLIC)

/* A field of the kind `kind`, which was declared before it. `type` is an enum value_type. */
#define FIELDS_KIND_FIELD(FIELD) \
	FIELD(TEXT, kind, PUBLIC) \
	FIELD(TEXT, name, PUBLIC) \
	FIELD(UINT, type, PUBLIC) \
	FIELD(TEXT, summary, PUBLIC)

#define EVENTS_SCHEMA(EVENT) \
	EVENT(kind, FIELDS_KIND, SETS(kind, 1)) \
	EVENT(kind_field, FIELDS_KIND_FIELD, SETS(kind_field, 2))
