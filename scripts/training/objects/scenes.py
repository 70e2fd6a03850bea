"""Generated scenes, of the kinds that photographs of everyday things do not teach."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from skimage.measure import label
from skimage.morphology import h_minima
from skimage.segmentation import watershed

from training.objects.bsds import Array, Example
from training.objects.textures import (
    between,
    blurred,
    clouds,
    plots,
    standard,
    texture,
    turned,
    voronoi,
    warped,
    waves,
)
from training.particles.scenes import scene as particle_scene


class Scene(NamedTuple):
    bgr: Array
    truths: Array
    """(people, H, W) maps of connected regions."""
    is_crowd: bool
    """Whether every region is meant however small, where in a photograph it would be texture."""


def mosaic(rng: Generator, side: int, photographs: list[Example]) -> Scene:
    """A few textures, often of one mean colour."""
    width = side / np.sqrt(rng.uniform(2, 7))
    truth = voronoi(rng, side, width)
    if rng.random() < 0.4:
        truth[_shape(rng, side, rng.uniform(0.3, 0.6) * side)] = 0
    length = between(rng, 15, 120)
    truth = warped(rng, truth, length, rng.uniform(0, 0.18) * length, smooth=False)
    truth *= rng.random() > 0.03
    is_gray, spread = rng.random() < 0.6, rng.choice([0, 0, 6, 30])
    level, contrast = rng.uniform(80, 170) + rng.normal(0, 15, 3), between(rng, 10, 40)
    canvas = np.zeros((side, side, 3), np.float32)
    for inside in (truth == index for index in np.unique(truth)):
        gains = contrast * between(rng, 0.6, 1.5) * rng.normal(1, 0.15, 3)
        values = texture(rng, side, photographs)[inside, None]
        canvas[inside] = level + rng.normal(0, 1, 3) * spread + values * gains
    canvas += rng.uniform(0, 6) * waves(rng, side, 100)[..., None]
    return _finished(rng, canvas, truth, False, is_gray, noise=3)


def fields(rng: Generator, side: int, photographs: list[Example], width: float) -> Scene:
    """Land from above, grains of rock or tiles: patches of a few kinds that fill the plane."""
    is_cut = rng.random() < 0.35
    truth = plots(rng, side, width) if is_cut else voronoi(rng, side, width, rng.uniform(0, 1))
    is_natural = rng.random() < 0.5
    if is_natural and not is_cut:
        for length in (width, width / 3):
            truth = warped(rng, truth, length, rng.uniform(0, 0.25) * length, smooth=False)
    count, contrast = truth.max() + 1, between(rng, 18, 70)
    kinds = rng.normal(0, 1, (rng.choice([4, 10, 1000]), 3)) * between(rng, 0.4, 1.5)
    kinds += rng.normal(0, 0.7, (len(kinds), 1))
    colors = kinds[rng.integers(len(kinds), size=count)]
    colors += rng.normal(0, between(rng, 0.1, 0.4), (count, 3))
    canvas = (rng.uniform(90, 160, 3) + contrast * colors).clip(5, 250).astype(np.float32)[truth]
    if is_natural:
        for detail in (texture(rng, side, photographs), clouds(rng, side, width)):
            amounts = rng.exponential(between(rng, 0.04, 0.25) * contrast, count).astype("f4")
            canvas += (amounts[truth] * detail)[..., None] * rng.normal(1, 0.2, 3).astype("f4")
        if rng.random() < 0.4:  # Hedges or roads.
            lines = _walls(truth, 0.7) * (waves(rng, side, 2 * width) > rng.normal())
            canvas += lines[..., None] * rng.normal(0, contrast)
    return _finished(rng, canvas, truth, True, rng.random() < 0.15, noise=contrast / 8)


def land(rng: Generator, side: int, photographs: list[Example], width: float) -> Scene:
    """Countryside from orbit: farms of large and small plots, wild patches, rivers and haze."""
    districts = warped(rng, voronoi(rng, side, 5 * width), 3 * width, width / 3, smooth=False)
    layouts = [plots(rng, side, width * between(rng, 0.7, 2)) for _ in range(4)]
    wild = voronoi(rng, side, width * between(rng, 1, 2.5), 1)
    for length in (1.5 * width, width / 2):
        wild = warped(rng, wild, length, 0.3 * length, smooth=False)
    choices = np.minimum(rng.integers(rng.integers(4, 12), size=districts.max() + 1), 4)
    truth = label(np.choose(choices[districts], [*layouts, wild]) + 100_000 * districts)
    if rng.random() < 0.5:
        course = clouds(rng, side, 12 * width)
        truth[np.abs(course) < rng.uniform(0.02, 0.1)] = 0
    count, contrast = truth.max() + 1, between(rng, 8, 35)
    # Most patches differ little, and a few stand out.
    colors = rng.laplace(0, 0.8, (count, 1)) + rng.normal(0, between(rng, 0.1, 0.7), (count, 3))
    canvas = colors.astype(np.float32)[truth]
    for detail in (texture(rng, side, photographs), clouds(rng, side, width), waves(rng, side, 2)):
        amounts = rng.exponential(between(rng, 0.05, 0.25), count).astype(np.float32)
        canvas += (amounts[truth] * detail)[..., None]
    if rng.random() < 0.5:
        lines = _walls(truth, 0.7) * (waves(rng, side, 2 * width) > rng.normal(0.5))
        canvas += lines[..., None] * rng.normal(0, 1.2)
    canvas += rng.uniform(0, 0.7) * clouds(rng, side, side / 2)[..., None]
    canvas = (rng.uniform(60, 170) + rng.normal(0, 15, 3) + contrast * canvas).astype(np.float32)
    return _finished(rng, canvas, truth, True, rng.random() < 0.45, contrast / 8, softness=0.9)


def patches(photograph: Example) -> Scene:
    """A photograph taken for a crowd: the basins of its gradient, within one person's regions."""
    lab = blurred(cv2.cvtColor(photograph.bgr, cv2.COLOR_BGR2Lab).astype(np.float32), 2)
    slope = np.sqrt(np.square(np.gradient(lab, axis=(0, 1))).sum(axis=(0, 3)))
    basins = watershed(slope, label(h_minima(slope, 1 + 0.7 * np.median(slope))))
    finest = max(photograph.truths, key=np.max).astype(np.int32)
    regions = label(basins * 1000 + finest, connectivity=1)
    # Where the two nearly agree, they leave slivers.
    cores = regions * (cv2.dilate(_depth(regions), np.ones((3, 3))) >= 3)
    truth = watershed(slope, cores)
    return Scene(photograph.bgr, label(truth, connectivity=1).astype(np.uint16)[None], True)


