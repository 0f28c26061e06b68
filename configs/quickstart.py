"""Sets up reportgen in .venv, with the system libraries that PDFs need, and builds the examples in this folder.

Needs only Python 3.11 or later: python3 configs/quickstart.py
"""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PYTHON = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin") / "python"
APT_PACKAGES = "libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0"
PANGO_COMMANDS = {
    "apt-get": ["apt-get update", f"apt-get install -y {APT_PACKAGES}"],
    "dnf": ["dnf install -y pango"],
    "zypper": ["zypper install -y libpango-1_0-0"],
    "pacman": ["pacman -S --noconfirm --needed " + ("mingw-w64-x86_64-pango" if os.name == "nt" else "pango")],
    "apk": ["apk add pango"],
    "brew": ["brew install pango"],
}


def succeeds(*command: object, quiet: bool = False) -> bool:
    return subprocess.run([str(part) for part in command], cwd=ROOT, capture_output=quiet).returncode == 0


def install_pango() -> None:
    manager = next(filter(shutil.which, PANGO_COMMANDS), None)
    if manager is None:
        print("PDFs need Pango: see https://doc.courtbouillon.org/weasyprint/stable/first_steps.html", file=sys.stderr)
        return
    sudo = [] if manager == "brew" or os.name == "nt" or os.geteuid() == 0 else ["sudo"]
    commands = [[*sudo, *shlex.split(command)] for command in PANGO_COMMANDS[manager]]
    allowed = not sudo or (shutil.which("sudo") and succeeds("sudo", "-n", "true", quiet=True))
    if not (allowed and all(succeeds(*command) for command in commands)):
        print(f"PDFs need Pango. Run this, then try again: {' && '.join(map(shlex.join, commands))}", file=sys.stderr)


def main() -> int:
    if sys.version_info[:2] < (3, 11):  # noqa: UP036
        sys.exit("reportgen needs Python 3.11 or later.")
    if not succeeds(sys.executable, "-m", "venv", ROOT / ".venv"):
        sys.exit("Python could not make a virtual environment. On Debian or Ubuntu: sudo apt-get install python3-venv")
    if not succeeds(PYTHON, "-m", "pip", "install", "--quiet", "--editable", ".[dev]"):
        sys.exit("pip could not install reportgen; its message is above.")
    succeeds(PYTHON, "-m", "compileall", "-q", "reportgen")
    if not succeeds(PYTHON, "-c", "import weasyprint", quiet=True):
        install_pango()
    return 0 if succeeds(PYTHON, "-m", "reportgen", "run", "configs", "--out", "reports") else 1


if __name__ == "__main__":
    sys.exit(main())
