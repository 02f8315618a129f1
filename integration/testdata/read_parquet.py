"""Prints a Parquet file's column types, then its rows as JSON, as duckdb or pyarrow reads them."""

import datetime
import json
import sys

import duckdb
import pyarrow.parquet


def plain(value):
    if isinstance(value, datetime.date):
        return value.isoformat()
    return value.decode() if isinstance(value, bytes) else str(value)


reader, path = sys.argv[1:]
if reader == "duckdb":
    rows = duckdb.connect().read_parquet(path)
    types, table = zip(rows.columns, rows.types), rows.to_arrow_table()
else:
    table = pyarrow.parquet.read_table(path, page_checksum_verification=True)
    types = ((field.name, field.type) for field in table.schema)
print("; ".join(f"{name} {kind}" for name, kind in types))
for row in table.to_pylist():
    print(json.dumps(row, default=plain, ensure_ascii=False, separators=(",", ":")))