def cells(rng: Generator, side: int, photographs: list[Example], width: float) -> Scene:
    """Tissue or foam: like cells between walls that thicken and fade, with clutter inside."""
    truth = voronoi(rng, side, width * 0.8, rng.uniform(0, 1.3))
    for _ in range(rng.choice([0, 2, 5])):
        truth[_shape(rng, side, width * rng.uniform(1.2, 3.5), is_round=True)] = truth.max() + 1
    truth = warped(rng, truth, 1.3 * width, rng.uniform(0.03, 0.33) * width, smooth=False)
    truth = warped(rng, truth, width / 3, rng.uniform(0, 0.05) * width, smooth=False)
    thickness = np.clip(width * between(rng, 0.02, 0.08), 0.6, 3)
    walls = _walls(truth, thickness * np.exp(rng.uniform(0, 0.45) * waves(rng, side, width / 2)))
    if rng.random() < 0.5:  # The gaps where three cells meet.
        walls = np.maximum(walls, (blurred(walls, 2 * thickness) * 5 - 2.3).clip(0, 1))
    faded = (rng.uniform(0.4, 2) + waves(rng, side, width / 2)).clip(0, 1)
    walls = faded * walls + (1 - faded) * blurred(walls, 2 * thickness) * rng.uniform(0.6, 1.2)
    walls *= 1 + rng.uniform(0, 0.25) * waves(rng, side, rng.uniform(1.5, 5))
    count = truth.max() + 1
    shades = rng.exponential(rng.uniform(0.01, 0.18), count).clip(0, 0.55).astype("f4")[truth]
    inside = np.maximum(shades, _organelles(rng, truth, width, thickness))
    darkness = 1 - (1 - walls * rng.uniform(0.6, 1)) * (1 - inside)
    roughness = rng.uniform(0.02, 0.2)
    for length in (rng.uniform(1, 2), rng.uniform(2.5, 6)):
        darkness += roughness * rng.uniform(0.4, 1) * waves(rng, side, length)
    darkness += rng.uniform(0, 0.1) * clouds(rng, side, 120)
    darkness += roughness * rng.uniform(0, 0.7) * texture(rng, side, photographs)
    light, dark = rng.uniform(150, 240, 3), rng.uniform(10, 90, 3)
    if rng.random() < 0.25:
        light, dark = dark / 2, light
    canvas = (light + darkness[..., None] * (dark - light)).astype(np.float32)
    return _finished(rng, canvas, truth, True, rng.random() < 0.7, noise=16, softness=0.9)


