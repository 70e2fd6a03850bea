"""Training crops, of real nuclei and of generated scenes, with what the network should answer."""

from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from segkit.methods.particles.contrast import DIAMETER, OPPONENTS, network_input

from .chance import blur, log_uniform, sometimes
from .clutter import add_scale_bar, photograph, uneven_light
from .scenes import scene

CROP = 112
SCENE = 160
SCENE_POOL = 200
CROP_POOL = 1500
FRESH = 7  # new crops for each batch
REAL_SHARE = 0.45


def draw_diameter(rng: Generator) -> float:
    """Mostly the working size; the rest teaches the network to tell that a scale is wrong."""
    return (
        log_uniform(rng, 4, 75)
        if rng.random() < 0.17
        else DIAMETER * float(np.exp(rng.normal(0, 0.25)))
    )


def diameters(labels: np.ndarray) -> np.ndarray:
    """Return the equivalent diameter of each label, from 0."""
    return np.sqrt(np.bincount(labels.ravel()) * 4 / np.pi)


def targets(labels: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return planes of: is an object; x and y towards its centre; log size; the pixel's weight."""
    y, x = np.nonzero(labels)
    ids = labels[y, x]
    areas = np.bincount(ids)[ids]

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(ids, values)[ids] / areas

    dx, dy = mean(x) - x, mean(y) - y
    xx, xy, yy = mean(dx * dx) + 0.1, mean(dx * dy), mean(dy * dy) + 0.1
    # Whitened by the object's own covariance, so that rods that lie side by side point apart.
    root = np.sqrt(xx * yy - xy * xy)
    way = np.array([(yy + root) * dx - xy * dy, (xx + root) * dy - xy * dx]) / (
        root * np.sqrt(xx + yy + 2 * root)
    )
    planes = np.zeros((5, *labels.shape), np.float32)
    planes[0, y, x] = 1
    planes[1:3, y, x] = way / np.sqrt((way**2).sum(0) + 0.25)
    planes[3, y, x] = np.log(np.maximum(sizes[ids], 2) / DIAMETER)
    planes[4, y, x] = np.clip(DIAMETER / np.sqrt(areas * 4 / np.pi), 0.5, 2.5)
    planes[4] = cv2.dilate(planes[4], np.ones((5, 5), np.uint8))
    planes[4][planes[4] == 0] = 0.8
    return planes


def mirrored(rng: Generator, planes: np.ndarray) -> np.ndarray:
    """Apply one of a square's eight symmetries. Planes 3, 4 and 6, 7 are vectors, and turn too."""
    x, y = rng.choice([-1, 1], 2)
    planes = planes[:, ::y, ::x] * np.float32([1, 1, 1, x, y, 1, x, y, 1, 1])[:, None, None]
    return planes[[0, 1, 2, 4, 3, 5, 7, 6, 8, 9]].swapaxes(1, 2) if rng.random() < 0.5 else planes


class Examples:
    """An endless supply of crops. Scenes and crops serve a few times, as they are slow to make."""

    def __init__(self, folder: Path, rng: Generator) -> None:
        self.rng, self.real = rng, []
        for path in sorted(folder.glob("*-truth.png")):
            image = cv2.imread(str(next(folder.glob(path.name.replace("-truth.png", ".*")))))
            labels = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
            self.real.append((image, labels, diameters(labels), np.argwhere(labels[::3, ::3]) * 3))
        # Crowded images hold most of the nuclei, and those with a light background are rare.
        weights = np.array(
            [len(sizes) ** 0.6 * (1 + 2 * (image.mean() > 100)) for image, _, sizes, _ in self.real]
        )
        self.chances = weights / weights.sum()
        self.scenes = [scene(rng, SCENE, draw_diameter(rng)) for _ in range(SCENE_POOL)]
        self.crops = [self.crop() for _ in range(CROP_POOL)]

    def batch(self, size: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the inputs and the targets of some crops, each mirrored at random."""
        rng = self.rng
        if rng.random() < 0.5:
            self.scenes = [*self.scenes[1:], scene(rng, SCENE, draw_diameter(rng))]
        self.crops = self.crops[FRESH:] + [self.crop() for _ in range(FRESH)]
        batch = np.stack(
            [mirrored(rng, self.crops[i]) for i in rng.choice(CROP_POOL, size, replace=False)]
        )
        return batch[:, :5], batch[:, 5:]

    def crop(self) -> np.ndarray:
        """Return five planes of input and five of targets."""
        rng = self.rng
        picture, labels, sizes, contrast = (
            self.real_crop() if rng.random() < REAL_SHARE else self.generated_crop()
        )
        picture = np.moveaxis(picture @ OPPONENTS.T if picture.shape[2] == 3 else picture, 2, 0)
        inputs = network_input(
            picture, rng.uniform(0.3, 1.2) + contrast * log_uniform(rng, 0.004, 0.06)
        )
        planes = np.zeros((10, CROP, CROP), np.float32)
        planes[:5, : inputs.shape[1], : inputs.shape[2]] = inputs
        planes[5:, : labels.shape[0], : labels.shape[1]] = targets(labels, sizes)
        return planes

    def generated_crop(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        """Return an image, its labels, their diameters and the image's contrast."""
        rng = self.rng
        picture, labels = self.scenes[rng.integers(SCENE_POOL)]
        top, left = rng.integers(SCENE - CROP + 1, size=2)
        window = np.s_[top : top + CROP, left : left + CROP]
        picture, sizes, labels = (
            picture[window][..., rng.permutation(3)],
            diameters(labels),
            labels[window],
        )
        gray = picture.mean(2, keepdims=True)
        edges = np.abs(
            cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
        ).mean(2)
        outlines = (
            cv2.morphologyEx(
                labels.astype(np.float32), cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)
            )
            > 0
        )
        faintest = 0.2
        if outlines.any():
            faintest = float(np.percentile(edges[outlines], 15))
            in_gray = np.percentile(
                cv2.morphologyEx(gray, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))[outlines], 15
            )
            picture = gray if in_gray > 0.6 * faintest and rng.random() < 0.45 else picture
        elif rng.random() < 0.5:
            picture = gray
        exposure = max(log_uniform(rng, 90, 270), min(6 / (faintest + 1e-3), 270))
        picture = picture * exposure if rng.random() < 0.88 else 255 - picture * exposure
        noise = log_uniform(rng, 0.01, 0.4) * (rng.random() < 0.85)
        picture = photograph(rng, picture, faintest * exposure * noise)
        return picture, labels, sizes, float(np.ptp(gray)) * exposure

    def real_crop(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        """Return the same for nuclei, at another size, angle, colour and exposure."""
        rng = self.rng
        image, labels, sizes, places = self.real[rng.choice(len(self.real), p=self.chances)]
        scale = min(draw_diameter(rng) / np.median(sizes[1:][sizes[1:] > 0]), 4)
        shape = np.array(labels.shape)
        extent = np.minimum(np.rint(CROP / scale * np.exp(rng.normal(0, 0.08, 2))), shape).astype(
            int
        )
        middle = places[rng.integers(len(places))] + rng.uniform(-0.5, 0.5, 2) * extent
        middle = middle if rng.random() < 0.85 else rng.uniform(0, shape)
        angle = sometimes(rng, 0.6, 0, np.pi / 2) if 1.42 * extent.max() < shape.min() else 0
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        half = (extent[::-1] - 1) / 2
        reach = np.abs(turn) @ half
        corner = np.rint(np.clip(middle[::-1], reach, shape[::-1] - 1 - reach) - turn @ half)
        picture, labels = (
            cv2.warpAffine(
                a,
                np.c_[turn, corner],
                extent[::-1].tolist(),
                flags=how | cv2.WARP_INVERSE_MAP,
                borderMode=cv2.BORDER_REPLICATE,
            )
            for a, how in ((image, cv2.INTER_LINEAR), (labels, cv2.INTER_NEAREST))
        )
        size = (
            np.where(extent < shape, CROP, np.clip(np.rint(extent * scale), 16, CROP))
            .astype(int)[::-1]
            .tolist()
        )
        picture = cv2.resize(
            picture.astype(np.float32),
            size,
            interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR,
        )
        labels = cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT).astype(np.int32)
        picture, contrast = self.restain(picture, float(np.ptp(image[::4, ::4, 1])))
        if size == [CROP, CROP] and rng.random() < 0.04:
            picture /= 255
            add_scale_bar(rng, picture, labels, DIAMETER)
            picture *= 255
        return picture, labels, sizes * scale, contrast

    def restain(self, picture: np.ndarray, contrast: float) -> tuple[np.ndarray, float]:
        """Change a real image's colours, tone, light, focus and noise."""
        rng = self.rng
        is_gray = np.array_equal(picture[..., 0], picture[..., 2])
        brightest = picture.max() + 1
        picture = brightest * (picture / brightest) ** float(np.exp(rng.normal(0, 0.22)))
        if not is_gray:
            # Mixing optical densities turns one stain into another.
            mix = np.eye(3)[rng.permutation(3) if rng.random() < 0.4 else slice(None)] + rng.normal(
                0, 0.15, (3, 3)
            )
            picture = 255 * np.exp(
                cv2.transform(np.log((picture + 8) / 263), mix * rng.uniform(0.6, 1.2))
            ).clip(0, 1.1)
        if rng.random() < (0.85 if is_gray else 0.2):
            picture = picture.mean(2, keepdims=True)
        elif is_gray:
            picture = picture * (rng.random(3) ** 2 + np.eye(3)[rng.integers(3)]).clip(0, 1).astype(
                np.float32
            )
        if rng.random() < 0.25:
            picture = (
                picture
                * uneven_light(rng, CROP)[: picture.shape[0], : picture.shape[1], None] ** 0.6
            )
        if rng.random() < 0.2:
            picture = blur(picture, rng.uniform(0.4, 1.3)).reshape(picture.shape)
        if rng.random() < 0.12:
            picture = 255 - picture
        if rng.random() < 0.35:
            picture = photograph(
                rng, picture, float(np.ptp(picture[..., 0])) * log_uniform(rng, 0.004, 0.06)
            )
        return picture.astype(np.float32), contrast
