"""The network: an ImageNet MobileNetV3 on the way down, and a light decoder on the way up.

The encoder is from A. Howard et al., "Searching for MobileNetV3", ICCV 2019. Its first weights
are timm's, under the Apache 2.0 licence.
"""

import copy
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from training.export import export_onnx, halve_filters

PRETRAINED = "timm/mobilenetv3_large_100.ra_in1k"
N_COORDINATES = 12
# The blocks that lead to each level, from a quarter of the image's size down.
LEVELS = (
    ("1.0", "1.1"),
    ("2.0", "2.1", "2.2"),
    ("3.0", "3.1", "3.2", "3.3", "4.0", "4.1"),
    ("5.0", "5.1"),
)
ENCODER_WIDTHS, DECODER_WIDTHS = (24, 40, 112, 160), (24, 40, 64, 64)

State = dict[str, Tensor]


class Folded(nn.Module):
    """A pretrained convolution with its batch normalisation folded in, which halves the time.

    Each filter is learned in units of its first size, so that one rate suits them all.
    """

    def __init__(self, state: State, name: str, norm: str = "", stride: int = 1) -> None:
        super().__init__()
        weight = state[f"{name}.weight"]
        if norm:
            gain = state[f"{norm}.weight"] / (state[f"{norm}.running_var"] + 1e-5).sqrt()
            weight = weight * gain[:, None, None, None]
            bias = state[f"{norm}.bias"] - gain * state[f"{norm}.running_mean"]
        else:
            bias = state[f"{name}.bias"]
        size = weight.square().mean((1, 2, 3), keepdim=True).sqrt()
        self.unit = nn.Buffer(10 * size * (size > 1e-6))
        self.weight, self.bias = nn.Parameter(weight / (10 * size + 1e-12)), nn.Parameter(bias)
        self.stride, self.groups = stride, len(weight) if weight.shape[1] == 1 else 1

    def forward(self, flow: Tensor) -> Tensor:
        weight, padding = self.weight * self.unit, self.weight.shape[-1] // 2
        return functional.conv2d(flow, weight, self.bias, self.stride, padding, 1, self.groups)


class Block(nn.Module):
    """An inverted residual: widen, filter each channel, weigh the channels, and narrow."""

    def __init__(self, state: State, index: str) -> None:
        super().__init__()
        name, stride = f"blocks.{index}", 2 if index in ("1.0", "2.0", "3.0", "5.0") else 1
        bend = nn.ReLU(inplace=True) if index < "3" else nn.Hardswish()
        self.spread = nn.Sequential(
            Folded(state, f"{name}.conv_pw", f"{name}.bn1"),
            bend,
            Folded(state, f"{name}.conv_dw", f"{name}.bn2", stride),
            bend,
        )
        self.gate = None
        if f"{name}.se.conv_reduce.weight" in state:
            self.gate = nn.Sequential(
                nn.AdaptiveAvgPool2d(1),
                Folded(state, f"{name}.se.conv_reduce"),
                nn.ReLU(),
                Folded(state, f"{name}.se.conv_expand"),
                nn.Hardsigmoid(),
            )
        self.narrow = Folded(state, f"{name}.conv_pwl", f"{name}.bn3")
        self.is_residual = not index.endswith(".0")

    def forward(self, flow: Tensor) -> Tensor:
        wide = self.spread(flow)
        out = self.narrow(wide * self.gate(wide) if self.gate else wide)
        return flow + out if self.is_residual else out


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        state = load_file(hf_hub_download(PRETRAINED, "model.safetensors"))
        # The pretrained filters know three planes of the four.
        state["conv_stem.weight"] = functional.pad(state["conv_stem.weight"], (0, 0, 0, 0, 0, 1))
        self.stem = nn.Sequential(Folded(state, "conv_stem", "bn1", 2), nn.Hardswish())
        self.first = nn.Sequential(
            Folded(state, "blocks.0.0.conv_dw", "blocks.0.0.bn1"),
            nn.ReLU(inplace=True),
            Folded(state, "blocks.0.0.conv_pw", "blocks.0.0.bn2"),
        )
        self.levels = nn.ModuleList(
            nn.Sequential(*(Block(state, index) for index in level)) for level in LEVELS
        )

    def forward(self, planes: Tensor, hints: list[Tensor]) -> list[Tensor]:
        stem = self.stem(planes)
        flows = [stem + self.first(stem)]
        for level, hint in zip(self.levels, hints, strict=True):
            flows.append(level(flows[-1]) + hint)
        return flows


