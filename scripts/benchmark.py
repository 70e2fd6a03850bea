"""Time segkit beside its peers, and print Markdown tables of time, quality and peak memory.

Usage: python scripts/benchmark.py PHOTOS_FOLDER BSDS_FOLDER [SUITE...]

Exits with 1 if a target is missed. Leave the machine otherwise idle. The suites "functions" and
"commands" run at the megapixels in SEGKIT_BENCH_MP, by default "0.15 2 13 130".
"""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from bench.harness import Data

SUITES = (
    "kmeans",
    "meanshift",
    "articles",
    "regions",
    "crowds",
    "superpixels",
    "counting",
    "measuring",
    "files",
    "models",
    "teaching",
    "cutout",
    "view",
    "functions",
    "commands",
)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photos", type=Path, help="JPEG photographs of about 4 to 16 MP")
    parser.add_argument("bsds", type=Path, help="BSDS500, with train/ and val/")
    parser.add_argument("suites", nargs="*", metavar="suite", help=", ".join(SUITES))
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(unknown)}")
    data = Data(arguments.photos.resolve(), arguments.bsds.resolve())
    n_missed = 0
    for name in arguments.suites or SUITES:
        suite = import_module(f"bench.{name}")
        print(f"\n### {suite.__doc__.splitlines()[0].rstrip('.')}\n")
        for index, row in enumerate(suite.run(data)):
            print(row if index else f"{row.HEADER}\n{row}", flush=True)
            n_missed += not row.is_met
    return int(n_missed > 0)


if __name__ == "__main__":
    sys.exit(main())
