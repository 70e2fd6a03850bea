"""Make the weights behind SpatialMeanShift, and replace the shipped ones.

Usage, from scripts/: python -m training.objects BSDS/train NUCLEI/train

The defaults made the shipped files, in under an hour on one core. Runs are seeded, and resume
from their checkpoint. Nothing but the two folders is fitted on, for the default levels too.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
import torch

from segkit.methods.objects.cues import NETWORK_FILE
from segkit.methods.objects.merge import COSTS_FILE
from training.objects.fit_cost import fit_costs
from training.objects.fit_network import fit_network
from training.objects.lessons import Sources
from training.objects.network import export


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("bsds", type=Path, help="pairs of ID.jpg and ID.mat")
    parser.add_argument("nuclei", type=Path, help="images, each with its NAME-truth.png")
    parser.add_argument("--steps", type=int, default=4400, help="of the network's training")
    parser.add_argument("--checkpoint", type=Path, default=Path("objects.pt"))
    parser.add_argument("--keep-network", action="store_true", help="refit only the merge costs")
    arguments = parser.parse_args()
    torch.set_num_threads(1)  # The rounding of matrix products depends on the number of threads.
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    sources = Sources.read(arguments.bsds, arguments.nuclei)
    if not arguments.keep_network:
        export(fit_network(sources, arguments.steps, arguments.checkpoint), NETWORK_FILE)
    np.save(COSTS_FILE, fit_costs(sources))


if __name__ == "__main__":
    main()