def _normed(n_in: int, n_out: int, kernel: int) -> nn.Sequential:
    convolution = nn.Conv2d(n_in, n_out, kernel, padding=kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(n_out, momentum=0.02))


def _doubled(flow: Tensor) -> Tensor:
    return functional.interpolate(flow, scale_factor=2.0, mode="bilinear")


class Network(nn.Module):
    """From four planes, with sides that are multiples of 32, to two maps.

    The planes are red, green and blue, as (level - 115) / 58, and one that is 1 if the image is
    known to be a crowd, and otherwise 0.

    At half the size: the logits of a border, and of a border between large regions. At a quarter:
    the logit of a crowd, log2 of the width of its regions over 32 pixels, and coordinates that lie
    close together within one region.
    """

    def __init__(self) -> None:
        super().__init__()
        self.encoder = Encoder()
        self.hints = nn.ModuleList(nn.Conv2d(4, width, 1, bias=False) for width in ENCODER_WIDTHS)
        for hint in self.hints:
            nn.init.zeros_(hint.weight)
        pairs = zip(ENCODER_WIDTHS, DECODER_WIDTHS, strict=True)
        self.across = nn.ModuleList(_normed(n_in, n_out, 1) for n_in, n_out in pairs)
        self.mix = nn.ModuleList(_normed(width, width, 3) for width in DECODER_WIDTHS)
        pairs = zip(DECODER_WIDTHS, (8, *DECODER_WIDTHS), strict=False)
        self.up = nn.ModuleList(_normed(n_in, n_out, 1) for n_in, n_out in pairs)
        self.fine = _normed(16, 8, 1)
        self.borders = nn.Conv2d(8, 2, 3, padding=1)
        self.cues = nn.Conv2d(DECODER_WIDTHS[0], 2 + N_COORDINATES, 1)
        self.deep_cues = nn.Conv2d(DECODER_WIDTHS[1], 2 + N_COORDINATES, 1)
        nn.init.constant_(self.borders.bias, -2)

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        means = functional.adaptive_avg_pool2d(planes, 1)
        gains = torch.tensor([0.0, 0, 0, 8])[:, None, None]  # So that the hint is learned in time.
        hints = [functional.conv2d(means, hint.weight * gains) for hint in self.hints]
        finest, *flows = self.encoder(planes, hints)
        mixed: list[Tensor] = []
        for level in reversed(range(len(flows))):
            flow = self.across[level](flows[level])
            if mixed:
                flow = flow + _doubled(self.up[level + 1](mixed[-1]))
            mixed.append(flow + torch.relu(self.mix[level](torch.relu(flow))))
        fine = torch.relu(self.fine(finest) + _doubled(self.up[0](mixed[-1])))
        return self.borders(fine), self.cues(mixed[-1]) + _doubled(self.deep_cues(mixed[-2]))


class Packed(nn.Module):
    """The network as it is shipped, with one answer at a quarter of the image's size.

    Its planes are each border logit at the four places within a cell, then the other cues.
    """

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = copy.deepcopy(network).eval()
        # Four shifted copies of each filter, at a stride of 2, give the same logits unshuffled.
        fine, packed = network.borders, nn.Conv2d(8, 8, 4, stride=2, padding=1)
        shifts = [(x, 1 - x, y, 1 - y) for y in range(2) for x in range(2)]
        shifted = torch.stack([functional.pad(fine.weight, shift) for shift in shifts], dim=1)
        packed.weight.data, packed.bias.data = shifted.flatten(0, 1), fine.bias.repeat_interleave(4)
        self.network.borders = packed

    def forward(self, planes: Tensor) -> Tensor:
        return torch.cat(self.network(planes), dim=1)


def export(network: Network, path: Path) -> None:
    """Write the network for `cv2.dnn`, its filters as float16 to halve the file."""
    export_onnx(Packed(network).eval(), 4, path)
    halve_filters(path)
