import contextlib
import json
import os
import re
import signal
import subprocess
import sys

import pytest

EPOCH = {"SOURCE_DATE_EPOCH": "1700000000"}
MANY = [f"site{number}" for number in range(12)]
RUN = ["run", "sales.yaml", "--format", "html"]


@pytest.fixture
def start(tmp_path):
    """Starts `python -m ...` in a process group of its own, which is killed at the end."""
    started = []

    def popen(*arguments, cwd=tmp_path, **environment):
        command = [sys.executable, "-u", "-m", *map(str, arguments)]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "start_new_session": True}
        started.append(subprocess.Popen(command, cwd=cwd, env=os.environ | EPOCH | environment, **options))
        return started[-1]

    yield popen
    for process in started:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        process.stdout.close()


def wait_for(process, pattern):
    seen = []
    for line in process.stdout:
        seen.append(line)
        if match := re.search(pattern, line):
            return match
    pytest.fail(f"The process ended without printing {pattern!r}: {seen[-8:]}")


def test_a_group_that_kills_its_worker_costs_only_its_own_report(sites, cli, injected, tmp_path):
    sites()
    fatal = injected(
        "import os\nfrom reportgen.execution import building\nbuild = building.build\n"
        "building.build = lambda job, _: os.kill(os.getpid(), 9) if 'south' in str(job.plan.batch) else build(job)"
    )
    done = cli(*RUN, "--jobs", 1, **fatal)
    assert (done.returncode, "south: The report was not built: its process ended (SIGKILL)" in done.stderr) == (1, True)
    entries = json.loads((tmp_path / "reports" / "sales.json").read_bytes())["reports"]
    assert [entry["results"] for entry in entries] == ["sales/north.json", None, "sales/west.json"]
    assert "2 built, 2 unchanged, 0 failed" in cli(*RUN).stdout


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_whole_files_and_the_next_carries_on(sites, start, cli, files, tmp_path, stop):
    sites(MANY)
    process = start("reportgen", *RUN)
    wait_for(process, r"\[4/13\]")
    if stop == signal.SIGINT:
        os.killpg(process.pid, stop)
    else:
        process.kill()
    # The output ends only when the workers have gone too.
    assert "Traceback" not in process.communicate(timeout=60)[0]
    assert process.returncode == (130 if stop == signal.SIGINT else -9)
    left = {name: content for name, content in files(tmp_path / "reports").items() if not name.endswith(".tmp")}
    assert int(re.search(r"(\d+) unchanged", cli(*RUN, **EPOCH).stdout)[1]) >= 3
    assert left.items() < files(tmp_path / "reports").items()
    assert len(files(tmp_path / "reports")) == 26


def test_two_runs_at_once_corrupt_nothing(sites, start, cli, files, tmp_path):
    sites(MANY[:5])
    both = [start("reportgen", *RUN) for _ in range(2)]
    assert [(process.communicate(), process.returncode)[1] for process in both] == [0, 0]
    cli(*RUN, "--out", "apart", "--no-cache", **EPOCH)
    assert files(tmp_path / "reports") == files(tmp_path / "apart")


def test_a_disk_that_fills_up_gives_a_clear_error(sites, cli, injected, files, tmp_path):
    sites()
    full = injected(
        "import os\ncalls = []\ndef fsync(_):\n    calls.append(1)\n"
        "    if len(calls) > 3: raise OSError(28, 'No space left on device')\nos.fsync = fsync"
    )
    done = cli(*RUN, **full)
    assert (done.returncode, "No space left on device" in done.stderr) == (1, True)
    assert len(files(tmp_path / "reports")) == 2


@pytest.fixture
def cluster(start, tmp_path_factory):
    """A real scheduler on loopback, and a function that adds a worker to it."""
    elsewhere = tmp_path_factory.mktemp("workers")
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    address = wait_for(start("dask", "scheduler", "--port", 0, *local, cwd=elsewhere), r"Scheduler at: +(tcp:\S+)")[1]

    def add_worker(**environment):
        worker = start("dask", "worker", address, "--nthreads", 2, "--no-nanny", *local, cwd=elsewhere, **environment)
        wait_for(worker, "Registered to")
        return worker

    return address, add_worker


def test_dask_builds_the_same_bytes_without_the_files_and_outlives_a_worker(
    sites, cluster, start, cli, injected, files, tmp_path
):
    sites(MANY)
    blind = injected(
        "import sys\ndef refuse(event, arguments):\n"
        "    if event == 'open' and str(arguments[0]).endswith(('sites.csv', 'sales.yaml')): raise PermissionError\n"
        "sys.addaudithook(refuse)"
    )
    assert cli(*RUN, "--out", "local", "--no-cache", **EPOCH).returncode == 0
    address, add_worker = cluster
    doomed, _ = add_worker(**blind), add_worker(**blind)
    process = start("reportgen", *RUN, "--dask", address, "--out", "remote")
    wait_for(process, r"\[2/13\]")
    (tmp_path / "sites.csv").unlink()
    doomed.kill()
    assert "13 built, 0 unchanged, 0 failed" in process.communicate(timeout=120)[0]
    assert files(tmp_path / "remote") == files(tmp_path / "local")


def test_on_dask_a_group_that_kills_workers_fails_no_other(sites, start, cli, injected, tmp_path):
    sites(["a", "b", "c", "d"])
    fatal = injected(
        "import os, time\n"
        "from reportgen.execution import building\nbuild = building.build\n"
        "building.build = lambda j, _: os._exit(time.sleep(1) or 9) if ': a' in j.plan.heading.group else build(j)"
    )
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    strict = {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "0"}
    address = wait_for(start("dask", "scheduler", "--port", 0, *local, **strict), r"Scheduler at: +(tcp:\S+)")[1]
    wait_for(start("dask", "worker", address, "--nthreads", 1, *local, **fatal), "Registered to")
    done = cli(*RUN, "--dask", address)
    assert "a: The report was not built: its worker died" in done.stderr
    entries = json.loads((tmp_path / "reports" / "sales.json").read_bytes())["reports"]
    assert [entry["status"] for entry in entries] == ["failed", "ok", "ok", "ok"]


def test_a_dask_worker_with_another_version_is_refused(sites, cluster, cli, injected, tmp_path):
    sites()
    address, add_worker = cluster
    add_worker(**injected("import reportgen.version\nreportgen.version.__version__ = '0.0.1'"))
    done = cli(*RUN, "--dask", address)
    assert (done.returncode, "has another version (reportgen 0.0.1" in done.stderr) == (2, True)
    assert not (tmp_path / "reports").exists()
