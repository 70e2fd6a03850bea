"""How generated objects look. Each painter draws a layout in one colour over a background."""

import cv2
import numpy as np
from numpy.random import Generator

from .chance import blur, clouds, log_uniform, random_color, sometimes, texture
from .layout import Layout


def each(layout: Layout, values: np.ndarray) -> np.ndarray:
    """Give every pixel its object's value."""
    return values.astype(np.float32).take(layout.labels, axis=0)


def markings(rng: Generator, layout: Layout) -> np.ndarray:
    """Return what must not split an object, as a relative change: mottling, a crease, a core."""
    side, count, diameter = len(layout.labels), len(layout.poses), layout.poses[0, 3]
    marks = np.zeros((side, side), np.float32)
    y, x = np.indices((side, side), np.float32)
    if rng.random() < 0.7:
        # Each object shows its own part of the surface.
        shift = each(layout, rng.integers(-40, 40, count))
        surface = texture(rng, side, diameter / 2.5)
        marks += log_uniform(rng, 0.03, 0.3) * cv2.remap(
            surface, x + shift, y - shift, 0, borderMode=cv2.BORDER_REFLECT
        )
    if rng.random() < 0.25:
        cx, cy, angle, size = layout.poses.T
        dx, dy = x - each(layout, cx), y - each(layout, cy)
        cos, sin = each(layout, np.cos(angle) / size), each(layout, np.sin(angle) / size)
        along, across = dx * cos + dy * sin, dy * cos - dx * sin
        kind, strength = rng.random(), rng.uniform(-0.7, 0.4)
        if kind < 0.4:
            marks += (
                strength
                * np.exp(-((across / rng.uniform(0.025, 0.06)) ** 2))
                * (layout.depth > 0.25)
            )
        elif kind < 0.47:
            marks += 0.7 * strength * (along + rng.normal() * across > rng.uniform(-0.2, 0.2))
        elif kind < 0.6:
            marks += 0.4 * strength * np.sin(across * rng.uniform(20, 45))
        else:
            spot = (along - rng.uniform(0, 0.3)) ** 2 + across**2
            marks += strength * np.exp(-((spot / rng.uniform(0.08, 0.2) ** 2) ** 2))
    if rng.random() < 0.25:
        marks += rng.uniform(-0.7, 0.5) * np.clip(
            (layout.depth - rng.uniform(0.2, 0.6)) * rng.uniform(2, 5), 0, 1
        )
    return marks


