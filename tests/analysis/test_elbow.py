import json
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from scipy.spatial.distance import pdist

import segkit
from segkit import KMeans, SegkitError, SegkitWarning
from segkit.cli import cli
from segkit.cluster.elbow import find_elbow

COLORS = [(245, 245, 245), (30, 30, 200), (40, 160, 40), (200, 80, 20), (20, 210, 230), (9, 9, 9)]


def blobs(seed, k, n_dims=2, size=30):
    """Blobs of unequal sizes, at least 8 deviations apart and often many more."""
    rng = np.random.default_rng(seed)
    while pdist(centers := rng.uniform(0, 40 * k ** (1 / n_dims), (k, n_dims))).min() < 8:
        pass
    return np.vstack([rng.normal(c, 1, (rng.integers(size, 4 * size), n_dims)) for c in centers])


def drawing(n_colors):
    picture = np.full((200, 300, 3), COLORS[0], np.uint8)
    for index, color in enumerate(COLORS[1:n_colors]):
        center = (50 + 100 * (index % 3), 50 + 100 * (index // 3))
        cv2.circle(picture, center, 35, color, cv2.FILLED, cv2.LINE_AA)
    return picture


def noisy(picture, deviation):
    noise = np.random.default_rng(0).normal(0, deviation, picture.shape)
    return np.rint(picture + noise).clip(0, 255).astype(np.uint8)


def test_it_finds_the_number_of_blobs_in_95_of_100_sets():
    sets = [(2 + seed % 7, blobs(seed, 2 + seed % 7, 2 + seed % 3)) for seed in range(100)]
    assert sum(segkit.elbow(points, range(1, 11)).k == k for k, points in sets) >= 95


@pytest.mark.parametrize("k", [2, 5, 15])
def test_widening_the_range_moves_nothing(k):
    points = blobs(k, k, size=15)
    narrow, wide = segkit.elbow(points, range(2, k + 1)), segkit.elbow(points, range(1, 25))
    assert narrow.k == wide.k == k
    np.testing.assert_array_equal(narrow.inertia, wide.inertia[1:k])


def test_an_elbow_outside_the_range_is_pointed_to():
    result = segkit.elbow(blobs(0, 6), range(1, 4))
    assert result.k is None
    assert result.verdict.endswith("there is one at k = 6")


def test_one_large_blob_does_not_hide_the_small_ones():
    large = np.random.default_rng(0).normal(size=(1000, 2))
    small = [large[:40] + center for center in [(10, 0), (0, 10), (-10, 0), (0, -10)]]
    assert segkit.elbow(np.vstack([large, *small])).k == 5


@pytest.mark.parametrize("n_dims", [1, 2, 3, 8])
@pytest.mark.parametrize("n_points", [100, 5000])
@pytest.mark.parametrize("kind", ["uniform", "normal"])
def test_noise_has_no_elbow(kind, n_points, n_dims):
    result = segkit.elbow(getattr(np.random.default_rng(0), kind)(size=(n_points, n_dims)))
    assert (result.k, result.verdict) == (None, "No clear elbow")
    assert len(result.inertia) == len(result.distortion) == 12


def test_a_straight_line_has_no_elbow():
    line = SimpleNamespace(inertia=lambda k: 25 - k, n_points=1000, has_gaps=lambda *_: True)
    assert find_elbow(line, range(1, 21)) is None


def test_both_costs_equal_a_plain_sum():
    groups = [np.random.default_rng(n).normal(100 * n, n, (10 * n, 2)) for n in (1, 2, 3)]
    result = segkit.elbow(np.vstack(groups), [3])
    variances = np.array([group.var(axis=0).sum() for group in groups])
    assert result.distortion[0] == pytest.approx(variances.sum())
    assert result.inertia[0] == pytest.approx(variances @ [10, 20, 30])


def test_weights_equal_repeats():
    points = blobs(1, 3)
    counts = np.random.default_rng(0).integers(0, 4, len(points))
    weighted = segkit.elbow(points, [1, 3], counts)
    repeated = segkit.elbow(points.repeat(counts, axis=0), [1, 3])
    np.testing.assert_allclose(weighted.inertia, repeated.inertia)
    np.testing.assert_allclose(weighted.distortion, repeated.distortion)


@pytest.mark.parametrize(
    ("values", "k"),
    [([7], 1), ([0.1] * 50, 1), ([0, 1, 10, 11], 2), ([0, 5, 250, 255] * 9, 4), ([0, 1, 2], None)],
)
def test_few_values(values, k):
    result = segkit.elbow(np.reshape(values, (-1, 1)))
    assert result.k == k
    assert result.inertia[-1] == result.distortion[-1] == 0


@pytest.mark.parametrize("n_colors", [2, 4, 6])
@pytest.mark.parametrize(
    "saved",
    [
        lambda picture: picture,
        lambda picture: noisy(picture, 4),
        lambda picture: cv2.imdecode(cv2.imencode(".jpg", picture)[1], cv2.IMREAD_COLOR),
    ],
    ids=["smooth edges", "noise", "jpeg"],
)
def test_auto_finds_the_colours_of_a_drawing(saved, n_colors):
    picture = saved(drawing(n_colors))
    assert segkit.elbow(picture).k == segkit.segment(picture, KMeans("auto")).n_labels == n_colors


@pytest.mark.parametrize("deviation", [0.3, 0.6, 1])
def test_the_levels_of_faint_noise_are_not_clusters(deviation):
    page = noisy(np.tile([[40], [210]], (100, 200)), deviation)
    assert segkit.elbow(page[..., None]).k == 2


def test_auto_says_what_it_used_without_an_elbow():
    ramp = np.tile(np.arange(256, dtype=np.uint8), (20, 1))
    # k equal parts of a ramp leave 1 / k^2 of its variance.
    with pytest.warns(SegkitWarning, match="no clear elbow; using k = 4, which explains 94%"):
        assert segkit.segment(ramp, KMeans("auto"), space="gray").n_labels == 4


def test_a_pictures_sample_estimates_the_cost_of_all_its_pixels():
    picture = noisy(drawing(4), 10)
    whole = segkit.elbow(segkit.pixel_features(picture, "rgb"), range(1, 6))
    sampled = segkit.elbow(picture, range(1, 6), space="rgb")
    np.testing.assert_allclose(sampled.inertia, whole.inertia, rtol=0.05)


def test_masks_and_whitening_apply():
    top_left = np.zeros((200, 300), bool)
    top_left[:100, :100] = True
    assert segkit.elbow(drawing(6), mask=top_left).k == 2
    points = blobs(0, 3)
    assert segkit.elbow(points, [1], whiten=True).inertia[0] == pytest.approx(2 * (len(points) - 1))


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (np.ones((9, 2)), {"ks": 5}, r"range\(1, 13\)"),
        (np.ones((9, 2)), {"ks": [0, 1]}, "at least 1"),
        (np.ones((9, 2)), {"ks": range(1, 10**12)}, "up to k = 256"),
        (np.ones((9, 2)), {"space": "lab"}, "taken for points"),
        (np.ones((90, 90), np.uint8), {}, "points or a grey image"),
        (np.ones((9, 9, 3)), {"sample_weight": np.ones(81)}, "only to points"),
        (np.ones(9), {}, "reshape"),
    ],
)
def test_bad_input_is_named(data, options, message):
    with pytest.raises(SegkitError, match=message):
        segkit.elbow(data, **options)


