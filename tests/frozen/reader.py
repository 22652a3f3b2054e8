#!/usr/bin/env python3
"""reader.py CAPTURE [DUMP]: a second reader of whole captures, from spec/capture-format.md.

Prints the events as JSON, or checks them against the output of `kanalyze dump --json`.
"""
import io
import json
import struct
import subprocess
import sys
import zlib

HEADER = struct.Struct("<8sHBBIQQIIIIQQQI")
KINDS = ["unknown", "kernel", "module", "bpf", "user", "vdso", "jit"]


class Bytes(io.BytesIO):
    def more(self):
        return self.tell() < len(self.getbuffer())

    def varint(self):
        value = shift = 0
        while True:
            byte = self.read(1)[0]
            value |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80:
                return value

    def sized(self):
        return Bytes(self.read(self.varint()))

    def name(self):
        return self.sized().read().decode()

    def records(self):
        while self.more():
            yield self.sized()


def define(record, names):
    key, kind = record.varint(), record.varint()
    if kind == 1:
        names[key] = record.read().decode(errors="backslashreplace")
    elif kind == 2:
        names[key] = dict(kind=KINDS[record.varint()], object=names[record.varint()],
                          build_id=names[record.varint()])
    elif kind == 3:
        names[key] = dict(names[record.varint()], offset=record.varint(),
                          symbol=names[record.varint()])
    elif kind == 4:
        names[key] = dict(flags=record.varint(),
                          frames=[names[record.varint()] for _ in range(record.varint())])


def values(column, features):
    differs = b"differences" in features and column.getvalue().startswith(b"\x80\x00")
    column.read(2 * differs)
    value = 0
    while True:
        n = column.varint()
        value = (value + ((n >> 1) ^ -(n & 1))) % 2**64 if differs else n
        yield value


def payload_events(payload, from_ns, names):
    features, schema, definitions, runs, tags, lows, highs, tasks = (
        payload.sized() for _ in range(8))
    features = {name.read() for name in features.records()}
    assert features <= {b"differences"}, "it needs a feature"
    types = {}
    for record in schema.records():
        tag, name, _ = record.varint(), record.name(), record.varint()
        types[tag] = name, [(record.name(), record.varint(), record.varint(),
                             values(payload.sized(), features))
                            for _ in range(record.varint())]
    for record in definitions.records():
        define(record, names)
    while runs.more():
        cpu, time_ns, task = runs.varint(), from_ns, 0
        for _ in range(runs.varint()):
            tag = tags.read(1)[0]
            task = tasks.varint() if tag & 0x80 else task
            time_ns += lows.read(1)[0] + 256 * highs.varint()
            name, fields = types[tag & 0x7F]
            event = dict(event=name, time_ns=time_ns, cpu=None if cpu == 65535 else cpu, task=task)
            for field, kind, _flags, column in fields:
                n = next(column)
                n -= 2**64 * (kind == 1 and n >= 2**63)  # as dump writes it
                event[field] = n if kind == 1 else (n >> 1) ^ -(n & 1) if kind == 2 else names[n]
            yield event


def capture_events(file):
    for expected_sequence in range(1 << 48):
        header = file.read(HEADER.size)
        (marker, version, kind, flags, count, _id, sequence, segment, stored_bytes, raw_bytes,
         payload_crc, start_ns, from_ns, _to_ns, crc) = HEADER.unpack(header)
        stored = file.read(stored_bytes)
        assert (marker, version, sequence) == (b"\x89KREC\r\n\x1a", 1, expected_sequence)
        assert (crc, payload_crc) == (zlib.crc32(header[:72]), zlib.crc32(stored))
        if kind == 3:
            return
        raw = subprocess.run(["zstd", "-dc"], input=stored, capture_output=True, check=True).stdout
        if flags & 1:
            names = {0: None}
        events = list(payload_events(Bytes(raw), from_ns if kind == 2 else 0, names))
        assert (len(raw), len(events)) == (raw_bytes, count)
        if kind == 2 or segment == 0:
            for event in sorted(events, key=lambda event: event["time_ns"]):
                yield dict(event, time_ns=event["time_ns"] - start_ns, carried=kind == 1)


def compare(ours, dumped):
    # The order of carried events is not specified.
    def order(event):
        return (0, event["time_ns"], event["event"], event["task"]) if event.get("carried") else (1,)

    assert len(ours) == len(dumped) > 0, (len(ours), len(dumped))
    for our, their in zip(sorted(ours, key=order), sorted(dumped, key=order)):
        their.setdefault("carried", False)
        assert our == {key: value for key, value in their.items() if key in our or value}, (our, their)


def main():
    with open(sys.argv[1], "rb") as file:
        events = list(capture_events(file))
    if len(sys.argv) > 2:
        with open(sys.argv[2], encoding="utf-8") as dump:
            compare(events, [json.loads(line) for line in dump])
    else:
        print("\n".join(map(json.dumps, events)))


main()