def slopes(rng: Generator, layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """Return the x and y slopes of domed, flat-topped or faceted objects, at times lumpy."""
    diameter = float(layout.poses[0, 3])
    fall = 1 - np.minimum(layout.depth / rng.choice([0.25, 0.6, 1, 1]), 1)
    profile = np.sqrt(1 - fall**2) if rng.random() < 0.8 else 1 - fall
    height = blur(profile * diameter * rng.uniform(0.1, 0.45), 1.2)
    lumps = clouds(rng, len(height), max(diameter / rng.uniform(2.5, 8), 2))
    lumps = np.abs(lumps) if rng.random() < 0.5 else lumps
    gy, gx = np.gradient(height + sometimes(rng, 0.4, 0, 0.04) * diameter * lumps)
    return gx, gy


def paint_solid(
    rng: Generator, layout: Layout, ground: np.ndarray, color: np.ndarray
) -> np.ndarray:
    """Opaque things under a lamp, with shading, highlights and cast shadows."""
    count, diameter, inside = len(layout.poses), layout.poses[0, 3], layout.labels > 0
    colors = color * np.exp(rng.normal(0, log_uniform(rng, 0.02, 0.3), (count, 1)))
    colors += rng.normal(0, log_uniform(rng, 0.005, 0.06), (count, 3))
    if rng.random() < 0.25:
        palette = np.array([random_color(rng) for _ in range(rng.integers(2, 7))])
        colors = 0.25 * colors + 0.75 * palette[rng.integers(len(palette), size=count)]
    is_camouflaged = np.abs(colors - ground.mean((0, 1))).max(1).min() < 0.1
    gx, gy = slopes(rng, layout)
    heading, tilt = rng.uniform(0, 7), rng.uniform(0, 1)
    lx, ly = float(np.cos(heading) * np.sin(tilt)), float(np.sin(heading) * np.sin(tilt))
    lit = np.maximum((float(np.cos(tilt)) - gx * lx - gy * ly) / np.sqrt(1 + gx**2 + gy**2), 0.01)
    relief = rng.uniform(0.5 if is_camouflaged else 0.15, 0.9)
    shade = (1 - relief + 1.2 * relief * lit) * (1 + markings(rng, layout))
    shade *= 1 - sometimes(rng, 0.5, 0.1, 0.6) * np.exp(-layout.depth * rng.uniform(4, 12))
    gloss = sometimes(rng, 0.4, 0.1, 0.9) * np.exp((lit - 1) * log_uniform(rng, 8, 100))
    objects = each(layout, colors.clip(0.03, 1)) * shade[..., None] + gloss[..., None]
    if is_camouflaged or rng.random() < 0.6:
        move = np.float32([[1, 0, -lx * diameter * 0.3], [0, 1, -ly * diameter * 0.3]])
        shadow = blur(
            cv2.warpAffine(inside.astype(np.float32), move, inside.shape),
            diameter * rng.uniform(0.02, 0.15),
        )
        ground = ground * (1 - rng.uniform(0.2, 0.8) * shadow)[..., None]
    return np.where(inside[..., None], objects, ground)


def paint_translucent(
    rng: Generator,
    layout: Layout,
    ground: np.ndarray,
    color: np.ndarray,
    is_plain: bool = False,
    may_be_dim: bool = True,
) -> np.ndarray:
    """Plain silhouettes, fluorescence or stain: some much dimmer than others."""
    count, inside = len(layout.poses), layout.labels > 0
    dimmest = (
        log_uniform(rng, 0.015, 0.4) if rng.random() < 0.45 and may_be_dim else rng.uniform(0.4, 1)
    )
    strengths = dimmest ** (
        rng.random(count) if rng.random() < 0.6 else rng.integers(2, size=count)
    )
    base = ground.mean((0, 1))
    if dimmest < 0.4:  # keep the dim ones visible
        ground = base + (ground - base) * min(2 * dimmest, 1)
    density = each(layout, strengths) * inside
    if not is_plain:
        density *= np.maximum(1 + 1.3 * markings(rng, layout), 0.15)
        density *= 1 - sometimes(rng, 0.6, 0.1, 0.75) * (1 - layout.depth) ** 2
        density *= 1 + sometimes(rng, 0.4, 0.2, 0.8) * (layout.cover > 1)
        density += sometimes(rng, 0.4, 0.05, 0.4) * blur(
            density, layout.poses[0, 3] * rng.uniform(0.08, 0.3)
        )
    colors = (
        color
        - base
        + rng.normal(0, sometimes(rng, 0.3, 0, 0.15), (count, 3)) * (np.arange(count) > 0)[:, None]
    )
    return ground + each(layout, colors) * density[..., None]


def paint_clear(
    rng: Generator, layout: Layout, ground: np.ndarray, color: np.ndarray
) -> np.ndarray:
    """Bubbles, droplets and unstained cells, which show by their rims, halos or relief."""
    inside, diameter = (layout.labels > 0).astype(np.float32), layout.poses[0, 3]
    width = max(log_uniform(rng, 0.1, 0.6), 5 / diameter)
    rim = inside * np.exp(-((layout.depth / width) ** rng.choice([2, 4])))
    change = rim * rng.uniform(0.4, 0.95) * rng.choice([-1, 1], p=[0.75, 0.25])
    halo = (1 - inside) * blur(inside, diameter * rng.uniform(0.04, 0.12))
    change -= np.sign(change.sum()) * sometimes(rng, 0.5, 0.2, 1.2) * halo
    if rng.random() < 0.3:
        gy, gx = np.gradient(blur(np.sqrt(layout.depth), 1.5) * float(diameter) * 0.15)
        heading = rng.uniform(0, 7)
        change = (
            change * rng.uniform(0.1, 0.7)
            + float(np.cos(heading)) * gx
            + float(np.sin(heading)) * gy
        )
    change += inside * (0.7 * markings(rng, layout) + rng.uniform(-0.2, 0.2))
    ground = 0.2 + 0.65 * ground
    tint = sometimes(rng, 0.4, 0, 0.4) * (color - ground.mean((0, 1)))
    return ground * (1 + change[..., None].astype(np.float32)) + inside[..., None] * tint


def paint_scanned(
    rng: Generator, layout: Layout, ground: np.ndarray, color: np.ndarray
) -> np.ndarray:
    """A scanning electron microscope: slopes and edges glow, and what lies deeper is darker."""
    count, diameter, inside = len(layout.poses), layout.poses[0, 3], layout.labels > 0
    gx, gy = slopes(rng, layout)
    heading = rng.uniform(0, 7)
    facing = np.tanh(gx * float(np.cos(heading)) + gy * float(np.sin(heading)))
    edge = np.exp(-layout.depth * log_uniform(rng, 2, 12))
    glow = 1 + rng.uniform(-0.5, 1) * edge + sometimes(rng, 0.7, 0, 0.5) * facing
    glow *= 1 + sometimes(rng, 0.5, 0, 0.4) * np.tanh(np.hypot(gx, gy)) + markings(rng, layout)
    level = np.linspace(rng.uniform(0.35, 1), 1, count) * rng.normal(1, 0.08, count)
    objects = glow * each(layout, level) * rng.uniform(0.4, 0.7)
    near = blur(inside.astype(np.float32), diameter * rng.uniform(0.05, 0.3))
    ground = ground[..., 1] * (1 + rng.uniform(-0.8, 0.3) * near)
    return cv2.merge([np.where(inside, objects, ground).astype(np.float32)] * 3)


def paint_absorbing(
    rng: Generator, layout: Layout, ground: np.ndarray, color: np.ndarray
) -> np.ndarray:
    """Transmitted light or electrons: overlaps are darker, with fringes, shells and grain."""
    count, diameter, inside = len(layout.poses), layout.poses[0, 3], layout.labels > 0
    thickness = 1 - rng.choice([0, 0.5, 0.9]) * (1 - layout.depth) ** 2
    density = each(layout, np.exp(rng.normal(0, rng.uniform(0.05, 0.45), count))) * thickness
    density *= np.maximum(1 + 1.5 * markings(rng, layout), 0.2) * layout.cover ** rng.uniform(
        0.3, 1
    )
    if rng.random() < 0.15:
        density *= np.where(layout.depth < rng.uniform(0.15, 0.5), rng.uniform(0.3, 0.6), 1)
    strength = log_uniform(rng, 0.25, 2)
    passed = np.exp(-strength * density * inside).astype(np.float32)
    passed += sometimes(rng, 0.5, 0.2, 1.2) * (
        passed - blur(passed, diameter * rng.uniform(0.04, 0.12))
    )
    grain = clouds(rng, len(passed), log_uniform(rng, 2, max(diameter / 6, 2)))
    passed *= 1 + sometimes(rng, 0.6, 0.02, 0.22) * min(strength, 0.8) * grain
    return cv2.merge([ground[..., 1] * passed] * 3)
