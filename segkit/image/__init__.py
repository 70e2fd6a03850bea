"""Images: pixels and their validity, black and white, colour, calibration and tiles."""

from segkit.image.image import Image, as_image

__all__ = ["Image", "as_image"]
