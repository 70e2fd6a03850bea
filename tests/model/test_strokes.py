import numpy as np
import pytest
from shapely import LineString, distance, points

import segkit


@pytest.mark.parametrize("width", [1, 2, 3, 8, 25])
def test_a_stroke_covers_what_lies_within_half_its_width(width):
    path = np.random.default_rng(width).integers(-10, 90, (4, 2))
    layer = segkit.paint_strokes((70, 80), [(3, width, path)])
    y, x = np.indices(layer.shape)
    gaps = distance(points(x, y), LineString(path)) - width / 2
    assert set(layer[gaps < -1].tolist()) <= {3}
    assert set(layer[gaps > 1].tolist()) == {0}
    assert layer.any()


@pytest.mark.parametrize(
    "stroke",
    [(65, 1, [(0, 0)]), (1, 0, [(0, 0)]), (1, 1, []), (1, 1, [(0, np.nan)]), (1, 1, [(0, 1e12)])],
)
def test_bad_strokes_are_refused(stroke):
    with pytest.raises(segkit.SegkitError):
        segkit.paint_strokes((5, 5), [stroke])