def run(*arguments):
    return CliRunner().invoke(cli, ["elbow", *map(str, arguments)])


def test_the_command_prints_the_curve_and_saves_a_plot(tmp_path):
    picture, plot = tmp_path / "in.png", tmp_path / "elbow.png"
    cv2.imwrite(picture, drawing(4))
    lines = run(picture, "--max-k", 6, "--plot", plot).stdout.splitlines()
    assert (len(lines), lines[-1]) == (8, "The elbow is at k = 4.")
    assert cv2.imread(plot).std() > 0
    assert "exists" in run(picture, "--plot", plot).stderr
    assert "never overwritten" in run(picture, "--plot", picture, "--force").stderr
    assert run(picture, "--min-k", 5, "--max-k", 2).exit_code == 2


@pytest.mark.parametrize(
    ("text", "encoding", "options"),
    [
        ("0,0.5\n1,0.5\n10,2\n11,2", "ascii", []),
        ("x,y\r\n0,0.5\r\n1,0.5\r\n10,2\r\n11,2\r\n,\r\n", "utf-8-sig", []),
        ("0,0.5\n1,0.5\n10,2\n11,2\n", "utf-8-sig", []),
        (",0,1\n0,0,0.5\n1,1,0.5\n2,10,2\n3,11,2\n", "ascii", []),
        ("Größe;y\n0;0,5\n1;0,5\n10;2\n11;2\n", "cp1252", []),
        ("x\ty\n0\t0.5\n1\t0.5\n10\t2\n11\t2\n", "utf-16", []),
        ('"a, b",0,0.5\nc,1,0.5\nd,10,2\ne,11,2\n', "ascii", ["--bands", "2,3"]),
        ("Plots\n\nx;kind;y;\nm;;kg;\n0;a;0,5;\n1;a;0,5;\n10;b;2;\n11;b;2;\n", "ascii", []),
    ],
)
def test_the_command_reads_tables_as_people_save_them(tmp_path, text, encoding, options):
    (tmp_path / "points.csv").write_bytes(text.encode(encoding))
    result = json.loads(run(tmp_path / "points.csv", "--json", *options).stdout)
    assert result["k"] == 2
    assert result["inertia"][:2] == pytest.approx([103.25, 1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("x,y\n", "no row of numbers"),
        ("1,2\n3\n", "line 2 has 1 cells"),
        ("1,2\n3,\n", "line 2, column 2"),
        ("1,2\nnan,4\n", "line 2, column 1"),
    ],
)
def test_a_bad_table_gets_one_line(tmp_path, text, message):
    (tmp_path / "points.csv").write_text(text)
    result = run(tmp_path / "points.csv")
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert message in result.stderr
