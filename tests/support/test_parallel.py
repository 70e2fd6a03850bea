import threading
import time

import numpy as np
import pytest

import segkit
from segkit.cluster.distinct import distinct
from segkit.support.parallel import Workers, map_items


@pytest.mark.parametrize("mapping", [map_items, lambda *job: list(Workers(2).map(*job))])
def test_an_interruption_ends_the_long_item_of_another_thread(mapping):
    has_begun, steps = threading.Event(), []

    def step(index):
        has_begun.set()
        steps.append(index)
        time.sleep(0.01)

    def work(index):
        if index:
            return map_items(step, range(1000))
        has_begun.wait(10)
        raise KeyboardInterrupt

    with segkit.threads(2), pytest.raises(KeyboardInterrupt):
        mapping(work, [0, 1])
    assert 0 < len(steps) < 500


def test_kernels_that_pause_for_ctrl_c_give_the_same(monkeypatch):
    rng = np.random.default_rng(0)
    points = rng.normal(rng.integers(0, 3, (300, 2)) * 9.0)
    methods = segkit.KMeans(20, n_init=1, max_iter=1), segkit.MeanShift(1.5)
    whole = [method.fit(points).cluster_centers_ for method in methods]
    for module in ("seeding", "density"):
        monkeypatch.setattr(f"segkit.cluster.{module}.MOST_WORK_PER_CALL", 5000)
    for method, centers in zip(methods, whole, strict=True):
        np.testing.assert_allclose(method.fit(points).cluster_centers_, centers, atol=1e-3)


def test_distinct_points_are_numpys():
    planes = np.random.default_rng(0).integers(-3, 3, (3, 500)).astype(np.float32)
    expected = np.unique(planes, axis=1, return_inverse=True, return_counts=True)
    for ours, numpys in zip(distinct(planes), expected, strict=True):
        np.testing.assert_array_equal(ours, numpys.reshape(ours.shape))
