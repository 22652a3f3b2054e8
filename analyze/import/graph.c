// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/import/graph.h"

#define NEAR_LEAD_NS 50000
#define DEEPEST 1024

struct graph_function {
	u32 id;
	bool is_root;
};

static bool is_exit(const struct tep_event *event)
{
	return !strcmp(event->name, "funcgraph_exit");
}

bool graph_takes(const struct tep_event *event)
{
	return is_exit(event) || !strcmp(event->name, "funcgraph_entry") ||
	       !strcmp(event->name, "fgraph_retaddr_entry");
}

static struct graph_stream *stream_at(struct graph *graph, u32 stream)
{
	vec_extend(&graph->streams, (size_t)stream + 1);
	return &graph->streams.items[stream];
}

u64 graph_date(struct graph *graph, const struct hit *hit, u32 stream, u64 record_ns)
{
	struct graph_stream *own = stream_at(graph, stream);

	if (!graph->has_call_times)
		return record_ns;
	if (is_exit(hit->event))
		return MIN(record_ns, hit_number_called(hit, "rettime"));
	return record_ns -
	       (own->dated < own->leads_ns.count ? own->leads_ns.items[own->dated++] : 0);
}

/* Ends the calls at @depth and deeper, whose exits are missing. */
static void calls_abandon(struct import *import, struct thread *thread, s64 depth)
{
	while (thread->calls.count && vec_last(&thread->calls).depth >= depth) {
		const u32 function = vec_last(&thread->calls).function;
		const u64 level = CALL_LEVEL(--thread->calls.count, CONTEXT_TASK);

		if (level)
			IMPORT_ADD(import, calls, call_left, thread->key, .function = function,
				   .level = level, .ending = ENDING_UNSEEN);
		else
			IMPORT_ADD(import, calls, root_left, thread->key, .function = function,
				   .ending = ENDING_UNSEEN);
	}
}

static void call_enter(struct graph *graph, struct import *import, struct thread *thread,
		       struct graph_call call)
{
	struct graph_function *function = map_get(&graph->functions, call.address);

	if (!function && graph->functions.count < FUNCTION_MAX_ID) {
		function = xmemdup(&(struct graph_function){ (u32)graph->functions.count + 1 },
				   sizeof(*function));
		map_add(&graph->functions, call.address, function);
	}
	calls_abandon(import, thread, call.depth);
	if (!function || thread->calls.count >= DEEPEST)
		return import_leave_out(
			import,
			"calls beyond the most functions or levels that a capture can hold");
	call.function = function->id;
	function->is_root |= !thread->calls.count;
	if (thread->calls.count)
		IMPORT_ADD(import, calls, call_enter, thread->key, .function = call.function,
			   .level = CALL_LEVEL(thread->calls.count, CONTEXT_TASK),
			   .path = call.depth > vec_last(&thread->calls).depth + 1
					   ? PATH_UNKNOWN
					   : PATH_UNCHECKED);
	else
		IMPORT_ADD(import, calls, root_enter, thread->key, .function = call.function);
	vec_push(&thread->calls, call);
}

static void times_survey(struct graph *graph, const struct hit *hit, const struct graph_call *call,
			 u64 record_ns)
{
	const u64 began_ns = hit_number_called(hit, "calltime"),
		  ended_ns = hit_number_called(hit, "rettime");

	graph->has_negative_lead |= ended_ns > record_ns;
	graph->has_near_lead |= record_ns - ended_ns < NEAR_LEAD_NS;
	graph->has_results |= tep_find_field(hit->event, "retval") != NULL;
	if (began_ns <= call->record_ns && call->record_ns - began_ns <= UINT32_MAX)
		stream_at(graph, call->stream)->leads_ns.items[call->number] =
			(u32)(call->record_ns - began_ns);
}

static void call_exit(struct graph *graph, struct import *import, const struct hit *hit,
		      const struct graph_call *ended)
{
	struct thread *thread = hit->thread;
	const s64 result = (s64)hit_number_called(hit, "retval");

	calls_abandon(import, thread, ended->depth + 1);
	if (!thread->calls.count || vec_last(&thread->calls).depth != ended->depth ||
	    vec_last(&thread->calls).address != ended->address)
		return import_leave_out(import,
					"exits of calls whose entry is not in the recording");

	const struct graph_call *call = &thread->calls.items[--thread->calls.count];

	if (import_is_survey(import))
		times_survey(graph, hit, call, ended->record_ns);
	if (thread->calls.count)
		IMPORT_ADD(import, calls, call_exit, thread->key, .function = call->function,
			   .level = CALL_LEVEL(thread->calls.count, CONTEXT_TASK), .ret = result);
	else
		IMPORT_ADD(import, calls, root_exit, thread->key, .function = call->function,
			   .ret = result);
}

void graph_convert(struct graph *graph, struct threads *threads, struct import *import,
		   const struct hit *hit, u32 stream, u64 record_ns)
{
	struct graph_stream *own = stream_at(graph, stream);
	const struct graph_call call = { .address = hit_number_called(hit, "func"),
					 .depth = (s32)hit_number_called(hit, "depth"),
					 .stream = stream,
					 .number = own->leads_ns.count,
					 .record_ns = record_ns };

	thread_key(threads, import, hit->thread);
	if (is_exit(hit->event))
		return call_exit(graph, import, hit, &call);
	if (import_is_survey(import))
		vec_push(&own->leads_ns, 0);
	call_enter(graph, import, hit->thread, call);
}

void graph_declare(struct graph *graph, struct import *import, struct tep_handle *tep,
		   bool has_switches)
{
	graph->has_call_times = graph->has_near_lead && !graph->has_negative_lead;
	import_caveat(
		import, SOURCE_calls,
		"function_graph's own cost is not known, and its interrupts count as calls of the function that they interrupted.");
	if (!has_switches)
		import_caveat(import, SOURCE_calls,
			      "Without sched_switch, a call's waits count as time on a CPU.");
	if (!graph->has_call_times)
		import_caveat(
			import, SOURCE_calls,
			"Calls are timed by their records, so they differ a little from trace-cmd's durations.");
	map_each(&graph->functions, slot) {
		const struct graph_function *function = slot->value;
		const char *symbol = tep_find_function(tep, slot->key);
		/* A clone, such as NAME.isra.0, has the plain name. */
		AUTO_FREE char *plain = symbol ? xstrndup(symbol, strcspn(symbol, "."))
					       : xasprintf("0x%" PRIx64, slot->key);
		AUTO_NAME struct text *name = text_from(&import->names, plain);

		IMPORT_DECLARE(import, function, .id = function->id, .live = true,
			       .flags = function->is_root ? FUNCTION_ROOT : 0,
			       .return_type = graph->has_results ? RETURN_UNKNOWN : RETURN_VOID,
			       .name = name);
	}
}

void graph_release(struct graph *graph)
{
	vec_each(&graph->streams, stream)
		vec_release(&stream->leads_ns);
	vec_release(&graph->streams);
	map_release_values(&graph->functions);
}
