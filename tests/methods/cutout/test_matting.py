"""Composites whose true opacity and colour are known."""

import cv2
import numpy as np
import pytest

import segkit

FUR, GRASS = np.array([170, 200, 235]), np.array([30, 110, 20])


def ball(n_hairs):
    """Return the opacity of a disc with hairs, drawn large and reduced."""
    rng, large = np.random.default_rng(0), np.zeros((2400, 2400), np.uint8)
    cv2.circle(large, (1200, 1200), 700, 255, -1)
    for angle in rng.uniform(0, 2 * np.pi, n_hairs):
        turns = np.array([angle, angle + rng.normal(0, 0.03)])
        ends = 1200 + [690, rng.uniform(730, 850)] * np.array([np.cos(turns), np.sin(turns)])
        cv2.line(large, *ends.T.astype(int).tolist(), 255, 3)
    return cv2.resize(large, (600, 600), interpolation=cv2.INTER_AREA)[..., None] / 255


@pytest.mark.parametrize(("n_hairs", "most_error"), [(0, 0.04), (700, 0.08)])
@pytest.mark.parametrize("background", ["white", "black"])
def test_the_edge_is_soft_and_keeps_no_fringe(n_hairs, most_error, background):
    alpha = ball(n_hairs)
    light = np.linspace(0.7, 1.3, 600)[:, None]
    photo = np.rint(alpha * FUR + (1 - alpha) * GRASS * light).astype(np.uint8)
    seg = segkit.segment(photo, segkit.Cutout((80, 80, 520, 520)))
    is_mixed = ((alpha > 0) & (alpha < 1))[..., 0]
    assert np.abs(seg.cutout()[..., 3:] / 255 - alpha)[is_mixed].mean() < most_error
    ideal = alpha * FUR + (1 - alpha) * (255 if background == "white" else 0)
    assert np.abs(seg.cutout(background=background) - ideal)[is_mixed].mean() < 200 * most_error


def test_the_input_keeps_its_own_transparency_and_its_inner_pixels():
    alpha = ball(0)
    photo = np.dstack([alpha * FUR + (1 - alpha) * GRASS, np.full((600, 600), 100)]).astype("u1")
    cut = segkit.segment(photo, segkit.Cutout()).cutout()
    assert np.array_equal(cut[200:400, 200:400], photo[200:400, 200:400])
    assert not cut[:100].any()


def test_a_subject_that_is_cut_out_already_stays_whole():
    picture = np.dstack([np.full((600, 600, 3), 250), 255 * ball(0)]).astype(np.uint8)
    assert np.abs(segkit.segment(picture, segkit.Cutout()).mask() - ball(0)[..., 0]).mean() < 0.003
