"""Usage: parquet_sum.py FOLDER

Prints the rows of its Parquet files, and the sum of counted_ns. It is a reader of just that much, for
where no library can be installed; tests/interop has the real ones.
"""
import io
import struct
import subprocess
import sys
from pathlib import Path


def varint(stream):
    value = shift = 0
    while True:
        byte = stream.read(1)[0]
        value |= (byte & 127) << shift
        shift += 7
        if byte < 128:
            return value


def thrift(stream, kind=12):
    if kind in (5, 6):
        return varint(stream) >> 1
    if kind == 8:
        return stream.read(varint(stream))
    if kind == 9:
        head = stream.read(1)[0]
        return [thrift(stream, head & 15) for _ in range(varint(stream) if head >> 4 == 15 else head >> 4)]
    fields, number = {}, 0
    while head := stream.read(1)[0]:
        number += head >> 4
        fields[number] = thrift(stream, head & 15)
    return fields


rows = total = 0
for path in Path(sys.argv[1]).glob("*.parquet"):
    data = path.read_bytes()
    footer = thrift(io.BytesIO(data[-8 - struct.unpack("<I", data[-8:-4])[0]:]))
    rows += footer[3]
    for group in footer[4]:
        column = next(chunk[3] for chunk in group[1] if chunk[3][3] == [b"counted_ns"])
        pages = io.BytesIO(data[column[9]:])
        packed = pages.read(thrift(pages)[3])
        page = subprocess.run(["zstd", "-dc"], input=packed, capture_output=True, check=True).stdout
        total += sum(value for value, in struct.iter_unpack("<q", page[4 + struct.unpack("<I", page[:4])[0]:]))
print(rows, total)
