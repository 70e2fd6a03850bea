"""Run a command in segkit's own environment, which is made in .venv on first use.

Usage: python scripts/run.py segkit segment images/cat.jpg
       python scripts/run.py pytest

It needs only Python. OpenCV's headless wheel is used, since the usual one needs libGL.
"""

import os
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = Path(os.environ.get("SEGKIT_VENV", ROOT / ".venv"))
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def requirements(program: str) -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    wanted = list(project["dependencies"])
    if program != "segkit":
        for extra in ("heic", "geo", "dask", "test", "lint"):
            wanted += project["optional-dependencies"][extra]
    return [
        requirement.replace("opencv-python", "opencv-python-headless")
        for requirement in wanted
        if not requirement.startswith("segkit")
    ]


def install(wanted: list[str]) -> None:
    record = ENVIRONMENT / "segkit-requirements.txt"
    if record.exists() and set(wanted) <= set(record.read_text("utf-8").splitlines()):
        return
    print(f"Installing into {ENVIRONMENT} ...", file=sys.stderr)
    if not PROGRAMS.exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    pip = [PROGRAMS / "python", "-m", "pip", "install", "--quiet"]
    subprocess.run([*pip, *wanted], check=True)
    subprocess.run([*pip, "--no-deps", "--editable", ROOT], check=True)
    record.write_text("\n".join(wanted), "utf-8")


def main(command: list[str]) -> int | str:
    if not command:
        return __doc__
    install(requirements(command[0]))
    return subprocess.call([PROGRAMS / command[0], *command[1:]])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
