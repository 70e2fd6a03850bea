"""The Muon optimiser for convolutions, which PyTorch's own takes only as 2-D matrices.

Jordan et al., "Muon: an optimizer for hidden layers in neural networks", 2024.
"""

from collections.abc import Iterable

import torch


class Muon(torch.optim.Optimizer):
    """Momentum whose step is made nearly orthogonal, so that rare directions are learnt too."""

    def __init__(self, weights: Iterable[torch.Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(weights, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:
        """Move every weight once."""
        for group in self.param_groups:
            for weight in group["params"]:
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                momentum.lerp_(weight.grad, 0.08)
                step = weight.grad.lerp(momentum, 0.92).reshape(len(weight), -1)
                step = step / (step.norm() + 1e-9)
                for _ in range(5):  # Newton-Schulz
                    gram = step @ step.T
                    step = torch.addmm(
                        step,
                        torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315),
                        step,
                        beta=3.4445,
                    )
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(step.view(weight.shape), alpha=group["lr"])
