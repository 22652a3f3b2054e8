"""Writes a small perf.data of each layout, and a blktrace file, into the current folder."""
import struct

IP_TID_TIME_CHAIN_CPU_PERIOD_REGISTERS_STACK = 0x31a7
SAMPLE_ID_ALL, EXCLUDE_USER_CHAIN = 1 << 18, 1 << 22


def record(kind, misc, body):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def side_record(kind, misc, body):
    return record(kind, misc, body + struct.pack("<IIQQ", 7, 7, 5, 0))


def string(text):
    return struct.pack("<I", 16) + text.ljust(16, b"\0")


attributes = struct.pack("<IIQQQQQ32xQ40x", 1, 128, 0, 1000, IP_TID_TIME_CHAIN_CPU_PERIOD_REGISTERS_STACK, 0,
                         SAMPLE_ID_ALL | EXCLUDE_USER_CHAIN, 0x1c0)
chain = struct.pack("<4Q", 3, 2**64 - 128, 0xffff0010, 0xffff0020)
copy = struct.pack("<5Q", 2, 0x7008, 0x7000, 0x1010, 32) + struct.pack("<5Q", 0, 0x7018, 0x1020, 0, 32)
records = (side_record(1, 1, struct.pack("<2i3Q", -1, 0, 0xffff0000, 4096, 0xffff0000) + b"[kernel.kallsyms]_text\0\0")
           + side_record(7, 0, struct.pack("<4IQ", 7, 1, 7, 1, 5))
           + side_record(3, 0x2000, struct.pack("<2I8s", 7, 7, b"alpha"))
           + side_record(10, 2, struct.pack("<2I3Q32x8s", 7, 7, 0x1000, 4096, 0, b"/absent"))
           + record(9, 1, struct.pack("<Q2I3Q", 0xffff0010, 7, 7, 10, 0, 1000) + chain + copy)
           + side_record(2, 0, struct.pack("<2Q", 0, 3)))
features = {2: record(0, 2, struct.pack("<i24s8s", -1, b"12345678901234567890", b"/absent")), 6: string(b"x86_64"),
            12: struct.pack("<2I", 1, 128) + attributes + struct.pack("<I", 0) + string(b"cpu-clock")}

with open("piped", "wb") as out:
    out.write(b"PERFILE2" + struct.pack("<Q", 16) + record(64, 0, attributes + struct.pack("<Q", 1))
              + b"".join(record(80, 0, struct.pack("<Q", number) + body) for number, body in features.items())
              + records)

with open("whole", "wb") as out:
    data_at = 104 + 144
    out.write(b"PERFILE2" + struct.pack("<12Q", 104, 144, 104, 144, data_at, len(records), 0, 0,
                                        sum(1 << number for number in features), 0, 0, 0))
    out.write(attributes + bytes(16) + records)
    offset = data_at + len(records) + 16 * len(features)
    for body in features.values():
        out.write(struct.pack("<2Q", offset, len(body)))
        offset += len(body)
    out.write(b"".join(features.values()))

with open("blktrace", "wb") as out:
    for number, action in enumerate([1, 4, 3, 7, 6, 7, 8]):
        out.write(struct.pack("<2I2Q5I2H", 0x65617407, number, number, 8, 4096, 2 << 16 | action, 7, 1, 0, 0, 0))
    out.write(struct.pack("<2I2Q5I2H8s", 0x65617407, 0, 0, 0, 0, 1 << 26, 7, 1, 0, 0, 8, b"alpha"))
