"""Score cut-outs beside cv2.grabCut, as mean IoU, with a simulated user's box and clicks.

Usage: python scripts/score_cutout.py FOLDER [PATTERN]

FOLDER has photographs, each with a NAME-truth.png in which 255 is the subject and 128 is not
scored. PATTERN, such as "*_20??_*", chooses among the names.
"""

import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from bench.cutout import Box, box_around, grabcut, iou

import segkit
from segkit.support.arrays import Array, Mask

N_CLICKS = 5


def corrected(bgr: Array, box: Box | None, truth: Array) -> Iterator[Mask]:
    """Yield the cut-out before any click, then after each, which goes deepest into an error."""
    cutter, keep, drop = segkit.Cutter(bgr, box), [], []
    mask = nothing = np.zeros(truth.shape, bool)
    with suppress(segkit.SegkitError):  # Without a hint, there may be no subject.
        mask = cutter.cut().mask()
    yield mask
    mask = mask if box else nothing
    for _ in range(N_CLICKS):
        errors = np.pad([mask & (truth == 0), ~mask & (truth == 255)], ((0, 0), (1, 1), (1, 1)))
        depths = np.array([cv2.distanceTransform(e.view(np.uint8), cv2.DIST_L2, 5) for e in errors])
        if depths.any():
            is_missing, y, x = np.unravel_index(depths.argmax(), depths.shape)
            (keep if is_missing else drop).append((x - 1, y - 1))
            mask = cutter.cut(keep, drop).mask()
        yield mask


def main(folder: Path, pattern: str = "*") -> None:
    cv2.setNumThreads(1)
    scores, seconds = [], []
    for path in sorted(folder.glob(f"{pattern}-truth.png")):
        bgr = cv2.imread(str(next(folder.glob(path.name.replace("-truth.png", ".*")))))
        truth = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        box = box_around(truth == 255)
        masks = [*corrected(bgr, box, truth), *corrected(bgr, None, truth)]
        times = [time.process_time()]
        with segkit.threads(1):
            segkit.segment(bgr, segkit.Cutout(box))
        times.append(time.process_time())
        masks.append(grabcut(bgr, box))
        seconds.append(np.diff([*times, time.process_time()]))
        scores.append([iou(mask & (truth != 128), truth == 255) for mask in masks])
    *ours, peer = (f"{score:.3f}" for score in np.mean(scores, axis=0))
    print(f"| Clicks, on {len(scores)} subjects | {' | '.join(map(str, range(N_CLICKS + 1)))} |")
    print("|---|" + "--:|" * (N_CLICKS + 1))
    print(f"| With a box | {' | '.join(ours[: N_CLICKS + 1])} |")
    print(f"| Without | {' | '.join(ours[N_CLICKS + 1 :])} |")
    print(f"| `cv2.grabCut`, with a box | {peer} |" + " |" * N_CLICKS)
    for name, average in (("Mean", np.mean), ("Median", np.median)):
        mine, theirs = 1000 * average(seconds, axis=0)
        print(f"{name} processor time from a box: {mine:.0f} ms; cv2.grabCut {theirs:.0f} ms")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
