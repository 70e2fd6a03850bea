"""From a file's own colours to sRGB, by its ICC profile."""

from functools import lru_cache
from typing import Any

import numpy as np
import pyvips

from segkit.image.value_range import ValueSurvey
from segkit.read.vips import fetch
from segkit.support.arrays import Array, Mask
from segkit.support.parallel import map_chunks

_INTERPRETATIONS = {1: ("b-w", "grey16"), 3: ("srgb", "rgb16"), 4: ("cmyk", "cmyk")}
_CHUNK = 1 << 18


def to_srgb(samples: Array, profile: bytes | None, valid: Mask | None) -> Array:
    """Convert (H, W, C) grey, RGB or CMYK samples, keeping their type. Grey stays grey."""
    n_bands = samples.shape[2]
    if n_bands != 4 and (not profile or _changes_nothing(profile, n_bands)):
        return samples
    if samples.dtype in (np.uint8, np.uint16):
        return _converted(samples, profile)
    # Profiles are defined from 0 to 1 only, so brighter values are scaled in and out again.
    finite = np.logical_and.reduce(np.isfinite(samples), axis=2)
    survey = ValueSurvey.of(samples, finite if valid is None else finite & valid)
    step = max(survey.value_range().white, survey.high) / 65535
    if step <= 0:
        return samples
    steps = np.rint(np.nan_to_num(samples.clip(0, step * 65535)) / np.float32(step))
    converted = _converted(steps.astype(np.uint16), profile) * np.float32(step)
    converted[~finite] = np.nan
    return converted.astype(samples.dtype, copy=False)


def lab_to_srgb(lab: Array, *, is_deep: bool) -> Array:
    """Convert (H, W, 3) float32 Lab under D50, as files hold it, to 8 or 16 bits."""
    image = pyvips.Image.new_from_array(lab, interpretation="lab")
    out = np.empty(lab.shape, np.uint16 if is_deep else np.uint8)
    fetch(image.icc_export(output_profile="srgb", depth=8 * out.itemsize), out)
    return out


@lru_cache(maxsize=16)
def _changes_nothing(profile: bytes, n_bands: int) -> bool:
    """Whether a profile is sRGB under any name. Converting would then only add rounding."""
    levels = np.arange(0, 256, 51 if n_bands == 3 else 1, dtype=np.uint8)
    probe = np.stack(np.meshgrid(*[levels] * n_bands), axis=-1).reshape(1, -1, n_bands)
    try:
        return bool(np.abs(_converted(probe, profile).astype(int) - probe).max() <= 1)
    except pyvips.Error:  # Viewers ignore a profile that they cannot use.
        return True


def _converted(samples: Array, profile: bytes | None) -> Array:
    height, width, n_bands = samples.shape
    image = _transformed(np.ascontiguousarray(samples), profile)
    image = image[1] if n_bands == 1 else image
    out = np.empty((height, width, image.bands), samples.dtype)
    map_chunks(lambda top, end: fetch(image, out[top:end], top), height, max(1, _CHUNK // width))
    return out


def _transformed(samples: Array, profile: bytes | None) -> Any:
    height, width, n_bands = samples.shape
    is_deep = samples.dtype == np.uint16
    image = pyvips.Image.new_from_memory(
        samples.reshape(-1).view(np.uint8).data,
        width,
        height,
        n_bands,
        "ushort" if is_deep else "uchar",
    ).copy(interpretation=_INTERPRETATIONS[n_bands][is_deep])
    if profile:
        image.set_type(pyvips.GValue.blob_type, "icc-profile-data", profile)
    # Without a profile, libvips takes CMYK for that of a common press.
    return image.icc_transform("srgb", embedded=True, depth=16 if is_deep else 8)
