"""Usage: parquet_rows.py READER FOLDER

Prints each row of the folder's Parquet files as JSON, as pyarrow or duckdb reads it.
"""
import json
import sys

import duckdb
import pyarrow.parquet

reader, folder = sys.argv[1:]
if reader == "pyarrow":
    rows = pyarrow.parquet.read_table(folder).to_pylist()
else:
    table = duckdb.read_parquet(f"{folder}/*.parquet")
    rows = [dict(zip(table.columns, row)) for row in table.fetchall()]
for row in rows:
    print(json.dumps(row))
