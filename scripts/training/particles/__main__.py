"""Train the network: python -m scripts.training.particles NUCLEI_FOLDER WORK_FOLDER."""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np
import torch

from ..export import export_onnx
from ..muon import Muon
from .examples import Examples
from .network import Network, losses

BATCH = 16
SAVE_EVERY = 500


def main() -> None:
    """Train on one core, from the work folder's checkpoint if it has one."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nuclei", type=Path, help="images, each with its NAME-truth.png")
    parser.add_argument("work", type=Path, help="where the checkpoint and particles.onnx go")
    parser.add_argument("--steps", type=int, default=23000)
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    torch.manual_seed(0)

    network = Network().to(memory_format=torch.channels_last)
    named = list(network.named_parameters())
    hidden = {name: p for name, p in named if p.ndim == 4 and not name.startswith("head")}
    rest = [p for name, p in named if name not in hidden]
    optimizers = [
        Muon(hidden.values(), 0.012, 0.02),
        torch.optim.AdamW(rest, 0.003, weight_decay=0),
    ]
    peaks, parts = [o.defaults["lr"] for o in optimizers], [network, *optimizers]
    options.work.mkdir(parents=True, exist_ok=True)
    checkpoint, done = options.work / "checkpoint.pt", 0
    if checkpoint.exists():
        done, states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)

    examples, history = Examples(options.nuclei, np.random.default_rng(done)), []
    for step in range(done + 1, options.steps + 1):
        inputs, targets = map(torch.from_numpy, examples.batch(BATCH))
        errors = losses(network(inputs.contiguous(memory_format=torch.channels_last)), targets)
        network.zero_grad()
        errors.sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2)
        for optimizer, peak in zip(optimizers, peaks, strict=True):
            optimizer.param_groups[0]["lr"] = peak * min(step / 100, 1.005 - step / options.steps)
            optimizer.step()
        history.append(errors.detach().numpy())
        if step % SAVE_EVERY == 0 or step == options.steps:
            torch.save((step, [part.state_dict() for part in parts]), checkpoint)
            export_onnx(network, 5, options.work / "particles.onnx")
            print(step, np.mean(history, 0).round(4), f"{time.process_time():.0f} s", flush=True)
            history.clear()


if __name__ == "__main__":
    main()
