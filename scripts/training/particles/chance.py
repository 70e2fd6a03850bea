"""Random numbers and random textures for the generated scenes."""

import cv2
import numpy as np
from numpy.random import Generator

SURFACES = {
    "rough": 0.36,
    "mottled": 0.2,
    "grained": 0.12,
    "woven": 0.08,
    "veined": 0.1,
    "speckled": 0.14,
}


def pick(rng: Generator, chances: dict[str, float]) -> str:
    """Draw one of the names."""
    return str(rng.choice(list(chances), p=list(chances.values())))


def log_uniform(rng: Generator, low: float, high: float) -> float:
    """Draw a number whose logarithm is uniform."""
    return float(low * (high / low) ** rng.random())


def sometimes(rng: Generator, chance: float, low: float, high: float) -> float:
    """Draw an effect's strength: uniform with that chance, and otherwise 0."""
    return float(rng.uniform(low, high)) if rng.random() < chance else 0.0


def random_color(rng: Generator) -> np.ndarray:
    """Draw a BGR colour from 0 to 1, more often dull than vivid."""
    tint = rng.normal(0, rng.choice([0.04, 0.12, 0.3]), 3)
    return np.clip(rng.uniform(0, 1) + tint, 0.02, 1).astype(np.float32)


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    """Smooth with a Gaussian."""
    return cv2.GaussianBlur(image, (0, 0), sigma)


def clouds(rng: Generator, side: int, grain: float, stretch: float = 1) -> np.ndarray:
    """Return smooth noise of about unit deviation, whose bumps are `grain` pixels wide."""
    shape = int(side / grain) + 2, int(side / grain / stretch) + 2
    coarse = rng.standard_normal(shape, np.float32)
    return cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC)


def texture(rng: Generator, side: int, coarsest: float) -> np.ndarray:
    """Return a surface of about unit deviation: rough, mottled, grained, woven and so on."""
    kind = pick(rng, SURFACES)
    grain = log_uniform(rng, 2, max(coarsest, 3))
    if kind == "grained":
        surface = clouds(rng, side, grain, 12) + 0.5 * clouds(rng, side, 2, 5)
    elif kind == "mottled":
        surface = blur(rng.standard_normal((side, side), np.float32), min(grain / 2, 9))
        surface /= surface.std()
    elif kind == "woven":
        wave = np.sin(np.arange(side, dtype=np.float32) * 6.28 / np.clip(grain, 5, 14))
        surface = wave + rng.random() * wave[:, None] + 0.5 * clouds(rng, side, 3)
    elif kind == "veined":
        surface = 2.5 * np.exp(-4 * np.abs(clouds(rng, side, 3 * grain))) + 0.4 * clouds(
            rng, side, 3
        )
    elif kind == "speckled":
        surface = 4 * np.maximum(clouds(rng, side, min(grain, 5)) - rng.uniform(0.5, 1.8), 0)
    else:
        slope = rng.uniform(0.5, 1.3)
        surface = 0.7 * sum(
            slope**i * clouds(rng, side, max(grain / 2.2**i, 1.5)) for i in range(3)
        )
    if kind in ("grained", "woven"):
        turn = cv2.getRotationMatrix2D((side / 2, side / 2), sometimes(rng, 0.6, 0, 180), 1)
        surface = cv2.warpAffine(surface, turn, (side, side), borderMode=cv2.BORDER_REFLECT)
    return ((surface - surface.mean()) * rng.choice([-1, 1])).astype(np.float32)
