from dataclasses import replace
from io import BytesIO

import cv2
import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import segkit
from segkit import KMeans, MeanShift, SegkitError, distances, plot
from segkit.draw.palette import distinct_colors
from segkit.labels.record import Kind, Legend

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
NOISE = np.random.default_rng(0).integers(0, 256, (60, 80, 7), np.uint8)
POINTS = np.random.default_rng(0).normal(size=(60, 5)) + np.repeat([0, 9], 30)[:, None]


def flag():
    """Three quarters red and one quarter blue."""
    picture = np.full((40, 80, 3), (0, 0, 255), np.uint8)
    picture[:, 60:] = (255, 0, 0)
    return picture


def drawn(figure):
    png = BytesIO()
    figure.savefig(png, format="png", dpi=40)
    return decoded(png.getvalue())


def decoded(png):
    return cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR)


def holed(picture):
    return np.where(NOISE[..., :1] < 50, np.nan, picture)


RESULTS = {
    "grey": lambda: segkit.segment(NOISE[..., 0], KMeans(3)),
    "grey as colour": lambda: segkit.segment(NOISE[..., [0, 0, 0]], KMeans(3)),
    "two bands": lambda: segkit.segment(NOISE[..., :2], KMeans(40)),
    "seven bands": lambda: segkit.segment(holed(NOISE * 1e6), KMeans(4)),
    "whitened": lambda: segkit.segment(NOISE[..., :3], KMeans(4), whiten=True, spatial_weight=1),
    "regions": lambda: segkit.segment(flag(), KMeans(2)).regions(),
    "thousands": lambda: segkit.segment(NOISE[..., :3], KMeans(16)).regions(),
    "one pixel": lambda: segkit.segment(np.zeros((1, 1, 3), np.uint8), KMeans(1)),
    "one row": lambda: segkit.segment(np.arange(5000, dtype=np.uint16)[None], KMeans(2)),
    "binary": lambda: segkit.segment(NOISE[..., 0] > 99, KMeans(2)),
}


@pytest.mark.parametrize("kind", RESULTS)
def test_every_kind_of_result_has_a_summary_and_a_preview(kind):
    seg = RESULTS[kind]()
    figure = plot.summary(seg)
    assert drawn(figure).std() > 10
    assert figure.axes[1].get_title().startswith(f"{seg.n_labels:,} ")
    assert max(decoded(seg._repr_png_()).shape) < 1400


@pytest.mark.parametrize("channels", ["bgr", "rgb"])
def test_colours_are_true_in_either_channel_order(channels):
    seg = segkit.segment(
        flag()[..., :: 1 if channels == "bgr" else -1], KMeans(2), channels=channels
    )
    for ax in plot.comparison(seg).axes:
        assert ax.images[0].get_array()[0, [0, -1]].tolist() == [[255, 0, 0], [0, 0, 255]]
    assert decoded(seg._repr_png_())[0, [0, -1]].tolist() == [[0, 0, 255], [255, 0, 0]]


def test_the_palette_shows_shares_of_the_valid_pixels():
    mask = np.ones((40, 80), bool)
    mask[:, :30] = False
    (ax,) = plot.palette(segkit.segment(flag(), KMeans(2), mask=mask)).axes
    assert ax.images[0].get_array()[0].mean(axis=0).tolist() == pytest.approx([0.6, 0, 0.4])
    assert [text.get_text() for text in ax.texts] == ["1\n60%", "2\n40%"]


def test_hidden_pixels_are_not_shown():
    seg = segkit.segment(flag(), KMeans(1), mask=flag()[..., 2])
    blue, _, red = decoded(seg._repr_png_()).transpose(2, 0, 1)
    assert (blue <= red).all()


def test_centres_are_marked_where_they_are():
    seg = segkit.segment(NOISE[..., :3], KMeans(5), space="rgb")
    ax = plot.pixels(seg).axes[0]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("green", "blue")
    marks = {int(text.get_text()): text.get_position() for text in ax.texts}
    np.testing.assert_allclose([marks[label] for label in range(1, 6)], seg.centers[:, 1:])


