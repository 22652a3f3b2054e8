// SPDX-License-Identifier: GPL-2.0-or-later
/* Where each span goes on a Perfetto timeline. Slices are written as the spans end. */
#include <inttypes.h>

#include "analyze/export/export.h"
#include "analyze/export/lanes.h"

/* The slice itself, or its track, shows these. */
#define IMPLIED_FIELDS \
	FIELD_SET(HAS(kind), HAS(name), HAS(time), HAS(duration), HAS(function), HAS(object), \
		  HAS(host), HAS(capture))
#define THREAD_FIELDS FIELD_SET(HAS(pid), HAS(tid), HAS(comm))
/* A CPU's track only says who ran. */
#define BESIDES_THREAD \
	FIELD_SET(HAS(id), HAS(parent), HAS(partial), HAS(cpu), HAS(cgroup), HAS(stack), \
		  HAS(syscall), HAS(path))

enum owner_type {
	OWNER_PROCESS,
	OWNER_THREAD,
	OWNER_STRANGER, /* a thread whose ids are not known */
	OWNER_CPU,
	OWNER_DEVICE,
};

struct row {
	const struct kind_info *kind;
	struct lanes lanes;
};

/* What a group of tracks belongs to. */
struct owner {
	u64 uuid;
	struct text *name;
	struct track track;
	VEC(struct row) rows;
};

struct timeline {
	struct output *out;
	struct packets packets;
	struct map by_key;
	VEC(struct owner *) owners;
	struct analysis *analysis;
};

static struct owner *owner_get(struct timeline *timeline, enum owner_type type, u64 number)
{
	u64 key = hash_mix(hash_mix(0, type), number);
	struct owner *owner = map_get(&timeline->by_key, key);

	if (!owner) {
		owner = xcalloc(1, sizeof(*owner));
		map_add(&timeline->by_key, key, owner);
		vec_push(&timeline->owners, owner);
	}
	return owner;
}

static void owner_describe(struct timeline *timeline, struct owner *owner, bool with_name)
{
	AUTO_BUFFER struct buffer escaped = { 0 };
	struct track track = owner->track;

	if (owner->name)
		export_text(&escaped, value_text(owner->name));
	track.uuid = owner->uuid;
	track.name = !with_name ? NULL : owner->name ? buffer_string(&escaped) : "[unknown]";
	owner->uuid = packets_describe(&timeline->packets, &track);
}

/* Perfetto keeps the first name of a thread or a process, so those get theirs at the end, after any
 * exec. */
static struct owner *owner_name(struct timeline *timeline, struct owner *owner, struct track track,
				struct text *name)
{
	const bool is_renamed = name && name != owner->name;

	if (is_renamed)
		name_assign(&owner->name, name);
	owner->track = track;
	if (!owner->uuid || (is_renamed && !track.role))
		owner_describe(timeline, owner, !track.role);
	return owner;
}

static struct owner *cpu_owner(struct timeline *timeline, u16 cpu)
{
	struct owner *owner = owner_get(timeline, OWNER_CPU, cpu);

	if (!owner->uuid) {
		AUTO_FREE char *name = xasprintf("CPU %u", cpu);

		owner->uuid = packets_describe(&timeline->packets, &(struct track){ .name = name });
	}
	return owner;
}

static struct owner *thread_owner(struct timeline *timeline, const struct span *span)
{
	const struct identity *who = span->who;
	struct track track = { .role = TRACK_PROCESS, .pid = who->pid, .tid = who->tid };

	if (!identity_has_ids(who))
		return owner_name(timeline, owner_get(timeline, OWNER_STRANGER, span->task),
				  (struct track){ 0 }, who->comm);

	u64 process_key = hash_mix(hash_mix(0, who->process), who->pid);
	struct owner *process = owner_get(timeline, OWNER_PROCESS, process_key);
	struct owner *thread = owner_get(timeline, OWNER_THREAD, hash_mix(process_key, who->tid));

	if (!process->uuid || who->pid == who->tid)
		owner_name(timeline, process, track, who->comm);
	track.role = TRACK_THREAD;
	return owner_name(timeline, thread, track, who->comm);
}

static struct lanes *row_get(struct owner *owner, const struct kind_info *kind, bool is_state)
{
	vec_each(&owner->rows, row)
		if (row->kind == kind)
			return &row->lanes;

	const struct track track = { is_state ? owner->uuid : 0, owner->uuid,
				     is_state ? "state" : kind->name };

	vec_push(&owner->rows,
		 (struct row){ kind,
			       { .track = track, .nests = kind->properties & PROPERTY_NESTS } });
	return &vec_last(&owner->rows).lanes;
}

