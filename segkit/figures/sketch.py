"""Panels, arrows and colours for the figures that matplotlib draws."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from segkit.draw.style import FAINT, INK, Plot, cluster_colors, new_figure, styled

BLUE, ORANGE, _, RED = map(tuple, cluster_colors(np.arange(4)))


def panels(rows: int, columns: int, width: float, height: float) -> tuple[Plot, list[Axes]]:
    figure = new_figure(width, height)
    return figure, [styled(ax) for ax in figure.subplots(rows, columns, squeeze=False).flat]


def frame(ax: Axes, x: tuple[float, float], y: tuple[float, float], *, ticks: bool = True) -> None:
    """Show exactly this much, with both axes on one scale. Without ticks it is a plain box."""
    ax.set_aspect("equal", adjustable="box")
    ax.set(xlim=x, ylim=y)
    if not ticks:
        ax.set(xticks=[], yticks=[], xlabel="", ylabel="")
        ax.spines[:].set(visible=True, color=FAINT)


def arrow(ax: Axes, start: ArrayLike, end: ArrayLike, color: object = INK) -> None:
    style = {"arrowstyle": "-|>", "color": color, "lw": 2, "shrinkA": 0, "shrinkB": 0}
    ax.annotate("", tuple(np.asarray(end)), tuple(np.asarray(start)), arrowprops=style, zorder=4.5)