def test_class_names_stay_text_and_absent_classes_are_listed():
    seg = segkit.segment(flag(), KMeans(2))
    tally = seg.tally._replace(totals=np.pad(seg.tally.totals, ((0, 1), (0, 0))))
    names = ("", r"$\nonsense^$", "_two\nlines", "unknown")
    figure = plot.summary(
        replace(seg, tally=tally, kind=Kind.CLASS, legend=Legend(names, distinct_colors(3)))
    )
    drawn(figure)
    legend = [text.get_text() for text in figure.axes[2].get_legend().get_texts()]
    assert legend == [r"1  $\nonsense^$: 75.0%", "2  _two lines: 25.0%", "3  unknown: 0.0%"]


def test_many_points_are_thinned_without_losing_a_rare_cluster():
    points, labels = np.random.default_rng(0).normal(size=(300_000, 2)), np.zeros(300_000, int)
    points[1234], labels[1234] = (50, 50), 1
    shown = plot.clusters(points, labels).axes[0].collections[0].get_offsets()
    assert len(shown) < 6000
    assert [50, 50] in shown.tolist()


@pytest.mark.parametrize("n_dims", [1, 2, 5])
def test_points_and_paths_in_any_dimension(n_dims):
    points = POINTS[:, :n_dims]
    model = MeanShift(2).fit(points)
    figure = plot.clusters(points, model.labels_, model.cluster_centers_)
    assert sorted(text.get_text() for text in figure.axes[0].texts) == ["0", "1"]
    climbs = plot.paths(model.paths(points), model.labels_)
    starts = [line[0, 0] for line in climbs.axes[0].collections[0].get_segments()]
    np.testing.assert_allclose(sorted(starts), sorted(points[:, 0]))
    assert min(drawn(figure).std(), drawn(climbs).std()) > 5


@pytest.mark.parametrize("labels", [["b", "a"], [-1, 0], [10**12, 5], [True, False]])
def test_any_labels_get_different_colours(labels):
    dots = plot.clusters([[0, 0], [1, 1]], labels).axes[0].collections[0]
    assert len(np.unique(dots.get_facecolor(), axis=0)) == 2


def test_ellipses_lie_at_their_mahalanobis_distance():
    mean, covariance = [3, -1], [[4, 1.5], [1.5, 1]]
    lines = plot.ellipses(mean, covariance, (1, 2.5)).axes[0].lines
    for line, distance in zip(lines, (1, 2.5), strict=True):
        found = distances.mahalanobis(line.get_xydata(), mean, covariance)
        np.testing.assert_allclose(found, distance)


def test_the_elbow_plot_shows_both_curves_and_the_choice():
    result = segkit.elbow(POINTS, range(1, 6))
    figure = plot.elbow(result)
    assert figure.get_suptitle() == "The elbow is at k = 2"
    for ax, costs in zip(figure.axes, (result.inertia, result.distortion), strict=True):
        np.testing.assert_array_equal(ax.lines[0].get_ydata(), costs)
        assert ax.lines[1].get_xydata().tolist() == [[2, costs[1]]]
    assert decoded(figure._repr_png_()).std() > 5


def test_plots_go_on_given_axes_and_change_no_settings():
    settings, figure = dict.copy(matplotlib.rcParams), Figure()
    left, right = figure.subplots(1, 2)
    seg = segkit.segment(NOISE[..., :3], KMeans(3))
    assert plot.pixels(seg, ax=left) is plot.palette(seg, "distinct", ax=right) is figure
    assert (len(left.texts), len(right.texts)) == (3, 3)
    assert dict.copy(matplotlib.rcParams) == settings


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plot.clusters(POINTS, [0, 1]), r"shape \(60,\)"),
        (lambda: plot.clusters(POINTS, centers=[[0, 0]]), "5 columns"),
        (lambda: plot.clusters(POINTS, axis_names=["x"]), "5 names"),
        (lambda: plot.paths([]), "no paths"),
        (lambda: plot.ellipses([[0, 0]], np.eye(3)), "covariances"),
        (lambda: plot.summary(RESULTS["grey"](), "loud"), "mean, distinct"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(SegkitError, match=message):
        call()


@pytest.mark.filterwarnings("error")
def test_names_in_other_scripts_find_a_font():
    # Of matplotlib's own fonts, only STIX has this character; a missing one gives a warning.
    picture = np.arange(48, dtype=np.uint8).reshape(4, 4, 3)
    model = segkit.fit(picture, segkit.KMeans(2)).named({"の": 1})
    assert segkit.plot.palette(model.apply(picture)).png().startswith(b"\x89PNG")