def _organelles(rng: Generator, truth: Array, width: float, thickness: float) -> Array:
    """Return how dark vesicles, nuclei and striped bodies make the insides of cells."""
    side, layer = len(truth), np.zeros(truth.shape, np.float32)
    if width < 12 or rng.random() < 0.15:
        return layer
    depth = _depth(truth)
    radius = max(round(thickness * rng.uniform(0.8, 1.6)), 1)
    ring = np.zeros((2 * radius + 3,) * 2, np.float32)
    cv2.circle(ring, (radius + 1,) * 2, radius, 1, int(rng.choice([1, -1])))
    density = (rng.random(truth.max() + 1) < 0.5)[truth] * (waves(rng, side, width) > -0.3)
    places = rng.random(truth.shape) < density * between(rng, 0.03, 0.3) / radius**2
    layer = cv2.filter2D(places.astype(np.float32), -1, ring).clip(0, 1) * rng.uniform(0.3, 0.7)
    bodies = np.zeros(truth.shape, np.uint8)
    for y, x in rng.integers(side, size=(int(rng.uniform(0, 1.5) * (side / width) ** 2), 2)):
        if depth[y, x] > 4 * thickness:
            length = min(depth[y, x] * rng.uniform(0.7, 1.7), width)
            box = ((int(x), int(y)), (length, length * rng.uniform(0.4, 1)), rng.uniform(0, 180))
            cv2.ellipse(bodies, box, 1, cv2.FILLED)
    filling = rng.uniform(0.35, 0.75) + 0.13 * waves(rng, side, 2.5)
    rim = cv2.morphologyEx(bodies, cv2.MORPH_GRADIENT, np.ones((2, 2))) * rng.uniform(0, 0.8)
    return blurred(np.maximum(np.where(bodies, filling, layer), rim).astype(np.float32), 0.7)


