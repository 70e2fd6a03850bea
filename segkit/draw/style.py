"""The look that all plots share. Nothing here touches pyplot or matplotlib's settings."""

from __future__ import annotations

from contextlib import suppress
from functools import cache
from io import BytesIO

import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text

from segkit.draw.palette import distinct_colors
from segkit.support.arrays import Array, Floats

INK = "#222222"
FAINT = "#9a9a9a"


class Plot(Figure):
    """A matplotlib Figure that shows itself in a notebook, although pyplot does not know it."""

    def png(self) -> bytes:
        png = BytesIO()
        self.savefig(png, format="png")
        return png.getvalue()

    def _repr_png_(self) -> bytes:
        return self.png()


def new_figure(width: float, height: float) -> Plot:
    layout = ConstrainedLayoutEngine(h_pad=0.08, w_pad=0.08)
    return Plot(figsize=(width, height), dpi=100, layout=layout, facecolor="white")


def styled(ax: Axes | None, size: tuple[float, float] = (6, 4.8)) -> Axes:
    """Return the axes to draw on: these, or those of a new figure."""
    ax = ax or new_figure(*size).add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(FAINT)
    ax.tick_params(color=FAINT, labelsize=9)
    return ax


def figure_of(ax: Axes) -> Figure:
    figure = ax.figure.figure  # Twice, to get out of a subfigure.
    assert isinstance(figure, Figure)
    return figure


def cluster_colors(labels: Array) -> Floats:
    """Return RGB in 0..1 for clusters that count from 0. Negative labels, for noise, are grey."""
    table = distinct_colors(max(int(labels.max()), 0) + 1) / 255
    table[0] = 0.6
    return table[np.maximum(labels, -1) + 1]


def literal(text: Text) -> Text:
    """Show a user's text as it is: in any script, and with no dollar sign read as a formula."""
    fonts = filter(None, map(_font_with, sorted(c for c in set(text.get_text()) if c > "~")))
    text.set(parse_math=False, usetex=False, family=[*text.get_fontfamily(), *dict.fromkeys(fonts)])
    return text


@cache
def _font_with(character: str) -> str | None:
    """Return an installed font that has this character. matplotlib's own lacks Chinese."""
    for font in font_manager.fontManager.ttflist:
        if font.style == "normal" and not font.name.startswith("Last Resort"):
            with suppress(OSError, RuntimeError):  # The list can outlive a font.
                if font_manager.get_font(font.fname).get_char_index(ord(character)):
                    return font.name
    return None


def ink_on(color: Floats) -> str:
    """Return a text colour that can be read on this RGB."""
    return INK if color @ [0.299, 0.587, 0.114] > 0.5 else "white"
