#!/usr/bin/env python3
"""Run Crowdsite from a checkout, in a virtual environment that this script sets up if need be."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent


def run_in_venv() -> None:
    venv = ROOT / ".venv"
    python = venv / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    wanted, installed = ROOT / "requirements.txt", venv / "requirements.txt"
    if not (python.exists() and installed.exists() and installed.read_text() == wanted.read_text()):
        print(f"Installing Crowdsite's packages into {venv}. This happens once.", file=sys.stderr)
        for step in (
            [sys.executable, "-m", "venv", str(venv)],
            [str(python), "-m", "pip", "install", "--quiet", "-r", str(wanted)],
        ):
            if subprocess.call(step, stdout=sys.stderr):
                sys.exit(f"Set-up stopped at: {' '.join(step)}")
        installed.write_text(wanted.read_text())
    if os.name == "nt":  # There, exec would give the prompt back while the site still runs.
        sys.exit(subprocess.call([str(python), *sys.argv]))
    os.execv(python, [str(python), *sys.argv])


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Crowdsite needs Python 3.11 or later.")
    if sys.prefix == sys.base_prefix:
        run_in_venv()

    from crowdsite.cli import main

    main()