static void state_add(struct timeline *timeline, struct slice slice)
{
	const struct span *span = slice.span;
	struct slice occupant = { "occupant", slice.name, span,
				  field_set_union(IMPLIED_FIELDS, BESIDES_THREAD) };

	if (span_is(span, PROPERTY_RUNNING) && span->cpu != CPU_NONE)
		lanes_add(
			row_get(cpu_owner(timeline, span->cpu), kind_with(PROPERTY_RUNNING), false),
			&timeline->packets, &occupant);
	if (!span_is(span, PROPERTY_BLOCKED))
		slice.name =
			span_word(span, span_is(span, PROPERTY_RUNNING) ? "Running" : "Runnable")
				.text;
	slice.implied = field_set_union(slice.implied, THREAD_FIELDS);
	lanes_add(row_get(thread_owner(timeline, span), kind_with(PROPERTY_RUNNING), true),
		  &timeline->packets, &slice);
}

static void on_span(void *context, const struct span *span)
{
	struct timeline *timeline = context;
	const struct kind_info *kind = span->class->kind;
	struct text *device = span_field(span, FIELD_device).text;
	struct slice slice = { kind->name,
			       span_field(span, FIELD_name).text
				       ?: span_field(span, FIELD_kind).text,
			       span, IMPLIED_FIELDS };
	struct owner *owner;

	if (timeline->analysis->result.captures.count > 1) {
		timeline->analysis->result.stopped = true;
		return;
	}
	slice.implied.has[FIELD_partial] = !span->partial;
	/* A thread is in one state at a time, so these share its own track. */
	if (span_is(span, STATE_PROPERTIES))
		return state_add(timeline, slice);
	if (device) {
		owner = owner_name(timeline, owner_get(timeline, OWNER_DEVICE, device->name.hash),
				   (struct track){ 0 }, device);
	} else if (span->cpu != CPU_NONE &&
		   (span_is(span, PROPERTY_INTERRUPT) || span->who->flags & TASK_IDLE)) {
		owner = cpu_owner(timeline, span->cpu);
	} else {
		owner = thread_owner(timeline, span);
		slice.implied = field_set_union(slice.implied, THREAD_FIELDS);
	}
	lanes_add(row_get(owner, kind, false), &timeline->packets, &slice);
}

static bool on_pause(void *context)
{
	return output_flush(((struct timeline *)context)->out);
}

static void remarks_write(struct packets *packets, struct analysis *analysis)
{
	AUTO_LIST struct strings remarks = export_remarks(analysis);
	AUTO_BUFFER struct buffer bytes = { 0 };
	const struct capture *capture = analysis->result.captures.items[0];
	u64 start_ns = capture->from_ns - MIN(capture->status.start_ns, capture->from_ns);
	u64 track = packets_describe(packets, &(struct track){ .name = "notes" });

	vec_each(&remarks, remark) {
		AUTO_NAME struct text *name =
			text_from(&analysis->tables->vocabulary.pool, *remark);

		packets_event(packets, &bytes, track, start_ns, SLICE_INSTANT,
			      &(struct slice){ "note", name });
	}
	packets_write(packets, &bytes);
}

static void timeline_finish(struct timeline *timeline)
{
	vec_each(&timeline->owners, owner) {
		vec_each(&(*owner)->rows, row)
			lanes_finish(&row->lanes, &timeline->packets);
		vec_release(&(*owner)->rows);
		if ((*owner)->track.role)
			owner_describe(timeline, *owner, true);
		name_drop((*owner)->name);
	}
	vec_release(&timeline->owners);
	map_release_values(&timeline->by_key);
	packets_release(&timeline->packets);
}

bool perfetto_export(struct analysis *analysis, const struct export_request *request,
		     struct output *out, struct error *err)
{
	AUTO(timeline_finish)
	struct timeline timeline = { out,
				     { out->file, &analysis->tables->vocabulary },
				     .analysis = analysis };
	const struct pass pass = { request->kinds, kinds_field_set(request->kinds),
				   &timeline,	   on_span,
				   on_pause,	   .in_order = true };

	if (analysis->inputs.count == 1 && !analysis_run(analysis, &pass, err))
		return false;
	if (analysis->result.captures.count != 1)
		return fail(err, ERR_USAGE,
			    "a timeline shows one capture; export each of the %zu by itself",
			    MAX(analysis->inputs.count, analysis->result.captures.count));
	remarks_write(&timeline.packets, analysis);
	return true;
}
