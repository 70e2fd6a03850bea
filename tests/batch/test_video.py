import csv
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from slides import BGR, GLASS, STAIN, noisy, slide

import segkit
from segkit.cli import cli

COFFEE = cv2.imread(str(Path(__file__).parents[2] / "images" / "coffee.jpg"))[::2, ::2]


def changes(results):
    return [np.mean(one.labels != other.labels) for one, other in pairwise(results)]


def write_video(path, frames, codec="MJPG"):
    backend = cv2.CAP_OPENCV_MJPEG if codec == "MJPG" else cv2.CAP_FFMPEG
    size = frames[0].shape[1::-1]
    writer = cv2.VideoWriter(str(path), backend, cv2.VideoWriter.fourcc(*codec), 10, size)
    for frame in frames:
        writer.write(frame)
    writer.release()


def read_video(path):
    capture = cv2.VideoCapture(str(path))
    return [capture.retrieve()[1] for _ in iter(capture.grab, False)]


def run(*arguments):
    return CliRunner().invoke(cli, [str(argument) for argument in arguments])


@pytest.mark.parametrize(("sigma", "gray"), [(3, False), (3, True), (7, False)])
def test_a_still_scene_does_not_flicker(sigma, gray):
    rng, scene = np.random.default_rng(0), COFFEE[..., 1] if gray else COFFEE
    frames = [noisy(scene, sigma, rng) for _ in range(12)]
    model = segkit.fit(frames, segkit.KMeans(8))
    assert max(changes(model.apply_video(frames))) < 0.02
    assert min(changes(model.apply_video(frames, noise=0))) > 0.04


@pytest.mark.parametrize(
    ("name", "codec"), [("a.avi", "MJPG"), ("a.mp4", "mp4v"), ("a.mkv", "FFV1")]
)
def test_a_compressed_still_scene_does_not_flicker(tmp_path, name, codec):
    rng = np.random.default_rng(0)
    write_video(tmp_path / name, [noisy(COFFEE, 3, rng) for _ in range(15)], codec)
    model = segkit.fit(tmp_path / name, segkit.KMeans(8))
    assert max(changes(model.apply_video(tmp_path / name))) < 0.02


@pytest.mark.parametrize("contrast", [12, 150])
def test_a_moving_edge_leaves_no_trail(contrast):
    rng, truths = np.random.default_rng(0), np.zeros((15, 80, 120), int)
    for step, truth in enumerate(truths):
        truth[20:60, 5 + 4 * step : 35 + 4 * step] = 1
    frames = [noisy(np.dstack([80 + contrast * truth] * 3), 2, rng) for truth in truths]
    model = segkit.fit(frames, segkit.KMeans(2))
    for truth, frame, seg in zip(truths, frames, model.apply_video(frames), strict=True):
        assert np.mean(seg.labels != truth + 1) < 0.001
        np.testing.assert_allclose(seg.colors[1], frame[seg.labels == 1].mean(axis=0))


@pytest.fixture
def clip(tmp_path, monkeypatch):
    """An odd-sized video of a growing stain, and a model for it."""
    monkeypatch.chdir(tmp_path)
    frames = np.full((5, 75, 101, 3), BGR[GLASS], np.uint8)
    for step, frame in enumerate(frames):
        frame[:, : 16 * step] = BGR[STAIN]
    write_video(tmp_path / "a: clip.avi", frames)
    assert run("fit", "a: clip.avi", "-k", 2, "-o", "m.json").exit_code == 0
    return "a: clip.avi"


def test_a_video_gives_videos_frames_and_a_table(clip):
    outputs = ["-o", "out.avi", "--overlay", "out.mp4", "--labels", "frames", "--table", "t.csv"]
    assert run("apply", "m.json", clip, *outputs).exit_code == 0
    assert [frame.shape for frame in read_video("out.avi")] == [(75, 101, 3)] * 5
    assert [frame.shape for frame in read_video("out.mp4")] == [(76, 102, 3)] * 5
    with Path("t.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["label"] == "2"]
    assert [(row["frame"], row["time"]) for row in rows] == [
        (str(n + 1), str(n / 10)) for n in range(5)
    ]
    areas = [int(row["area"]) for row in rows]
    assert areas == pytest.approx([75 * 16 * n for n in range(5)], abs=5)  # JPEG rings at the edge.
    labels = cv2.imread("frames/a: clip-000003.png", cv2.IMREAD_UNCHANGED)
    assert np.mean(labels == np.where(np.arange(101) < 32, 2, 1)) > 0.999


def test_frames_are_not_overwritten_unasked(clip):
    assert run("apply", "m.json", clip, "-o", "frames").exit_code == 0
    assert "--force" in run("apply", "m.json", clip, "-o", "frames").stderr
    assert "an input" in run("apply", "m.json", clip, "-o", clip, "--force").stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--labels l.mp4", "cannot hold the labels"),
        ("-o out.png", "name a folder"),
        ("-o out.wmv", "not a video format"),
        ("--page 2", "not for a video"),
        ("other.png", "only input"),
    ],
)
def test_what_does_not_suit_a_video(clip, options, message):
    result = run("apply", "m.json", clip, *options.split())
    assert result.exit_code != 0
    assert message in result.stderr


def test_a_failure_leaves_no_file(clip):
    Path("text.mp4").write_text("not a video")
    assert "not a video" in run("apply", "m.json", "text.mp4", "-o", "out.mp4").stderr
    segkit.fit(slide(0)[0][..., 0], segkit.KMeans(2)).save("gray.json")
    assert (
        "the model is for"
        in run("apply", "gray.json", clip, "-o", "out.mp4", "--table", "t.csv").stderr
    )
    assert {path.name for path in Path().iterdir()} == {clip, "m.json", "text.mp4", "gray.json"}