def things(rng: Generator, side: int, photographs: list[Example], width: float) -> Scene:
    """Shapes on a ground, scattered or in rows: a flat graphic, or seeds, coins and colonies."""
    is_flat, is_round, may_overlap = rng.random(3) < (0.5, 0.6, 0.3)
    variety = rng.choice([0.03, 0.15, 0.15, 0.7])
    if rng.random() < 0.3:
        steps = np.arange(width / 2, side, max(width * between(rng, 1.15, 5), side / 50))
        centers = np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2)
        centers += rng.normal(0, rng.choice([0, 0.1, 0.3]) * width, centers.shape)
    else:
        count = int(between(rng, 0.005, 1) * (side / width) ** 2) + rng.integers(1, 5)
        centers = rng.uniform(0, side, (min(count, 1500), 2))
    truth = np.zeros((side, side), np.int32)
    if rng.random() < 0.25:  # A dish or a panel.
        truth[_shape(rng, side, rng.uniform(0.6, 1.3) * side)] = 1
    for index, (x, y) in enumerate(centers[:2500], 2):
        span = max(int(1.3 * width * np.exp(rng.normal(0, variety))), 4)
        window = truth[max(int(y) - span // 2, 0) :, max(int(x) - span // 2, 0) :][:span, :span]
        shape = _shape(rng, span, span / 1.3, is_round, is_centered=True)
        shape = shape[span - len(window) :, span - window.shape[1] :]
        if shape.any() and (window[shape] > 1).mean() <= (0.4 if may_overlap else 0.03):
            window[shape] = index
    ground = (rng.uniform(-40, 295) + rng.normal(0, rng.choice([0, 15, 70]), 3)).clip(0, 255)
    count = truth.max() + 2
    is_alike = rng.random() < (0.4 if is_flat else 0.8) and not (is_flat and may_overlap)
    steps = rng.normal(0, 0.5, (count, 3)) + rng.choice([-1, 1], (count, 1))
    steps = steps[:1] * rng.normal(1, rng.uniform(0, 0.2), (count, 1)) if is_alike else steps
    steps *= between(rng, 20 if is_flat else 40, 220)
    colors = np.where(np.abs(ground + steps - 127) < 128, ground + steps, ground - steps)
    colors[0], colors[1] = ground, ground + rng.choice([-1, 1]) * rng.uniform(15, 50, 3)
    canvas = colors.clip(0, 255).astype(np.float32)[truth]
    if not is_flat:
        is_thing, contrast = (truth > 1)[..., None], np.abs(steps).mean()
        dome = np.sqrt(np.minimum(_depth(truth) / (width * rng.uniform(0.1, 0.5)), 1))
        canvas += is_thing * (ground - canvas) * (1 - dome[..., None]) * rng.uniform(0.1, 0.7)
        relief = standard(cv2.Sobel(dome, -1, 1, 0))
        marks = rng.uniform(0, 0.25) * texture(rng, side, photographs)
        marks += rng.uniform(0, 0.1) * relief
        grain = between(rng, 0.01, 0.12) * texture(rng, side, photographs)
        canvas += contrast * np.where(is_thing, marks[..., None], grain[..., None])
    if not is_flat or rng.random() < 0.2:
        canvas += rng.uniform(0, 18) * waves(rng, side, side)[..., None]
    noise = min(np.abs(steps).mean() / 3, 25) if rng.random() < 0.3 else 4
    return _finished(rng, canvas, truth, True, rng.random() < 0.3, noise)


def particles(rng: Generator, side: int, photographs: list[Example], width: float) -> Scene:
    """What the counter learns from: lit, stained or clear things that often touch."""
    canvas, truth = particle_scene(rng, side, width)
    return _finished(rng, 255 * canvas, truth, True, False, noise=4, softness=0.5)


def subject(rng: Generator, side: int, photographs: list[Example]) -> Scene:
    """A sharp thing, maybe with thin limbs, before a photograph that is out of focus."""
    behind, front = (photographs[i] for i in rng.integers(len(photographs), size=2))
    layers = np.dstack([behind.bgr, behind.truths[rng.integers(len(behind.truths))]])
    layers = turned(rng, layers.astype(np.float32), side, between(rng, 0.8, 2), smooth=False)
    sigma = between(rng, 1, 7)
    canvas, truth = blurred(layers[..., :3].copy(), sigma), layers[..., 3].astype(np.int32)
    layers = np.dstack([front.bgr, front.truths[0]])
    layers = turned(rng, layers.astype(np.float32), side, between(rng, 0.6, 1.1), smooth=False)
    regions = label(layers[..., 3].astype(np.int32), background=-1)
    shares = np.bincount(regions.ravel()) / regions.size
    fitting = np.flatnonzero((shares > 0.02) & (shares < 0.3))
    if len(fitting) and rng.random() < 0.5:
        mask = (regions == rng.choice(fitting)).astype(np.uint8)
    else:
        size = between(rng, 0.08, 0.45) * side
        mask = _shape(rng, side, size, is_round=True).astype(np.uint8)
        root = np.argwhere(mask).mean(axis=0)[::-1]
        for _ in range(rng.integers(6)):
            tip = root + rng.normal(0, 0.2 * side, 2)
            cv2.line(mask, root.astype(int), tip.astype(int), 1, int(between(rng, 3, 14)))
        mask = warped(rng, mask, 25, rng.uniform(0, 4), smooth=False)
        marks = texture(rng, side, photographs)[..., None] * between(rng, 8, 40)
        layers[..., :3] = 0.3 * layers[..., :3] + 0.7 * rng.uniform(20, 255, 3) + marks
    alpha = blurred(mask.astype(np.float32), 0.6)[..., None]
    canvas += alpha * (layers[..., :3] - canvas)
    truth[mask > 0] = truth.max() + 1
    for _ in range(rng.choice([0, 2, 6])):  # Things at other depths, of clearly other colours.
        blob = _shape(rng, side, between(rng, 5 * sigma + 10, 90)) & (mask == 0)
        color = rng.uniform(0, 255, 3).astype(np.float32)
        if blob.any() and np.abs(canvas[blob] - color).max(axis=1).min() > 50:
            canvas += (blurred(blob.astype("f4"), sigma) * (mask == 0))[..., None] * (
                color - canvas
            )
            truth[blob] = truth.max() + 1
    return _finished(rng, canvas, truth, False, rng.random() < 0.05, noise=2, softness=0.5)


def ramp(rng: Generator, side: int, photographs: list[Example]) -> Scene:
    """One region, shaded from any colour to any other, along a line or from a point."""
    y, x = np.indices((side, side)) / side - rng.uniform(0, 1, (2, 1, 1))
    angle = rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)])
    along = x * x + y * y if rng.random() < 0.25 else x * np.cos(angle) + y * np.sin(angle)
    start, end = 255 * rng.beta(0.5, 0.5, (2, 3))
    canvas = start + ((along - along.min()) / np.ptp(along))[..., None] * (end - start)
    gain = rng.choice([1, 1, 4])  # A faint image is stretched, and its steps with it.
    canvas = (np.rint(canvas / gain) * gain).astype(np.float32)
    truth = np.zeros((side, side), np.int32)
    return _finished(rng, canvas, truth, False, rng.random() < 0.4, noise=45)


