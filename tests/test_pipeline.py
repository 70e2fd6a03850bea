"""What a method has to be, and what `segment` does around it."""

import numpy as np
import pytest

import segkit
from segkit import SegkitError, Segmentation


class Threshold:
    def segment(self, image, *, level=128):
        return Segmentation.from_labels(image, 1 + (image.pixels > level), kind="cluster")


ROW = np.array([[0, 100, 200, 250]], np.uint8)


def test_a_method_is_one_function_with_its_own_options():
    assert segkit.segment(ROW, Threshold()).labels.tolist() == [[1, 1, 2, 2]]
    seg = segkit.segment(ROW, Threshold(), level=50, mask=ROW < 250, pixel_size=(2, 3, "mm"))
    assert seg.labels.tolist() == [[1, 2, 2, 0]]
    assert [(row["physical_area"], row["unit"]) for row in seg.table()] == [(6, "mm"), (12, "mm")]


def test_only_options_that_were_given_are_refused():
    segkit.segment(ROW, Threshold(), whiten=False, spatial_weight=0, min_size=1, space=None)
    for option in ({"whiten": True}, {"min_size": 2}, {"levle": 3}):
        with pytest.raises(SegkitError, match=f"{next(iter(option))} does not apply to Threshold"):
            segkit.segment(ROW, Threshold(), **option)


@pytest.mark.parametrize("method", [Threshold, "kmeans", segkit.Whitener()])
def test_what_is_no_method_is_refused(method):
    with pytest.raises(SegkitError, match="method must be"):
        segkit.segment(ROW, method)


def test_each_result_states_its_kind():
    clusters = segkit.segment(ROW, segkit.KMeans(2))
    classes = segkit.fit(ROW, segkit.KMeans(2)).apply(ROW)
    objects = Segmentation.from_labels(ROW, ROW > 0)
    results = segkit.segment(ROW), clusters, clusters.regions(), classes, objects
    assert [seg.kind for seg in results] == ["region", "cluster", "region", "class", "object"]
