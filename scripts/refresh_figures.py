"""Redraw the figures in images/figures/. Run it as `python scripts/refresh_figures.py`."""

from io import BytesIO
from pathlib import Path

from PIL import Image

from segkit import figures

IMAGES = Path(__file__).parent.parent / "images"


def save_small(png: bytes, name: str) -> None:
    """Save with a palette, which takes a third of the space."""
    picture = Image.open(BytesIO(png)).convert("RGB")
    indexed = picture.quantize(256, Image.Quantize.MEDIANCUT, kmeans=1, dither=Image.Dither.NONE)
    indexed.save(IMAGES / "figures" / f"{name}.png", optimize=True)


def main() -> None:
    (IMAGES / "figures").mkdir(exist_ok=True)
    for name in figures.NAMES:
        save_small(figures.render(name), name)


if __name__ == "__main__":
    main()