def _shape(
    rng: Generator, side: int, width: float, is_round: bool = False, is_centered: bool = False
) -> Array:
    mask = np.zeros((side, side), np.uint8)
    center = np.full(2, (side - 1) / 2) if is_centered else rng.uniform(0.15, 0.85, 2) * side
    narrowing = rng.choice([1, rng.uniform(0.6 if is_round else 0.2, 1)])
    box = (tuple(center), (width, width * narrowing), rng.choice([0, rng.uniform(0, 180)]))
    kind = 0 if is_round else rng.integers(5)
    if kind == 0:
        cv2.ellipse(mask, box, 1, cv2.FILLED)
    elif kind < 4 or width < 12:
        cv2.fillConvexPoly(mask, cv2.boxPoints(box)[: 3 if kind == 1 else 4].astype(np.int32), 1)
    else:
        corner = (center + np.array([-0.4, 0.4]) * width).astype(int)
        stroke = max(int(width * rng.uniform(0.03, 0.2)), 2)
        cv2.polylines(
            mask,
            [corner + (rng.random((4, 2)) * [width, -width] * 0.8).astype(int)],
            False,
            1,
            stroke,
        )
    return mask > 0


def _depth(truth: Array) -> Array:
    """Return each pixel's distance from a border."""
    inside = np.ones(truth.shape, np.uint8)
    inside[1:] &= truth[1:] == truth[:-1]
    inside[:, 1:] &= truth[:, 1:] == truth[:, :-1]
    return cv2.distanceTransform(inside, cv2.DIST_L2, 3).clip(0, len(truth))


def _walls(truth: Array, thickness: Array | float) -> Array:
    return np.exp(-np.square(_depth(truth) / thickness) / 1.5).astype(np.float32)


def _finished(
    rng: Generator,
    canvas: Array,
    truth: Array,
    is_crowd: bool,
    is_gray: bool,
    noise: float,
    softness: float = 1.3,
) -> Scene:
    """Pass a canvas through a lens and a sensor."""
    canvas = canvas[..., 1].copy() if is_gray else canvas
    if rng.random() < 0.65:
        canvas = blurred(canvas, between(rng, 0.35, softness))
    if rng.random() < 0.75:
        canvas = canvas + between(rng, noise / 8, noise) * rng.standard_normal(canvas.shape, "f4")
    bgr = np.rint(canvas).clip(0, 255).astype(np.uint8)
    regions = label(truth, background=-1, connectivity=1).astype(np.uint16)
    return Scene(np.dstack([bgr] * 3) if is_gray else bgr, regions[None], is_crowd)
