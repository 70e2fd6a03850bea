"""Fit the network on random crops."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from training.muon import Muon
from training.objects.lessons import SHARES, Lesson, Sources, posterized
from training.objects.network import Network
from training.objects.textures import between

CROP, BATCH, N_PAIRS = 224, 8, 1536
RATES = (5e-4, 3e-3, 0.02)  # Of the encoder, the heads and biases, and the decoder's filters.
TOLD_SHARE = 0.4  # Of crowds. The network must recognise the others by itself.
POOL, FRESH_SHARE = 150, 0.3  # Generating costs time, so each scene serves a few crops.


def fit_network(sources: Sources, n_steps: int, checkpoint: Path) -> Network:
    """Return the running mean of the weights. A run resumes from its checkpoint."""
    torch.manual_seed(0)
    network = Network().to(memory_format=torch.channels_last)
    mean = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.995), use_buffers=True)
    encoder = list(network.encoder.parameters())
    decoder = {name: one for name, one in network.named_parameters() if "encoder" not in name}
    filters = [decoder.pop(name) for name in list(decoder) if name.endswith(".0.weight")]
    groups = [{"params": encoder}, {"params": list(decoder.values())}]
    adam = torch.optim.Adam(groups, betas=(0.9, 0.98), fused=True)
    muon = Muon(filters, RATES[-1], weight_decay=0.02)
    parts, first = {"network": network, "mean": mean, "adam": adam, "muon": muon}, 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        first = saved["step"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])
    batches, recent = _batches(sources, np.random.default_rng(first)), []
    for step in range(first + 1, n_steps + 1):
        share = min(step / 100, 1, 0.02 + 1.5 * (1 - step / n_steps))
        for group, rate in zip(adam.param_groups + muon.param_groups, RATES, strict=True):
            group["lr"] = share * rate
        losses = _losses(network, next(batches))
        network.zero_grad()
        losses.sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2, foreach=True)
        adam.step()
        muon.step()
        if step % 2 == 0:
            mean.update_parameters(network)
        recent.append(losses.tolist())
        if step % 100 == 0 or step == n_steps:
            print(
                step, f"{time.process_time():.0f} s", np.mean(recent, axis=0).round(3), flush=True
            )
            recent.clear()
            saved = {name: part.state_dict() for name, part in parts.items()}
            torch.save({**saved, "step": step}, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
    return mean.module.eval()


def _batches(sources: Sources, rng: Generator) -> Iterator[list[Lesson]]:
    pools: dict[str, list[Lesson]] = {kind: [] for kind in SHARES}
    real: dict[int, Lesson] = {}

    def crop(kind: str) -> Lesson:
        pool = pools[kind]
        if kind in ("photograph", "patches", "nuclei"):
            scene = sources.scene(kind, rng, CROP)
            lesson = real[id(scene.truths)] = real.get(id(scene.truths)) or Lesson.of(scene)
        else:
            if len(pool) < 10 or rng.random() < FRESH_SHARE:
                pool[:] = [*pool[-POOL:], Lesson.of(sources.scene(kind, rng, CROP + 32))]
            lesson = pool[rng.integers(len(pool))]
        if kind == "photograph":
            lesson = lesson.crop(rng, CROP, between(rng, 0.65, 1.4), rng.random() < 0.85)
            if rng.random() < 0.06:
                lesson.scene.bgr[:] = posterized(lesson.scene.bgr, rng)
            return lesson
        if kind == "nuclei":
            zoom = between(rng, 0.5, 2.6)
        else:
            zoom = 1 if rng.random() < 0.7 else between(rng, 0.9, 2.5)
        is_told = kind == "patches" or (lesson.scene.is_crowd and rng.random() < TOLD_SHARE)
        return lesson.crop(rng, CROP, zoom, False)._replace(is_told=is_told)

    while True:
        # Evenly spaced draws give every batch much the same mix, which normalisation needs.
        draws = (np.arange(BATCH) + rng.random(BATCH)) / BATCH
        kinds = np.searchsorted(np.cumsum(list(SHARES.values()))[:-1], draws)
        yield [crop(list(SHARES)[kind]) for kind in kinds]


def _losses(network: Network, lessons: list[Lesson]) -> Tensor:
    rgb = np.array([lesson.scene.bgr[..., ::-1] for lesson in lessons])
    planes = functional.pad((torch.from_numpy(rgb).float() - 115) / 58, (0, 1))
    is_told = torch.tensor([float(lesson.is_told) for lesson in lessons])[:, None, None]
    planes[..., 3] = is_told
    borders, cues = network(planes.permute(0, 3, 1, 2))
    targets = torch.from_numpy(np.array([lesson.targets for lesson in lessons])).permute(0, 3, 1, 2)
    is_crowd = torch.tensor([float(lesson.scene.is_crowd) for lesson in lessons])[:, None, None]
    widths = functional.avg_pool2d(targets[:, 2:], 2)[:, 0].clamp(max=8) - 5
    cross_entropy = functional.binary_cross_entropy_with_logits
    # The many borders of a crowd must not drown the few of a photograph.
    emphasis = 1 - 0.5 * is_crowd[:, None]
    # The width is learned only near the borders of a crowd, and as much from few as from many.
    near = functional.max_pool2d(targets[:, 0], 2).square() * is_crowd
    width_errors = functional.smooth_l1_loss(cues[:, 1], widths, reduction="none", beta=0.3)
    return torch.stack(
        [
            5 * cross_entropy(borders, targets[:, :2].clamp(0, 1), emphasis),
            _pair_loss(cues[:, 2:], lessons),
            0.3
            * cross_entropy(cues[:, 0], (0.01 + 0.98 * is_crowd).expand_as(widths), 1 - is_told),
            0.3 * ((width_errors * near).sum((1, 2)) / (near.sum((1, 2)) + 10)).mean(),
        ]
    )


def _pair_loss(coordinates: Tensor, lessons: list[Lesson]) -> Tensor:
    """Make the distance between two places' coordinates say whether people part them."""
    side = coordinates.shape[-1]
    first = torch.randint(side, (2, N_PAIRS))
    offsets = torch.randn(2, N_PAIRS) * torch.empty(N_PAIRS).uniform_(0.7, 3.3).exp()
    second = (side - 1 - (side - 1 - (first + offsets.long()).abs()).abs()).abs() % side
    truths = [lesson.scene.truths for lesson in lessons]
    parted = [np.mean(t[:, *first.numpy()] != t[:, *second.numpy()], axis=0) for t in truths]
    flat = coordinates.flatten(2)
    here, there = (flat.index_select(2, y * side + x) for y, x in (first, second))
    distances = ((here - there).square().sum(1) + 1e-3).sqrt()
    weights = torch.tensor([[0.4 if lesson.scene.is_crowd else 1.3] for lesson in lessons])
    targets = torch.from_numpy(np.array(parted, np.float32))
    return functional.binary_cross_entropy_with_logits(distances - 3.5, targets, weights)
