"""Reads protoc's text of a trace, and prints a JSON object for each slice.

It pairs events as Perfetto does: in order of time, then of the file, with a stack for each track.
An unknown field, an undefined word or track, or an unmatched event is an error.
"""
import ast
import collections
import json
import sys


def message_read(lines):
    fields = collections.defaultdict(list)
    for line in lines:
        key, _, value = line.strip().partition(" ")
        if key == "}":
            break
        assert not key[0].isdigit(), f"unknown field {key}"
        if value == "{":
            value = message_read(lines)
        elif value[0] == '"':
            value = ast.literal_eval("b" + value).decode()
        elif not value.startswith("TYPE_"):
            value = json.loads(value)
        fields[key.rstrip(":")].append(value)
    return fields


def word(words, table, message, by_number, in_full):
    return message[in_full][0] if in_full in message else words[table][message[by_number][0]]


def slice_open(words, event):
    args = {}
    for note in event["debug_annotations"]:
        key = word(words, "debug_annotation_names", note, "name_iid", "name")
        if "string_value_iid" in note:
            args[key] = words["debug_annotation_string_values"][note["string_value_iid"][0]]
        else:
            args[key] = next(v[0] for k, v in note.items() if k.endswith("_value"))
    return {
        "category": word(words, "event_categories", event, "category_iids", "categories"),
        "name": word(words, "event_names", event, "name_iid", "name"),
        "args": args,
    }


def track_path(tracks, uuid):
    track = tracks[uuid]
    if "thread" in track:
        return "{thread_name[0]} {pid[0]}/{tid[0]}".format(**track["thread"][0])
    above = [track_path(tracks, parent) for parent in track["parent_uuid"]]
    return " > ".join(above + track["name"])


def events_read(packets, tracks):
    words = collections.defaultdict(dict)
    assert packets[0]["sequence_flags"] == [1], "the first packet must clear the state"
    for packet in packets:
        assert packet["trusted_packet_sequence_id"]
        for track in packet["track_descriptor"]:
            tracks[track["uuid"][0]] = track
        for interned in packet["interned_data"]:
            for table, entries in interned.items():
                words[table].update((entry["iid"][0], entry["text"][0]) for entry in entries)
        for event in packet["track_event"]:
            uuid, edge = event["track_uuid"][0], event["type"][0]
            assert uuid in tracks and packet["sequence_flags"] == [2]
            opened = None if edge == "TYPE_SLICE_END" else slice_open(words, event)
            yield packet["timestamp"][0], uuid, edge, opened


def main():
    tracks, stacks = {}, collections.defaultdict(list)
    events = events_read(message_read(sys.stdin)["packet"], tracks)
    for time_ns, uuid, edge, opened in sorted(events, key=lambda event: event[0]):
        stack = stacks[uuid]
        if opened:
            opened.update(time_ns=time_ns, depth=len(stack), uuid=uuid)
            stack.append(dict(opened, track=track_path(tracks, uuid)))
        if edge != "TYPE_SLICE_BEGIN":
            ended = stack.pop()
            print(json.dumps(dict(ended, duration_ns=time_ns - ended["time_ns"])))
    assert not any(stacks.values()), "a slice has no end"


main()
