"""Times reportgen beside its peers, as whole processes, alternating, each time with an empty cache.

PEERS is a folder with make_data.py, standard.yaml, and the same report as script.py and as standard.Rmd. R takes part
if it is installed, in the single reports that resample: it has no way to skip resampling, or to share a batch's work.
"""

import argparse
import shutil
import statistics
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from processes import REPORTGEN, Cost, measure


@dataclass(frozen=True)
class Work:
    rows: int
    """In each group."""
    groups: int = 1
    resamples: int = 9999
    formats: str = "html,pdf"


WORK = {
    "one": Work(500),
    "batch": Work(500, groups=40),
    "batch-html": Work(500, groups=40, formats="html"),
    "resampled": Work(20_000),
    "large": Work(10_000_000, resamples=0),
}


def script(peers: Path, work: Work, folder: Path, out: Path) -> Cost:
    form = "pdf" if "pdf" in work.formats else "html"
    return measure([(sys.executable, peers / "script.py", folder / "data.csv", out, form, work.resamples)])


def r_markdown(peers: Path, work: Work, folder: Path, out: Path) -> Cost:
    call = (
        "a <- commandArgs(TRUE); rmarkdown::render(a[1], params=list(data=a[2], resamples=as.integer(a[4])), "
        "output_dir=a[3], intermediates_dir=a[3], quiet=TRUE)"
    )
    return measure(
        [("Rscript", "-e", call, shutil.copy(peers / "standard.Rmd", out), folder / "data.csv", out, work.resamples)],
        [(sys.executable, "-m", "weasyprint", out / "standard.html", out / "standard.pdf")],
    )


def ours(work: Work, out: Path) -> Cost:
    return measure([(*REPORTGEN, "run", "standard.yaml", "--format", work.formats, "--quiet")], folder=out)


def ours_from_cold(peers: Path, work: Work, folder: Path, out: Path) -> Cost:
    spec = (peers / "standard.yaml").read_text().replace("resamples: 9999", f"resamples: {work.resamples}")
    (out / "standard.yaml").write_text(spec if work.groups > 1 else spec.replace("batch:", "# batch:"))
    (out / "data.csv").hardlink_to(folder / "data.csv")
    return ours(work, out)


def ours_again(work: Work, out: Path) -> dict[str, Cost]:
    unchanged = ours(work, out)
    header, _, *rows = (out / "data.csv").read_text().splitlines(keepends=True)
    (out / "data.csv").unlink()
    (out / "data.csv").write_text(header + "".join(rows))
    return {"nothing changed": unchanged, "one group changed": ours(work, out)}


def compare(peers: Path, work: Work, runs: int, seed: int, alone: bool) -> None:
    sides: dict[str, Callable[[Path, Work, Path, Path], Cost]] = {} if alone else {"script": script}
    if sides and work.groups == 1 and work.resamples and shutil.which("Rscript"):
        sides["R Markdown"] = r_markdown
    costs: dict[str, list[Cost]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        size = work.rows * work.groups, work.groups
        measure([(sys.executable, peers / "make_data.py", folder / "data.csv", *size, seed)])
        for _ in range(runs):
            for name, side in (sides | {"reportgen": ours_from_cold}).items():
                out = Path(tempfile.mkdtemp(dir=folder))
                costs[name].append(side(peers, work, folder, out))
            largest = max(file.stat().st_size for file in (out / "reports").rglob("*.*"))
            for name, cost in ours_again(work, out).items() if work == WORK["batch"] else ():
                costs[name].append(cost)
    for name, found in costs.items():
        seconds = [each.seconds for each in found]
        ratio = statistics.median(a / b.seconds for a, b in zip(seconds, costs["reportgen"], strict=True))
        share = f"largest file {largest / 1e6:.2f} MB" if name == "reportgen" else f"{ratio:.1%} of the first run"
        print(
            f"  {name:18}{statistics.median(seconds):7.2f} s ({min(seconds):.2f} to {max(seconds):.2f})"
            f"{max(each.megabytes for each in found):7.0f} MB  {f'ratio {ratio:.2f}' if name in sides else share}",
            flush=True,
        )


def compare_starts(peers: Path, runs: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        run = partial(measure, folder=Path(scratch))
        run([(sys.executable, peers / "make_data.py", "data.csv", 500, 1)])
        commands = {
            "import scipy.stats": (sys.executable, "-c", "import scipy.stats"),
            "reportgen --help": (*REPORTGEN, "--help"),
            "reportgen check": (*REPORTGEN, "check", shutil.copy(peers / "standard.yaml", scratch)),
        }
        rounds = [[run([command]).seconds for command in commands.values()] for _ in range(3 * runs)]
    for place, name in enumerate(commands):
        seconds = statistics.median(each[place] for each in rounds)
        ratio = statistics.median(each[place] / each[0] for each in rounds)
        print(f"  {name:18}{seconds:7.2f} s  {ratio:.2f} of the import")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("peers", type=lambda text: Path(text).absolute(), metavar="PEERS")
    parser.add_argument("--work", nargs="+", choices=[*WORK, "start"], default=[*WORK, "start"])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1, help="of the data")
    parser.add_argument("--alone", action="store_true", help="time only reportgen")
    asked = parser.parse_args()
    for name in asked.work:
        print(name, WORK.get(name, ""), flush=True)
        if name == "start":
            compare_starts(asked.peers, asked.runs)
        else:
            compare(asked.peers, WORK[name], asked.runs, asked.seed, asked.alone)


if __name__ == "__main__":
    main()
