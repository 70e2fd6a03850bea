"""The network: a frozen ImageNet encoder, and a small head that reads the hints.

The encoder is from A. Howard et al., "Searching for MobileNetV3", ICCV 2019. Its weights are
timm's, under the Apache 2.0 licence. A few hundred subjects cannot teach what things look like, so
the head mostly asks which places look alike, and carries the hints from one to the other.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from training.objects import network as mobilenet

WIDTHS = (24, 40, 112, 160)
N_HINTS = 9
_OUTSIDE, _MARKS = slice(0, 1), slice(5, 7)


class Encoder(nn.Module):
    """From colour planes to features at a quarter of their size, and at three further halvings."""

    def __init__(self) -> None:
        super().__init__()
        whole = mobilenet.Encoder()
        self.stem, self.first = whole.stem, whole.first
        self.levels = nn.ModuleList([*whole.levels[:3], whole.levels[3][0]])
        stem = self.stem[0]
        stem.weight = nn.Parameter(stem.weight[:, :3].clone())
        self.requires_grad_(False)

    def forward(self, colors: Tensor) -> list[Tensor]:
        flow = self.stem(colors)
        flow = flow + self.first(flow)
        return [flow := level(flow) for level in self.levels]


def _normed(n_in: int, n_out: int, kernel: int = 1, dilation: int = 1) -> nn.Sequential:
    padding = dilation * (kernel // 2)
    convolution = nn.Conv2d(n_in, n_out, kernel, 1, padding, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(n_out, momentum=0.03))


def _doubled(flow: Tensor) -> Tensor:
    return functional.interpolate(flow, scale_factor=2.0, mode="bilinear")


def _halved(flow: Tensor) -> Tensor:
    return functional.avg_pool2d(flow, 2)


class Residual(nn.Module):
    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.first, self.second = _normed(width, width, 3, dilation), _normed(width, width, 3)
        nn.init.constant_(self.second[1].weight, 0.3)

    def forward(self, flow: Tensor) -> Tensor:
        return torch.relu(flow + self.second(torch.relu(self.first(flow))))


class Likeness(nn.Module):
    """For several learnt senses of "alike", each place's weights over the coarsest cells."""

    def __init__(self, n_senses: int, n_coordinates: int) -> None:
        super().__init__()
        self.shape = (n_senses, n_coordinates)
        self.log_sharpness = nn.Parameter(torch.linspace(2, 2.8, n_senses)[:, None, None])
        self.log_nearness = nn.Parameter(torch.linspace(-1, 2.5, n_senses)[:, None, None])

    def forward(self, coordinates: Tensor, step: int) -> Tensor:
        count, _, side, _ = map(int, coordinates.shape)
        queries = self._unit(coordinates.reshape(count, *self.shape, -1))
        keys = queries
        if step > 1:
            keys = self._unit(_halved(coordinates).reshape(count, *self.shape, -1))
        # Three further coordinates make the one product subtract squared distances as well.
        (y, x), (v, u) = _places(side), _places(side // step)
        places = torch.stack([y, x, torch.ones_like(x)]).repeat(count, self.shape[0], 1, 1)
        cells = torch.stack([2 * v, 2 * u, -(v**2) - u**2]) * self.log_nearness.exp()
        queries = torch.cat([queries, places], dim=2).transpose(2, 3)
        keys = torch.cat([keys * self.log_sharpness.exp(), torch.stack([cells] * count)], dim=2)
        return (queries @ keys).softmax(dim=3)

    @staticmethod
    def _unit(vectors: Tensor) -> Tensor:
        return vectors / ((vectors * vectors).sum(dim=2, keepdim=True) + 1e-4).sqrt()


def _places(side: int) -> Tensor:
    return torch.from_numpy((np.indices((side, side), "f4").reshape(2, -1) + 0.5) * 2 / side - 1)


def _carried(weights: Tensor, planes: Tensor, n_hops: int = 1) -> Tensor:
    """Return the planes' means over the places that are like each place, and their logarithms."""
    count, n_senses, n_places, n_cells = map(int, weights.shape)
    values = torch.cat([planes.reshape(count, 1, -1, n_cells)] * n_senses, dim=1).transpose(2, 3)
    hops = [values := weights @ values for _ in range(n_hops)]
    side = round(n_places**0.5)
    means = torch.cat(hops, dim=3).transpose(2, 3).reshape(count, -1, side, side)
    return torch.cat([2 * means, 0.3 * (means + 0.002).log() + 1], dim=1)


class Head(nn.Module):
    """From features and hints to the subject's logits at each stage, the last being the answer."""

    def __init__(self) -> None:
        super().__init__()
        fine, middle, coarse, top = WIDTHS
        self.dropout = nn.Dropout2d(0.1)
        self.top, self.coarse = _normed(top, 48 + 96 + 32), _normed(coarse, 48 + 96 + 32)
        self.pooled, self.middle = _normed(middle + 3, 96), _normed(middle + fine + 3, 32 + 32)
        self.fine = _normed(fine + 3, 16)
        self.likeness = nn.ModuleList([Likeness(3, 32), Likeness(1, 32)])
        self.told = nn.ModuleList(
            _normed(n_in + N_HINTS, n_out)
            for n_in, n_out in ((48, 48), (30, 48), (30, 48), (10, 32), (2, 16))
        )
        self.blocks = nn.ModuleList(
            Residual(*shape) for shape in ((48, 2), (48, 4), (48, 2), (32, 2), (16, 1))
        )
        self.up = nn.ModuleList([_normed(48, 32), _normed(32, 16)])
        self.answers = nn.ModuleList(nn.Conv2d(n, 1, 1) for n in (48, 48, 48, 32, 16))

    def forward(self, features: list[Tensor], colors: Tensor, hints: Tensor) -> list[Tensor]:
        fine, middle, coarse, top = features
        fine = torch.cat([fine, 8 * colors], dim=1)
        halved_fine, hints_8 = _halved(fine), _halved(hints)
        hints_16 = _halved(hints_8)
        deep = self.coarse(self.dropout(coarse)) + _doubled(self.top(self.dropout(top)))
        flow, coordinates, deep_coordinates = deep.split([48, 96, 32], dim=1)
        shallow = _halved(torch.cat([middle, halved_fine[:, WIDTHS[0] :]], dim=1))
        weights = self.likeness[0](coordinates + self.pooled(shallow), 1)
        known = torch.cat([hints_16[:, _OUTSIDE], hints_16[:, _MARKS]], dim=1)
        logits: list[Tensor] = []

        def stage(flow: Tensor, cues: Tensor, hints: Tensor) -> Tensor:
            n = len(logits)
            flow = self.blocks[n](flow + self.told[n](torch.cat([cues, hints], dim=1)))
            logits.append(self.answers[n](flow))
            return flow

        def beliefs() -> Tensor:
            chance = logits[-1].sigmoid()
            return torch.cat([known, chance, 1 - chance], dim=1)

        center = (-3 * (hints_16[:, 2:3] + hints_16[:, 3:4])).exp()
        flow = stage(0.5 * flow, _carried(weights, torch.cat([known, center], dim=1), 2), hints_16)
        for _ in range(2):
            flow = stage(flow, _carried(weights, beliefs()), hints_16)
        own, coordinates = self.middle(torch.cat([middle, halved_fine], dim=1)).split(32, dim=1)
        weights = self.likeness[1](coordinates + 0.5 * _doubled(deep_coordinates), 2)
        flow = stage(own + _doubled(self.up[0](flow)), _carried(weights, beliefs()), hints_8)
        before = _doubled(logits[-1])
        cues = torch.cat([0.3 * before, 2 * before.sigmoid()], dim=1)
        stage(self.fine(fine) + _doubled(self.up[1](flow)), cues, hints)
        return [*logits[:-1], before + logits[-1]]


class Network(nn.Module):
    """The network as it is shipped. It takes the colours, then the hints at the same size."""

    def __init__(self, encoder: Encoder, head: Head) -> None:
        super().__init__()
        self.encoder, self.head = encoder, head

    def forward(self, planes: Tensor) -> Tensor:
        colors, hints = functional.avg_pool2d(planes, 4).split([3, N_HINTS], dim=1)
        return self.head(self.encoder(planes[:, :3]), colors, hints)[-1]
