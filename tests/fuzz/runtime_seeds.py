"""Usage: runtime_seeds.py VM_STRUCTS_C

Writes the memory of a tiny CPython 3.12 and of a tiny HotSpot, for the fuzz target `runtimes`.
Export N of a runtime is at the address 8 * (N + 1).
"""
import re
import sys
from pathlib import Path


def memory_write(name, contents):
    memory = bytearray(8000)
    for address, value in contents.items():
        data = value if isinstance(value, bytes) else value.to_bytes(8, "little")
        memory[address:address + len(data)] = data
    Path(name).write_bytes(memory)


def python():
    interpreter, thread, cframe, frame, code, text, lines = range(0x100, 0x800, 0x100)
    return {
        24: 0x030C0000, 48: interpreter, interpreter + 72: thread, thread + 136: 1,
        thread + 56: cframe, cframe: frame, frame: code, frame + 56: code + 194,
        code: 1, code + 8: 16, code + 112: text, code + 128: text, code + 136: lines,
        text + 16: 4, text + 32: 0x64, text + 40: b"main",
        lines + 16: 6, lines + 32: b"\xe8\x42\x01\xd8\x00\x00",
    }


def hotspot(source):
    """One object has every field of every type, and its pointers lead back to it."""
    fields, types, names, everything, heap, segments = 0x100, 0x680, 0x700, 0x1400, 0x1800, 0x1A00
    statics = {"major_version_address": 21, "heaps": everything, "call_stub_return": 0x1F00}
    values = {
        "array_length": 1, "heap_shift": 12, "blob_size": 0x1000, "blob_frame_words": 2,
        "blob_frame_complete": 0, "blob_name": 0x1B00, "blob_code_begin": heap, "const_name": 0,
        "symbol_length": 4, "symbol_body": b"main", "nmethod_pcs": 0x180,
        "nmethod_scopes": 0x1C0, "space_low": heap, "space_high": 0x1F00,
    }
    contents = {
        8: fields, 16: 32, 24: 0, 32: 8, 40: 16, 48: 24, 56: types, 64: 32, 72: 0, 80: 16,
        0x88: heap + 0x40, 0x90: 0x1C00, 0x1B00: b"nmethod", 0x1C08: heap + 0x50,
        everything: everything, everything + 8: everything, segments: 0,
    }
    offsets = {"heap_memory": 0, "heap_map": 0x300}
    for number, (member, kind, field) in enumerate(re.findall(r'ROW\((\w+), "(.*)", "(.*)"', source)):
        entry = fields if field else types
        fields, types = fields + 32 * bool(field), types + 32 * (not field)
        offset = offsets.setdefault(member, 16 + 8 * number) if field else 8
        contents |= {entry: names, entry + 8: names + 32, names: kind.encode(),
                     names + 32: field.encode(), entry + 16: offset}
        names += 64
        if member in statics:
            contents |= {entry + 24: 0x1D00 + offset, 0x1D00 + offset: statics[member]}
        elif field and not member.startswith(("heap_memory", "heap_map")):
            for start in everything, heap + 8:
                contents[start + offset] = values.get(member, everything)
    contents[everything + 0x300 + offsets["space_low"]] = segments
    return contents


memory_write("python", python())
memory_write("hotspot", hotspot(Path(sys.argv[1]).read_text()))
