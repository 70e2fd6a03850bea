"""Refit the weights behind SpatialMeanShift on a folder of BSDS500 images.

Usage: python scripts/fit_objects.py BSDS_FOLDER/train

The defaults made the shipped file, in about ten minutes on one core. Runs are seeded, so
one machine gives one result. Nothing but the given folder is read, for the level of the cut too.
"""

import argparse
from pathlib import Path

import numpy as np
from objects.bsds import Example, read_folder
from objects.fit_cost import Case, fit_models, leveled, sweep, varied
from objects.fit_network import first_layers, fit_network
from rich.progress import track
from threadpoolctl import threadpool_limits

from segkit.methods.objects.network import Layer, Network
from segkit.methods.objects.weights import SHIPPED, Weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="pairs of ID.jpg and ID.mat")
    parser.add_argument("-o", "--output", type=Path, default=SHIPPED)
    parser.add_argument("--steps", type=int, default=24_000, help="of the network's training")
    parser.add_argument("--keep-network", action="store_true", help="refit only the merge cost")
    arguments = parser.parse_args()
    examples = read_folder(arguments.folder)
    if arguments.keep_network:
        layers = Weights.load(SHIPPED).layers
    else:
        layers = new_layers(examples, arguments.steps)
    rng = np.random.default_rng(0)
    pictures = track([*examples, *varied(examples, rng)], "Measuring")
    cases = [Case.of(picture, Network(layers)) for picture in pictures]
    originals = cases[: len(examples)]
    models = leveled(fit_models(cases, rng), originals)
    Weights(layers, models).save(arguments.output)
    print(f"Wrote {arguments.output}. On the fitted images: {sweep(originals, models, [0])[0]}")


def new_layers(examples: list[Example], n_steps: int) -> list[Layer]:
    rng = np.random.default_rng(0)
    layers = first_layers(rng)
    for _ in track(fit_network(layers, examples, n_steps, rng), "Network", total=n_steps):
        pass
    # The merge cost must see the network as its file will hold it.
    return [Layer(*(part.astype(np.float16).astype(np.float32) for part in one)) for one in layers]


if __name__ == "__main__":
    with threadpool_limits(1):  # The rounding of matrix products depends on the number of threads.
        main()
