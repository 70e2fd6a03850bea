"""The optimiser for both parts of the model."""

import numpy as np

from segkit.support.arrays import Floats


class Optimizer:
    """Adam with decoupled weight decay, a short warm-up, and a rate that falls to zero.

    Convolutions move along their momentum made orthogonal (Muon), which takes fewer steps.
    """

    def __init__(self, parameters: list[Floats], n_steps: int, rate: float, decay: float) -> None:
        self.parameters, self.n_steps, self.rate, self.decay = parameters, n_steps, rate, decay
        self.moments = [(np.zeros_like(values), np.zeros_like(values)) for values in parameters]
        self.n_done = 0

    def step(self, gradients: list[Floats]) -> None:
        self.n_done += 1
        progress = self.n_done / self.n_steps
        rate = self.rate * min(50 * progress, 1, 1.5 * (1 - progress))
        unbiased = (1 - 0.99**self.n_done) ** 0.5 / (1 - 0.9**self.n_done)
        for values, gradient, (mean, square) in zip(
            self.parameters, gradients, self.moments, strict=True
        ):
            # The offsets keep a dead unit's moments out of the slow, subnormal numbers.
            mean += 0.1 * (gradient - mean) + 1e-15
            values *= 1 - rate * self.decay * (values.ndim > 1)
            if values.ndim == 4:
                values -= rate * _orthogonal(mean)
            else:
                square += 0.01 * (gradient * gradient - square) + 1e-20
                values -= rate * unbiased * mean / np.sqrt(square)


def _orthogonal(step: Floats) -> Floats:
    """Return the step with equal singular values, and about as long as one of Adam's."""
    matrix = step.reshape(-1, step.shape[-1])
    squares, axes = np.linalg.eigh(matrix.T @ matrix)
    gains = 0.25 * len(matrix) ** 0.5 / np.sqrt(np.abs(squares) + 1e-5 * squares[-1] + 1e-20)
    return (matrix @ (axes * gains @ axes.T)).reshape(step.shape)
