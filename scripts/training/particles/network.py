"""The U-Net, and what it is trained to minimise."""

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTHS = 16, 32, 48, 80


def layer(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    """A convolution and its normalisation, which the export folds into one."""
    convolution = nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


class Residual(nn.Module):
    """Two convolutions beside a shortcut."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(layer(width, width), nn.ReLU(True), layer(width, width))

    def forward(self, x: Tensor) -> Tensor:
        """Refine the features."""
        return torch.relu_(self.body(x) + x)


class Network(nn.Module):
    """Five planes in; out, at half the size: an object's logit, x and y to its centre, log size."""

    def __init__(self) -> None:
        super().__init__()
        a, b, c, d = WIDTHS
        relu = nn.ReLU(True)
        self.down = nn.ModuleList(
            [
                nn.Sequential(layer(5, a, 4, 2), relu),
                nn.Sequential(layer(a, b, 3, 2), relu, Residual(b)),
                nn.Sequential(layer(b, c, 3, 2), relu, Residual(c)),
                nn.Sequential(layer(c, d, 3, 2), relu, Residual(d)),
            ]
        )
        self.narrow = nn.ModuleList([layer(d, c, 1), layer(c, b, 1), layer(b, a, 1)])
        self.up = nn.ModuleList([Residual(c), Residual(b), nn.Sequential(relu, layer(a, a), relu)])
        self.head = nn.Conv2d(a, 4, 1)

    def forward(self, x: Tensor) -> Tensor:
        """Answer for a batch whose sides are multiples of 16."""
        skips = []
        for level in self.down:
            x = level(x)
            skips.append(x)
        for narrow, level, skip in zip(self.narrow, self.up, skips[-2::-1], strict=True):
            x = level(functional.interpolate(narrow(x), scale_factor=2.0) + skip)
        return self.head(x)


def losses(answer: Tensor, target: Tensor) -> Tensor:
    """Return the errors in outline, direction and size."""
    answer = answer.contiguous()
    logit = functional.interpolate(answer[:, :1], scale_factor=2.0, mode="bilinear")
    outline = functional.binary_cross_entropy_with_logits(logit, target[:, :1], target[:, 4:])
    half = functional.avg_pool2d(target, 2)
    inside = half[:, :1]
    errors = answer[:, 1:] - half[:, 1:4] / inside.clamp(min=0.25)
    weight = inside * half[:, 4:]
    direction = (weight * errors[:, :2] ** 2).mean()
    size = (inside * errors[:, 2:].abs()).mean()
    return torch.stack([outline, 6 * direction, 0.4 * size])
