"""Score teaching by strokes beside a random forest, as mean IoU over the classes.

Usage: python scripts/score_teaching.py FOLDER

FOLDER has `textures`, `membranes` and `crops`, each with images NAME.png and NAME-truth.png.
Each texture mosaic is taught and scored alone. Of the other sets, the first half is taught and
the second scored.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from bench.teaching import forest, strokes_in

import segkit
from segkit.support.arrays import Array

Examples = list[tuple[Array, Array]]


def lessons(folder: Path) -> Iterator[tuple[Examples, Examples, int]]:
    """Yield the images to teach on, those to score, and the length of a stroke."""
    examples = [
        (cv2.imread(str(path).replace("-truth", "")), cv2.imread(str(path), cv2.IMREAD_UNCHANGED))
        for path in sorted(folder.glob("*-truth.png"))
    ]
    if folder.name == "textures":
        yield from (([example], [example], 100) for example in examples)
        return
    if folder.name == "membranes":  # The truth has an id for each cell.
        examples = [(image, np.minimum(cells, 1) + 1) for image, cells in examples]
    yield examples[: len(examples) // 2], examples[len(examples) // 2 :], 60


def mean_iou(labels: Array, truth: Array) -> float:
    masks = [(labels == label, truth == label) for label in np.unique(truth)]
    return np.mean([(ours & true).sum() / (ours | true).sum() for ours, true in masks])


def main(root: Path) -> None:
    print("| Set | segkit | By colour alone | Random forest |\n|---|--:|--:|--:|")
    rng = np.random.default_rng(0)
    for name in ("textures", "membranes", "crops"):
        scores = []
        for taught, scored, length in lessons(root / name):
            images = [image for image, _ in taught]
            strokes = [strokes_in(truth, length, rng) for _, truth in taught]
            models = [
                segkit.fit(images, m, scribbles=strokes) for m in (None, segkit.BayesClassifier())
            ]
            peer = forest(images, strokes)
            for image, truth in scored:
                results = [*(model.apply(image).labels for model in models), peer(image)]
                scores.append([mean_iou(labels, truth) for labels in results])
        print(f"| {name} | {' | '.join(f'{score:.2f}' for score in np.mean(scores, axis=0))} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
