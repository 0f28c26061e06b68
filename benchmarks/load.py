"""Times loading a CSV file for a spec beside DuckDB's own CREATE TABLE from it, alternating.

python benchmarks/load.py SPEC DATA.csv
"""

import statistics
import sys
import time

import duckdb

from reportgen.execution.preparation import Request, prepare


def main(spec: str, data: str) -> None:
    theirs, ours = [], []
    for _ in range(5):
        with duckdb.connect() as connection:
            start = time.perf_counter()
            connection.execute("CREATE TABLE t AS FROM read_csv(?)", [data])
            theirs.append(time.perf_counter() - start)
        start = time.perf_counter()
        prepare(spec, Request())
        ours.append(time.perf_counter() - start)
    print(f"DuckDB {statistics.median(theirs):.2f} s, reportgen {statistics.median(ours):.2f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
