"""Times reportgen beside a peer script, as whole processes, alternating, each time from a cold start.

    python benchmarks/compare.py PEERS [--rows 500] [--groups 1] [--format html,pdf] [--runs 5]

PEERS is a folder with make_data.py, standard.yaml and script.py, which make the same report.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def seconds(command: list[object], environment: dict[str, str]) -> float:
    start = time.perf_counter()
    subprocess.run([str(part) for part in command], check=True, env=os.environ | environment)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("peers", type=Path)
    parser.add_argument("--rows", type=int, default=500, help="in each group")
    parser.add_argument("--groups", type=int, default=1)
    parser.add_argument("--format", default="html,pdf")
    parser.add_argument("--runs", type=int, default=5)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        data, spec = folder / "data.csv", folder / "standard.yaml"
        seconds([sys.executable, asked.peers / "make_data.py", data, asked.rows * asked.groups, asked.groups], {})
        lines = (asked.peers / "standard.yaml").read_text().splitlines(keepends=True)
        spec.write_text("".join(line for line in lines if asked.groups > 1 or not line.startswith("batch:")))
        times: dict[str, list[float]] = {"script": [], "reportgen": []}
        for run in range(asked.runs):
            out = folder / str(run)
            peer = [asked.peers / "script.py", data, out / "peer", "pdf" if "pdf" in asked.format else "html"]
            ours = ["-m", "reportgen", "run", spec, "--out", out / "ours", "--format", asked.format, "--quiet"]
            times["script"].append(seconds([sys.executable, *peer], {}))
            times["reportgen"].append(seconds([sys.executable, *ours], {"REPORTGEN_STATE": str(out / "state")}))
    for name, found in times.items():
        print(f"{name:10} median {statistics.median(found):6.2f} s, from {min(found):.2f} to {max(found):.2f}")
    print(f"ratio      {statistics.median(times['script']) / statistics.median(times['reportgen']):.2f}")


if __name__ == "__main__":
    main()
