"""Train the network behind Cutout, and replace the shipped one.

Usage, from scripts/: python -m training.cutout BSDS/train WORK_FOLDER

The defaults take about a quarter of an hour on one core.
"""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from segkit.methods.cutout.guess import NETWORK_FILE
from segkit.methods.cutout.planes import SIDE
from training.cutout.lessons import Lessons, encode_shard
from training.cutout.network import N_HINTS, Encoder, Head, Network
from training.cutout.scenes import Scenes
from training.cutout.studio import Studio
from training.cutout.subjects import read_subjects
from training.export import export_onnx, halve_filters
from training.muon import Muon

BATCH = 12
SAVE_EVERY = 250


def losses(stages: list[Tensor], hints: Tensor, truth: Tensor) -> Tensor:
    """Return each stage's cross-entropy, which counts more near clicks, plus its lack of IoU."""
    errors, weights = [], 1 + 12 * hints[:, 5:7].sum(dim=1, keepdim=True)
    for logits in stages:
        step = truth.shape[2] // logits.shape[2]
        shares, weight = (functional.avg_pool2d(plane, step) for plane in (truth, weights))
        chances = logits.sigmoid()
        shared, both = (chances * shares).sum((1, 2, 3)), (chances + shares).sum((1, 2, 3))
        entropy = functional.binary_cross_entropy_with_logits(logits, shares, weight)
        errors.append(entropy + 0.5 * (1 - shared / (both - shared)).mean())
    return torch.stack(errors)


def train(head: Head, shards: list[Path], checkpoint: Path, n_steps: int, rate: float) -> None:
    """Train the head, from the checkpoint if there is one."""
    named = list(head.named_parameters())
    hidden = {name: p for name, p in named if p.ndim == 4 and not name.startswith("answers")}
    rest = [p for name, p in named if name not in hidden]
    optimizers = [Muon(hidden.values(), 0.03, 0.03), torch.optim.AdamW(rest, 0.006, weight_decay=0)]
    peaks, parts, done = [o.defaults["lr"] for o in optimizers], [head, *optimizers], 0
    if checkpoint.exists():
        done, states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)

    lessons, history = Lessons(shards, BATCH, np.random.default_rng(done)), []
    for step in range(done + 1, n_steps + 1):
        features, colors, hints, truth = lessons.batch()
        stages = head(features, colors, hints)
        errors = losses(stages, hints, truth)
        head.zero_grad()
        (errors @ torch.tensor([0.1, 0.1, 0.2, 0.3, 1])).backward()
        for optimizer, peak in zip(optimizers, peaks, strict=True):
            optimizer.param_groups[0]["lr"] = rate * peak * min(step / 40, 1.01 - step / n_steps)
            optimizer.step()
        lessons.correct(stages[-1].detach().numpy()[:, 0] > 0, truth.numpy()[:, 0])
        history.append(errors.detach().numpy())
        if step % SAVE_EVERY == 0 or step == n_steps:
            torch.save((step, [part.state_dict() for part in parts]), checkpoint)
            print(step, np.mean(history, 0).round(4), f"{time.process_time():.0f} s", flush=True)
            history.clear()


def main() -> None:
    """Train on one core, going on from whatever the work folder holds."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("bsds", type=Path, help="photographs, each with its ID.mat")
    parser.add_argument("work", type=Path, help="where the features and the checkpoint go")
    parser.add_argument("--shards", type=int, default=16, help="of 500 scenes and 220 MB each")
    parser.add_argument("--steps", type=int, default=2250)
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    torch.manual_seed(0)

    options.work.mkdir(parents=True, exist_ok=True)
    encoder, head = (part().to(memory_format=torch.channels_last) for part in (Encoder, Head))
    n_general = options.shards
    shards = [options.work / f"scenes-{seed}.pt" for seed in range(n_general + n_general // 4)]
    subjects = read_subjects(options.bsds)
    for seed, path in enumerate(shards):
        if not path.exists():
            kind = Scenes if seed < n_general else Studio
            encode_shard(kind(subjects, np.random.default_rng(seed)), encoder, path)
    train(head, shards[:n_general], options.work / "checkpoint.pt", options.steps, 1)
    with_products = shards + shards[n_general:]
    train(head, with_products, options.work / "products.pt", options.steps * 2 // 9, 0.35)
    export_onnx(Network(encoder, head).eval(), 3 + N_HINTS, NETWORK_FILE, SIDE)
    halve_filters(NETWORK_FILE)


if __name__ == "__main__":
    main()
