"""Install segkit in a clean environment outside the checkout, and run it there.

Usage: python scripts/check_install.py [wheel|git]

"wheel" builds and installs the wheel; "git" installs the last commit from a git URL. Both follow
the README's steps for a server without libGL.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import venv
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

ROOT = Path(__file__).resolve().parents[1]
COMMANDS = {
    "segment cat.jpg -o objects.png": "objects.png",
    "count cat.jpg --overlay count.png": "count.png",
    "cutout cat.jpg --box 50,20,400,280 -o subject.png": "subject.png",
    "kmeans cat.jpg -k 8 -o clusters.png": "clusters.png",
    "figures -o figures": "figures/elbow.png",
}


def check(source: str, folder: Path) -> None:
    venv.create(folder / "venv", with_pip=True, symlinks=os.name != "nt")
    programs = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")

    def run(program: str, *arguments: str | Path) -> None:
        subprocess.run([programs / program, *arguments], cwd=folder, check=True)

    package: str | Path = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run("pip", "wheel", "--quiet", "--no-deps", ROOT)
        (package,) = folder.glob("segkit-*.whl")
    run("pip", "install", "--quiet", package)
    run("pip", "uninstall", "--quiet", "--yes", "opencv-python")
    run("pip", "install", "--quiet", "opencv-python-headless")
    shutil.copy(ROOT / "images" / "cat.jpg", folder)
    for command, output in COMMANDS.items():
        run("segkit", *command.split(), "--quiet")
        if not (folder / output).read_bytes().startswith(b"\x89PNG"):
            raise SystemExit(f"segkit {command} wrote no image")
        print(f"From the {source} install: segkit {command}")
    view = [programs / "segkit", "view", "cat.jpg", "--no-open"]
    with subprocess.Popen(view, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            for name in ("", "main.js", "style.css", "pictures/0/thumbnail"):
                build_opener(ProxyHandler({})).open(address + name).close()
        finally:
            server.terminate()
    print(f"From the {source} install: segkit view")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source", nargs="?", choices=["wheel", "git"], default="wheel")
    with tempfile.TemporaryDirectory() as scratch:
        check(parser.parse_args().source, Path(scratch))
