import csv
import struct
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from click.testing import CliRunner

import segkit
from segkit.cli import cli
from segkit.read.video import Video

# Red, green, blue and skin, in BGR.
SCENE = np.array([[[30, 30, 220], [40, 200, 40]], [[210, 60, 30], [120, 160, 225]]], np.uint8)
SCENE = SCENE.repeat(24, axis=0).repeat(32, axis=1)
STEADY = np.arange(50) / 25
UNEVEN = np.r_[np.arange(10), 10 + np.arange(20) / 25]
CODECS = {
    ".mp4": "libx264",
    ".mkv": "libx264",
    ".avi": "libx264",
    ".mts": "libx264",
    ".wmv": "wmv2",
}


def write(path, times=STEADY, sound=0, planes=None, **tags):
    options = {"movflags": "+faststart"} if path.suffix == ".mp4" else {}
    form = "mpegts" if path.suffix == ".mts" else None
    noise = np.random.default_rng(0).integers(0, 4, (len(times), *SCENE.shape), np.uint8)
    with av.open(str(path), "w", form, container_options=options) as container:
        stream = container.add_stream(CODECS[path.suffix], 25, {"qmax": "4", "g": "25"})
        stream.cctx.height, stream.cctx.width = SCENE.shape[:2]
        for name, value in tags.items():
            setattr(stream.cctx, name, value)
        audio = container.add_stream("mp2", 32000, layout="mono") if sound else None
        for time, grain in zip(times, noise, strict=True):
            pixels = (SCENE + grain, "bgr24") if planes is None else (planes, "yuv420p")
            frame = av.VideoFrame.from_ndarray(*pixels)
            frame.pts, frame.time_base = round(25 * time), Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if audio:
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 32000 * sound), "i2"), layout="mono")
            silence.sample_rate, silence.pts = 32000, 0
            container.mux(audio.encode(silence) + audio.encode())
    return path


def starts(path):
    return [timing.start for timing, _ in Video.open(path).timed_frames()]


def color_error(pixels, expected=SCENE):
    assert pixels.shape == expected.shape
    return np.abs(pixels[8::16, 8::16] - expected[8::16, 8::16].astype(int))[::2].max()


@pytest.mark.parametrize("suffix", CODECS)
@pytest.mark.parametrize("sound", [0, 5])
def test_an_intact_video_is_not_called_cut_short(tmp_path, suffix, sound):
    assert starts(write(tmp_path / f"a{suffix}", sound=sound)) == pytest.approx(STEADY)


def test_a_lossless_trim_starts_where_it_was_cut(tmp_path):
    path = write(tmp_path / "a.mp4", STEADY - 0.8)
    assert starts(path) == pytest.approx(STEADY[:30])
    assert Video.open(path).n_frames == 30


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
def test_half_a_file_is_called_cut_short(tmp_path, suffix):
    path = write(tmp_path / f"a{suffix}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.warns(segkit.SegkitWarning, match=r"of 2.0 seconds; it may be cut short"):
        assert 10 < len(starts(path)) < 45


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((-1, 0, 0, 1), SCENE[:, ::-1]),
        ((1, 0, 0, -1), SCENE[::-1]),
        ((-1, 0, 0, -1), SCENE[::-1, ::-1]),
        ((0, 1, -1, 0), cv2.rotate(SCENE, cv2.ROTATE_90_CLOCKWISE)),
        ((0, -1, 1, 0), cv2.rotate(SCENE, cv2.ROTATE_90_COUNTERCLOCKWISE)),
        ((0, 1, 1, 0), SCENE.swapaxes(0, 1)),
        ((0, -1, -1, 0), SCENE.swapaxes(0, 1)[::-1, ::-1]),
    ],
)
def test_frames_are_turned_and_mirrored(tmp_path, matrix, shown):
    path = write(tmp_path / "a.mp4", STEADY[:3])
    content = bytearray(path.read_bytes())
    a, b, c, d = (value << 16 for value in matrix)
    struct.pack_into(">5i", content, content.index(b"tkhd") + 44, a, b, 0, c, d)
    path.write_bytes(content)
    assert max(color_error(frame.pixels, shown) for frame in Video.open(path).frames()) < 9


@pytest.mark.parametrize("is_full", [False, True])
@pytest.mark.parametrize(
    ("tag", "red", "blue"), [(1, 0.2126, 0.0722), (6, 0.299, 0.114), (9, 0.2627, 0.0593)]
)
def test_colours_follow_the_files_matrix_and_range(tmp_path, tag, red, blue, is_full):
    luma = SCENE @ [blue, 1 - red - blue, red]
    chroma = [(SCENE[..., c] - luma)[::2, ::2] / (2 - 2 * k) for c, k in ((0, blue), (2, red))]
    luma, gain = (luma, 1) if is_full else (16 + luma * 219 / 255, 224 / 255)
    planes = np.concatenate([luma, *(128 + gain * plane for plane in chroma)], axis=None)
    planes = planes.round().astype(np.uint8).reshape(-1, SCENE.shape[1])
    path = write(tmp_path / "a.mp4", [0], planes=planes, colorspace=tag, color_range=1 + is_full)
    assert color_error(next(Video.open(path).frames()).pixels) <= 3


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [(".mp4", "h264"), (".mov", "h264"), (".webm", "vp9"), (".avi", "mjpeg"), (".mkv", "ffv1")],
)
@pytest.mark.parametrize("times", [STEADY[:10], UNEVEN], ids=["steady", "uneven"])
def test_outputs_keep_the_times_and_colours(tmp_path, monkeypatch, suffix, codec, times):
    monkeypatch.chdir(tmp_path)
    segkit.fit(write(Path("in.mkv"), times), segkit.KMeans(4)).save("m.json")
    line = f"apply m.json in.mkv -o out{suffix} --table t.csv --label 1"
    assert CliRunner().invoke(cli, line.split()).exit_code == 0
    rows = csv.DictReader(Path("t.csv").read_text().splitlines())
    assert [float(row["time"]) for row in rows] == pytest.approx(times)
    with av.open(f"out{suffix}") as container:
        assert container.streams.video[0].cctx.name == codec
        assert container.duration / 1e6 == pytest.approx(times[-1] + 0.04, abs=0.002)
    assert starts(f"out{suffix}") == pytest.approx(times)
    first = next(Video.open("in.mkv").frames()).pixels
    assert color_error(next(Video.open(f"out{suffix}").frames()).pixels, first) <= 6
