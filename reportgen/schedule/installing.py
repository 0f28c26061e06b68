"""Text for cron, systemd and Windows's Task Scheduler that runs the schedule."""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from reportgen.core.problems import InputError, Problem

_SECRETS = ".config/reportgen/environment"


def _command(action: str, specs: Sequence[Path]) -> list[str]:
    words = [sys.executable, "-m", "reportgen", "schedule", action, *(str(spec.absolute()) for spec in specs)]
    state = os.environ.get("REPORTGEN_STATE")
    words = ["/usr/bin/env", f"REPORTGEN_STATE={Path(state).absolute()}", *words] if state else words
    if not "".join(words).isprintable() or "\\" in "".join(words):
        raise InputError(
            Problem("A path has a backslash or control character, which cron and systemd cannot take.", "Rename it.")
        )
    return words


def _note(variables: Sequence[str]) -> list[str]:
    return [f"# Put these in ~/{_SECRETS}, readable only by you, each as NAME='value': {', '.join(variables)}"] * bool(
        variables
    )


def crontab(specs: Sequence[Path], variables: Sequence[str]) -> str:
    """It ticks often and leaves the timing to reportgen, so that it is right in any time zone and can retry."""
    command = shlex.join([*_command("tick", specs), "--quiet"]).replace("%", "\\%")
    secrets = f'set -a; . "$HOME/{_SECRETS}"; ' if variables else ""
    return "\n".join(["# Add this with: crontab -e", *_note(variables), f"*/5 * * * * {secrets}{command}"])


def windows_task(specs: Sequence[Path], variables: Sequence[str]) -> str:
    """For PowerShell, whose single quotes keep any path as it is. A task sees the user's environment variables."""

    def quoted(text: str) -> str:
        return "'" + re.sub("(['\u2018-\u201b])", r"\1\1", text) + "'"

    arguments = ["-m", "reportgen", "schedule", "tick", *(str(spec.absolute()) for spec in specs), "--quiet"]
    variables = [*variables, *["REPORTGEN_STATE"] * bool(os.environ.get("REPORTGEN_STATE"))]
    return "\n".join(
        [
            "# Run this in PowerShell. The task runs while you are signed in.",
            *[f"# First set these for your account, each with setx NAME value: {', '.join(variables)}"]
            * bool(variables),
            f"$action = New-ScheduledTaskAction -Execute {quoted(sys.executable)} "
            f"-Argument {quoted(subprocess.list2cmdline(arguments))}",
            "$trigger = New-ScheduledTaskTrigger -Once -At (Get-Date) -RepetitionInterval (New-TimeSpan -Minutes 5)",
            f"Register-ScheduledTask -TaskName {quoted(f'reportgen {specs[0].absolute().stem}')} "
            "-Action $action -Trigger $trigger",
        ]
    )


def systemd_unit(specs: Sequence[Path], variables: Sequence[str]) -> str:
    words = (
        '"' + word.replace('"', '\\"').replace("%", "%%").replace("$", "$$") + '"' for word in _command("serve", specs)
    )
    return "\n".join(
        [
            "# Save this as ~/.config/systemd/user/reportgen.service, then run:",
            "#   systemctl --user enable --now reportgen && loginctl enable-linger",
            *_note(variables),
            "[Unit]\nDescription=reportgen schedule\n",
            f"[Service]\nExecStart={' '.join(words)}",
            *[f"EnvironmentFile=%h/{_SECRETS}"] * bool(variables),
            "Restart=on-failure\nRestartSec=60\nKillMode=mixed\n",
            "[Install]\nWantedBy=default.target",
        ]
    )
