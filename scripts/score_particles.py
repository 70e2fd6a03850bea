"""Score `Particles` and scikit-image's watershed on labelled images, by F1 at an IoU of 0.5.

Usage: python scripts/score_particles.py FOLDER [--enlarge 3]

The folder has each image beside its label map, NAME-truth.png.
"""

import argparse
from pathlib import Path

import cv2
from bench.counting import count, f1, matches, watershed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--enlarge", type=int, default=1, metavar="N")
    arguments = parser.parse_args()
    totals, zoom = {count: 0, watershed: 0}, arguments.enlarge
    for path in sorted(arguments.folder.glob("*-truth.png")):
        image = cv2.imread(next(path.parent.glob(path.name.replace("-truth.png", ".*"))))
        image = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
        truth = cv2.imread(path, cv2.IMREAD_UNCHANGED).repeat(zoom, 0).repeat(zoom, 1)
        for method in totals:
            totals[method] += matches(method(image), truth)
    for method, counts in totals.items():
        print(f"{method.__name__}: F1 {f1(counts):.3f}, {counts[1]:,} found of {counts[2]:,}")


if __name__ == "__main__":
    main()
