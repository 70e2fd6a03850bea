"""What the Mahalanobis distance does for clustering, and what it lacks for classifying."""

import numpy as np

from segkit import BayesClassifier, KMeans, Whitener, plot
from segkit.draw.style import INK
from segkit.figures import data
from segkit.figures.sketch import BLUE, ORANGE, frame, panels


def whitening() -> bytes:
    points, _ = data.stretched_groups()
    figure, (raw, whitened) = panels(1, 2, 10.4, 3.7)
    raw.get_subplotspec().get_gridspec().set_width_ratios([1.6, 1])  # type: ignore[union-attr]
    for ax, rows in ((raw, points), (whitened, Whitener().fit_transform(points))):
        model = KMeans(2).fit(rows)
        plot.clusters(rows, model.labels_, model.cluster_centers_, ax=ax)
        first, second = model.cluster_centers_
        middle, (dx, dy) = (first + second) / 2, second - first
        ax.axline(tuple(middle), (middle[0] - dy, middle[1] + dx), color=INK, ls="--", lw=1)
    raw.set_title("As measured: k-means cuts across both groups")
    whitened.set(title="Whitened: it cuts between them", xlabel="whitened x", ylabel="whitened y")
    frame(raw, (-14, 12.5), (-6.5, 6.5))
    frame(whitened, (-3.5, 3.2), (-2.63, 2.63))
    return figure.png()


def bayes_priors() -> bytes:
    points, groups = data.large_and_small()
    xs, ys = np.meshgrid(np.linspace(-4, 7, 160), np.linspace(-4, 4, 120))
    grid = np.column_stack([xs.ravel(), ys.ravel()])
    figure, axes = panels(1, 2, 10.4, 4.3)
    rules = (False, "Mahalanobis distance alone"), (True, "With priors of 95% and 5%")
    for ax, (priors, rule) in zip(axes, rules, strict=True):
        model = BayesClassifier(priors=priors).fit(points, groups)
        chance = model.predict_proba(grid)[:, 1].reshape(xs.shape)
        ax.contourf(xs, ys, chance, [-1, 0.5, 2], colors=[BLUE, ORANGE], alpha=0.1)
        ax.contour(xs, ys, chance, [0.5], colors=INK, linewidths=1.6)
        plot.clusters(points, groups, ax=ax)
        plot.ellipses(model.means_, model.covariances_, (1,), ax=ax)
        wrong = points[model.predict(points) != groups]
        ax.plot(*wrong.T, "o", color=INK, ms=6.5, mfc="none", mew=0.7)
        ax.set_title(f"{rule}: {len(wrong)} wrong")
        frame(ax, (-4, 7), (-4, 4))
    return figure.png()
