import shlex
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from browsing import serving
from click.testing import CliRunner

from segkit.cli import cli

IMAGES = Path(__file__).parents[2] / "images"


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """Pictures whose names put them in a known order."""
    root = tmp_path_factory.mktemp("view")
    inputs = root / "in"
    inputs.mkdir()
    shutil.copy(IMAGES / "coffee.jpg", inputs / "0 coffee.jpg")
    shutil.copy(IMAGES / "coins.png", inputs / "1 coins.png")
    rng = np.random.default_rng(0)
    thirds = np.array([(40, 40, 200), (60, 180, 60), (200, 80, 40)]).repeat(100, axis=0)
    for name in ("2 flag.png", "3 it's &amp; flag.png"):
        cv2.imwrite(str(inputs / name), (thirds + rng.normal(0, 3, (200, 300, 3))).astype(np.uint8))
    bands = rng.integers(0, 20, (5, 60, 100)).astype(np.uint16)
    for band in range(5):
        bands[band, :, 20 * band : 20 * band + 20] = 1000 * (band + 1)
    tifffile.imwrite(
        inputs / "4 bands.tif", bands, photometric="minisblack", planarconfig="separate"
    )
    (inputs / "5 broken.png").write_bytes((inputs / "2 flag.png").read_bytes()[:60])
    large = cv2.resize(cv2.imread(str(inputs / "2 flag.png")), (2401, 1601), interpolation=0)
    large[800, 1200] = 255
    cv2.imwrite(str(inputs / "6 large.bmp"), large)
    discs = np.full((200, 300, 3), 230, np.uint8)
    for x, color in ((90, (40, 40, 200)), (210, (200, 80, 40))):
        cv2.circle(discs, (x, 100), 55, color, -1)
    cv2.imwrite(str(inputs / "7 discs.png"), discs)
    return root


@pytest.fixture(scope="session")
def address(folder):
    with serving("in", cwd=folder) as address:
        yield address


@pytest.fixture
def shell(folder, tmp_path, monkeypatch):
    """Return a function that runs the page's commands beside a copy of the inputs."""
    shutil.copytree(folder / "in", tmp_path / "in")
    monkeypatch.chdir(tmp_path)

    def run(lines):
        for words in filter(None, (shlex.split(line, comments=True) for line in lines.split("\n"))):
            outcome = CliRunner().invoke(cli, words[1:], catch_exceptions=False)
            assert (words[0], outcome.exit_code) == ("segkit", 0), outcome.output

    return run
