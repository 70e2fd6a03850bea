"""Every command, from file to file."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import cv2
import tifffile

from bench.harness import Data, segkit_command, timed_command
from bench.scaling import Inputs, Measurement, Series, across_sizes

COMMANDS = (
    "segment photo.jpg -o out.png",
    "segment drawing.png -o out.png",
    "segment bands.tif --labels out.tif",
    "segment photo.jpg --overlay out.png --table out.csv --geojson out.geojson --coco out.json",
    "kmeans photo.jpg -k 2 -o out.png",
    "kmeans photo.jpg -k 8 -o out.png",
    "kmeans photo.jpg -k 256 -o out.png",
    "kmeans photo.jpg -k auto -o out.png",
    "kmeans noise.png -k 8 -o out.png",
    "kmeans gray16.png -k 8 -o out.png",
    "kmeans bands.tif -k 8 --labels out.tif",
    "kmeans photo.jpg -k 8 --plot out.png",
    "meanshift photo.jpg -o out.png",
    "meanshift photo.jpg --bandwidth 0.5 -o out.png",
    "meanshift photo.jpg --bandwidth 500 -o out.png",
    "meanshift drawing.png -o out.png",
    "fit photo.jpg -k 5 -o model.json",
    "name model.json dark=1,2",
    "apply model.json photo.jpg --table out.csv --labels out.png",
    "elbow photo.jpg",
    "crosscheck photo.jpg -k 4",
)
_COPY = "import sys, cv2; cv2.imwrite('copy.png', cv2.imread(sys.argv[1], cv2.IMREAD_UNCHANGED))"
_COPY_TIFF = "import sys, tifffile as t; t.imwrite('copy.tif', t.imread(sys.argv[1]))"


def measure(inputs: Inputs) -> list[Measurement]:
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("photo.jpg", "noise.png", "drawing.png", "gray16.png"):
            cv2.imwrite(f"{scratch}/{name}", getattr(inputs, Path(name).stem))
        tifffile.imwrite(
            f"{scratch}/bands.tif", inputs.bands, photometric="minisblack", planarconfig="contig"
        )
        is_small = inputs.megapixels < 1
        clock = partial(
            timed_command,
            repeats=3 if is_small else 1,
            warm_up=is_small,
            cwd=scratch,
            stderr=subprocess.DEVNULL,
        )
        copies = {
            path.name: clock(
                [sys.executable, "-c", _COPY_TIFF if path.suffix == ".tif" else _COPY, path]
            )
            for path in list(Path(scratch).iterdir())
        }
        measurements = []
        for line in COMMANDS:
            command, *words = line.split()
            if command == "crosscheck" and inputs.megapixels > 13:  # It waits for cv2.kmeans.
                continue
            force = [] if command == "crosscheck" else ["--force"]
            ours = clock(segkit_command(command, *words, *force))
            copy = next((copies[word] for word in words if word in copies), None)
            measurements.append((f"`{line}`", "copying with OpenCV or tifffile", False, ours, copy))
        return measurements


def run(data: Data) -> list[Series]:
    return across_sizes(data, measure)
