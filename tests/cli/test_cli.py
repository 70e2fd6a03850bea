import csv
import json
import os
import pty
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from image_files import GREY, LABELS, RGB, all_cases, by_pillow, tiff
from pycocotools.coco import COCO

import segkit
from segkit.batch.job import Task
from segkit.batch.outputs import Outputs
from segkit.batch.plan import plan_targets
from segkit.batch.run import Batch
from segkit.cli import COMMANDS, cli, options
from segkit.image import color
from segkit.pipeline import Segmenter
from segkit.read.inputs import find_inputs
from segkit.read.options import ReadOptions
from segkit.support.parallel import Workers
from segkit.support.signature import LEDGER

CAT = str(Path(__file__).parents[2] / "images" / "cat.jpg")
SEGKIT = [sys.executable, "-m", "segkit"]
PATCHES = LABELS["patches"] + 1


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_picture(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    put("a.png")


def put(name, data=None):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(by_pillow(RGB, "PNG") if data is None else data)


def run(line, *more, status=0):
    outcome = CliRunner().invoke(cli, [*line.split(), *more], catch_exceptions=False)
    assert outcome.exit_code == status, outcome.output
    return outcome


def files(folder="."):
    found = (path for path in Path(folder).rglob("*") if path.is_file() and path.name != LEDGER)
    return sorted(str(path.relative_to(folder)) for path in found)


def load(name):
    return cv2.imread(name, cv2.IMREAD_UNCHANGED)


def rows(name):
    return list(csv.DictReader(Path(name).read_text("utf-8-sig").splitlines()))


@pytest.mark.parametrize(
    ("line", "method", "settings"),
    [
        ("kmeans", ("KMeans", 8), {}),
        (
            "kmeans -k 3 --init random --restarts 1 --seed 4 --space rgb --min-size 9",
            ("KMeans", 3, "random", 1, 300, 1e-4, 4),
            {"space": "rgb", "min_size": 9},
        ),
        (
            "kmeans -k 3 --spatial-weight 0.5 --whiten --exact",
            ("KMeans", 3),
            {"spatial_weight": 0.5, "whiten": True, "exact": True},
        ),
        ("meanshift --bandwidth 6 --kernel flat", ("MeanShift", 6, "flat"), {}),
        ("segment --regions 7", ("SpatialMeanShift",), {"n_regions": 7}),
        (
            "segment --spatial-radius 5 --color-radius 6 --detail 1",
            ("SpatialMeanShift", 5, 6, 1),
            {},
        ),
        ("segment --no-merge", ("SpatialMeanShift", None, None, 0, False), {}),
    ],
)
def test_commands_give_what_the_library_gives(line, method, settings):
    run(f"{line} -o out.png --labels labels.npy", CAT)
    seg = segkit.segment(CAT, getattr(segkit, method[0])(*method[1:]), **settings)
    assert np.array_equal(np.load("labels.npy"), seg.labels)
    assert np.array_equal(load("out.png"), seg.render())


def test_summary_and_a_new_name():
    outcome = run("kmeans a.png -k 4")
    assert outcome.stdout.splitlines()[:2] == [
        "a.png: 48x32, 4 clusters",
        "   1  #c82828   50.0%  768 px",
    ]
    assert outcome.stderr == "Wrote a-kmeans.png\n"
    assert run("kmeans a.png -k 4 --quiet").output == ""
    assert files() == ["a-kmeans-2.png", "a-kmeans.png", "a.png"]


def test_k_can_be_left_to_the_elbow():
    put("noise.png", by_pillow(np.random.default_rng(0).integers(0, 256, RGB.shape, "u1"), "PNG"))
    outcome = run("kmeans a.png noise.png -k auto")
    assert outcome.stdout.startswith("a.png: 48x32, 4 clusters")
    assert outcome.stderr.startswith("warning: noise.png: no clear elbow")
    assert files("segkit-kmeans") == ["a.png", "noise.png"]


def test_json():
    record = json.loads(run("meanshift a.png --bandwidth 5 --json -o out.png").stdout)
    assert (record["n_labels"], record["bandwidth"], record["outputs"]) == (
        4,
        5,
        {"mean": "out.png"},
    )
    assert [row["area"] for row in record["labels"]] == [768, 384, 256, 128]
    good, bad = json.loads(run("kmeans a.png gone.png -k 4 --json -o out", status=1).stdout)
    assert (good["n_labels"], bad["file"], "no such file" in bad["error"]) == (4, "gone.png", True)


def test_every_output_into_one_folder():
    kinds = "-o --distinct --overlay --labels --geojson --plot --cutout --save-mask"
    run("kmeans a.png -k 4 --at 40,2 --label 1,2 " + " ".join(f"{o} out" for o in kinds.split()))
    tags = ["cutout", "distinct", "geojson", "labels", "mask", "mean", "overlay", "plot"]
    assert [Path(name).stem for name in files("out")] == [f"a-{tag}" for tag in tags]
    assert np.array_equal(load("out/a-mask.png") > 0, PATCHES != 3)
    assert np.array_equal(load("out/a-cutout.png")[..., 3] > 0, PATCHES != 3)


def test_pieces():
    put("row.png", by_pillow(np.array([[0, 0, 255, 0, 0]], np.uint8), "PNG"))
    run("kmeans row.png -k 2 --pieces --table t.csv")
    assert [row["area"] for row in rows("t.csv")] == ["2", "2", "1"]


def test_a_folder_of_every_kind_of_file():
    cases = all_cases()
    for name, (data, _) in cases.items():
        put(f"in/{name}", data)
    put("in/notes.txt", b"Not an image.")
    outcome = run("kmeans in -k 4 --page 1 --labels out --labels-format npy --json", status=1)
    records = {Path(record["file"]).name: record for record in json.loads(outcome.stdout)}
    assert records.keys() == cases.keys()
    for name, (_, expected) in cases.items():
        if "error" in expected:
            assert expected["error"] in records[name]["error"].removeprefix(f"in/{name}")
        else:
            agreement = (
                np.load(records[name]["outputs"]["labels"]) == LABELS[expected["labels"]] + 1
            )
            assert agreement.mean() >= (0.95 if expected.get("tolerance") else 1), name


def test_selecting_what_counts():
    put("left.png", by_pillow(PATCHES % 2 == 1, "PNG"))
    put("stack.tif", tiff(np.stack([GREY * 0, GREY]), photometric="minisblack"))
    for line, areas in {
        "a.png --mask left.png": [768, 256],
        "a.png --bands 1 --nodata 200": [384, 256, 128],
        "stack.tif --page 1": [1536],
        "stack.tif --pages-as-bands": [768, 384, 256, 128],
    }.items():
        record = json.loads(run(f"kmeans {line} -k 4 --json").stdout)
        assert [row["area"] for row in record["labels"]] == areas


def test_a_folder_of_masks():
    for name, label in (("x/a", 1), ("y/a", 2)):
        put(f"in/{name}.jpg")
        put(f"masks/{name}.png", by_pillow(label == PATCHES, "PNG"))
    put("in/b.png")
    outcome = run("kmeans in -r -k 1 --mask masks --table t.csv", status=1)
    assert [row["area"] for row in rows("t.csv")] == ["768", "384"]
    assert "one image named b.*" in outcome.stderr


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("kmeans gone.png", 1, "gone.png: no such file"),
        ("kmeans text.png", 1, "not an image"),
        ("kmeans text.png --table t.csv --coco c.json", 1, "not an image"),
        ("kmeans empty", 1, "no images"),
        ("kmeans a.png --mask gone.png", 1, "no such file"),
        ("kmeans a.png --mask small.png", 1, "48x32"),
        ("kmeans a.png --mask black.png", 1, "no pixel is left"),
        ("kmeans a.png --max-pixels 100", 1, "limit"),
        ("kmeans a.png -o a.png --force", 1, "never overwritten"),
        ("kmeans a.png -o link.png --force", 1, "never overwritten"),
        ("kmeans a.png --mask black.png -o black.png --force", 1, "never overwritten"),
        ("kmeans a.png -o new.png --overlay text.png", 1, "--force"),
        ("kmeans a.png -o text.png/new.png", 1, "not a folder"),
        ("kmeans a.png -o new.png --labels new.jpg", 1, "lossless"),
        ("kmeans a.png -o new.xyz", 1, ".png"),
        ("kmeans a.png --table new.xlsx", 1, ".csv"),
        ("kmeans a.png -k 4 --labels l.png --cutout new.png --at 99,0", 1, "outside"),
        ("kmeans a.png -k 4 --cutout new.png --label 5", 1, "no label 5"),
        ("kmeans a.png -k 0", 2, "at least 1"),
        ("kmeans a.png --spatial-weight nan", 2, "at least 0"),
        ("meanshift a.png --bandwidth 0", 2, "above 0"),
        ("kmeans a.png --at 1", 2, "X,Y"),
        ("kmeans a.png --at 1,1", 2, "--cutout"),
        ("kmeans a.png --cutout new.png", 2, "--at"),
        ("kmeans a.png --force --skip-existing", 2, "contradict"),
        ("kmeans a.png --page 1 --pages-as-bands", 2, "contradict"),
        ("kmeans a.png -o new.png --format tif", 2, "contradict"),
        ("kmeans a.png --labels new --format tif", 2, "--labels-format"),
        ("kmeans a.png --value-range 9,1", 2, "smaller"),
        ("segment a.png --regions 3 --no-merge", 2, "give one"),
        ("kmeans a.png -o new.png --overlay ./new.png", 2, "two outputs"),
        ("kmeans a.png --table new.json --coco new.json", 2, "two outputs"),
        ("kmeans a.png small.png -o new.png", 2, "folder"),
        ("kmeans", 2, "INPUT"),
        ("kmean a.png", 2, "No such command"),
    ],
)
def test_bad_input_takes_one_line_and_leaves_nothing(line, status, words):
    put("text.png", b"Not an image.")
    put("small.png", by_pillow(GREY[:5], "PNG"))
    put("black.png", by_pillow(GREY * 0, "PNG"))
    Path("empty").mkdir()
    os.link("a.png", "link.png")
    before = {name: Path(name).read_bytes() for name in files()}
    outcome = run(line, status=status)
    (message,) = outcome.output.splitlines()
    assert message.startswith("error: ")
    assert words in message
    assert {name: Path(name).read_bytes() for name in files()} == before


def test_read_only_folder_is_refused_before_the_work(monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # Root may write anywhere.
    assert "read-only" in run("kmeans gone.png -o out.png", status=1).stderr


def test_names_never_collide():
    names = ["x/a.jpg", "x/a.png", "x/A.PNG", "x/a.png.png", "x/sub/a.png", "y/a.png"]
    for index, name in enumerate(names):
        put(name, by_pillow(np.full((2, 2), index, np.uint8), "PNG"))
    run("kmeans x y y/a.png ./x -r -k 1 -o out")
    assert sorted(load(f"out/{name}")[0, 0] for name in files("out")) == list(range(len(names)))
    assert len({name.casefold() for name in files("out")}) == len(names)


@pytest.mark.parametrize("file_format", ["png", "tif", "jpg"])
def test_earlier_outputs_are_no_inputs(file_format):
    run(f"kmeans . -r -k 4 -o . --overlay qc --format {file_format}")
    run("kmeans . -r -k 4 --table t.csv")
    assert files() == [f"a-mean.{file_format}", "a.png", f"qc/a.{file_format}", "t.csv"]
    assert {row["file"] for row in rows("t.csv")} == {"a.png"}


def test_bad_file_is_reported_and_the_rest_are_gathered():
    put("in/1.png", by_pillow(GREY, "PNG"))
    put("in/2.png", b"broken")
    put("in/3.png")
    outcome = run("kmeans in -k 5 -j 3 -o out --table t.csv --coco c.json", status=1)
    assert files("out") == ["1.png", "3.png"]
    starts = [line.split(": ")[:2] for line in outcome.stderr.splitlines()[:3]]
    assert starts == [["warning", "in/1.png"], ["error", "in/2.png"], ["warning", "in/3.png"]]
    gray, *_, colored = rows("t.csv")
    assert (gray["mean_gray"], gray["mean_red"], colored["mean_red"]) == ("100.0", "", "240.0")
    coco = COCO("c.json")
    assert [len(coco.imgToAnns[image]) for image in coco.imgs] == [4, 4]


@pytest.mark.parametrize("table", ["t.csv", "t.json"])
def test_resuming_gives_what_one_run_gives(table):
    put("in/=é.png")
    run(f"kmeans in -k 4 -o out --table {table} --coco c.json")
    put("in/b.png", by_pillow(GREY, "PNG"))
    put("out/=é.png", b"kept")
    run(f"kmeans in -k 4 -o out --table {table} --coco c.json", status=1)
    for counts in ("1 done, 1 skipped", ": 2 skipped"):
        outcome = run(f"kmeans in -k 4 -o out --table {table} --coco c.json --skip-existing")
        assert counts in outcome.stderr
    run(f"kmeans in -k 4 --table whole/{table} --coco whole/c.json")
    for name in (table, "c.json"):
        assert Path(name).read_bytes() == Path("whole", name).read_bytes()
    assert Path("out/=é.png").read_bytes() == b"kept"


def test_resuming_measures_pictures_that_the_table_lacks():
    run("kmeans . -k 4 -o out")
    run("kmeans . -k 4 -o out --table t.csv --skip-existing")
    assert len(rows("t.csv")) == 4


@pytest.mark.parametrize("option", ["--table t.csv", "--table t.json", "--coco c.json"])
@pytest.mark.parametrize(
    "text", [b"file;label\r\na;1\r\n", b"file,label\n,-\n", b'{"a": 1}', b"\xff\xfe"]
)
def test_resuming_leaves_a_foreign_file_alone(option, text):
    put(option.split()[1], text)
    assert "as segkit wrote it" in run(f"kmeans a.png {option} --skip-existing", status=1).stderr
    assert Path(option.split()[1]).read_bytes() == text


def test_names_stay_text():
    names = ["=1+1.png", os.fsdecode(b"caf\xe9.png"), "x\x1b[31m\n[b].png"]
    for name in names:
        put(name)
    outcome = run("kmeans -k 1 -o out --table t.csv --coco c.json --geojson shapes", *names)
    assert files("out") == names
    assert [line.split(": ")[0] for line in outcome.stdout.splitlines()] == [
        "=1+1.png",
        r"caf\xe9.png",
        r"x\x1b[31m\n[b].png",
    ]
    assert [row["file"] for row in rows("t.csv")][:2] == ["'=1+1.png", r"caf\xe9.png"]


def test_jobs_run_in_other_processes():
    put("b.png")
    inputs, outputs = find_inputs([Path()]), Outputs({"labels": Path("out")}, table=Path("t.csv"))
    task = Task(Segmenter(segkit.KMeans(5)), ReadOptions(), outputs)
    batch, results = (
        Batch(inputs, plan_targets(inputs, outputs), task),
        [],
    )
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        batch.run(results.append, Workers(1, executor))
    assert [(result.summary.n_labels, len(result.notes)) for result in results] == [(4, 1)] * 2
    assert np.array_equal(load("out/b.png"), PATCHES)
    assert len(rows("t.csv")) == 8


def test_help_loads_nothing_heavy():
    code = (
        "import sys; from click.testing import CliRunner; from segkit.cli import cli, COMMANDS\n"
        "for words in ([], *([name] for name in COMMANDS)):\n"
        "    assert CliRunner().invoke(cli, [*words, '--help']).exit_code == 0, words\n"
        "print(*{'numpy', 'numba', 'cv2', 'matplotlib'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "\n"
    assert all(name in run("--help").stdout for name in COMMANDS)


def test_choices_are_the_librarys():
    assert (*color.SPACES, "bands") == options.SPACES
    assert str(ReadOptions.max_pixels) in run("kmeans --help").stdout


def on_a_terminal(command):
    leader, follower = pty.openpty()
    environment = os.environ | {"TERM": "xterm-256color", "NO_COLOR": ""}
    with subprocess.Popen(command, stdout=follower, stderr=follower, env=environment):
        os.close(follower)
        shown = b""
        with open(leader, "rb", buffering=0) as screen, suppress(OSError):  # noqa: PTH123
            while chunk := screen.read(4096):
                shown += chunk
    return shown.decode()


def test_terminal_gets_swatches_and_a_progress_bar():
    put("b.png")
    shown = on_a_terminal([*SEGKIT, "kmeans", ".", "-k", "4"])
    assert "\x1b[48;2;200;40;40m" in shown
    assert "1/2" in shown


def test_terminal_is_told_of_compiling_once():
    code = (
        "import numba; from segkit.cli.process import announce_compiling; announce_compiling()\n"
        "numba.njit(lambda: 1)(); numba.njit(lambda: 2)()"
    )
    assert on_a_terminal([sys.executable, "-c", code]).count("compiling") == 1


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_interruption_leaves_only_whole_files(interruption):
    Path("in").mkdir()
    for index in range(600):
        Path(f"in/{index}.jpg").symlink_to(CAT)
    line = [*SEGKIT, "kmeans", "in", "-o", "out", "--table", "t.csv", "--coco", "c.json"]
    with subprocess.Popen(
        line,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A background job starts with Ctrl-C ignored, and hands that on.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        for _ in range(9):
            process.stdout.readline()
        os.killpg(process.pid, interruption)
        _, errors = process.communicate()
    assert (process.returncode, errors.strip()) == (130, "error: interrupted")
    assert sorted(path.name for path in Path().iterdir()) == [LEDGER, "a.png", "in", "out"]
    assert 0 < len(files("out")) < 600
    assert all(load(f"out/{name}").shape == (300, 451, 3) for name in files("out"))


def test_many_files_give_the_same_with_any_number_of_jobs():
    for index in range(20):
        put(f"in/{index}.png", by_pillow(RGB[index:], "PNG") if index % 9 else b"broken")
    outcomes = []
    for jobs in "12":
        line = [*SEGKIT, "kmeans", "in", "-j", jobs, "-o", "out", "--table", "out/t.csv", "--force"]
        done = subprocess.run(line, capture_output=True, check=False)
        written = {name: Path("out", name).read_bytes() for name in files("out")}
        outcomes.append((done.returncode, len(written), done.stdout, done.stderr, written))
        shutil.rmtree("out")
    assert outcomes[0][:2] == (1, 18)
    assert outcomes[0] == outcomes[1]


def test_file_that_does_not_fit_on_the_disk_leaves_nothing():
    run("kmeans --overlay warm/a.png", CAT)  # Kernels are cached while there is room.
    line = [
        "sh",
        "-c",
        'ulimit -f 40; exec "$@"',
        "sh",
        *SEGKIT,
        "kmeans",
        CAT,
        "--overlay",
        "b.png",
    ]
    outcome = subprocess.run(line, capture_output=True, text=True, check=False)
    assert (outcome.returncode, outcome.stderr) == (
        1,
        f"error: {CAT}: b.png: cannot write: file too large\n",
    )
    assert files() == ["a.png", "warm/a.png"]


@pytest.mark.parametrize("line", ["segment a.png", "figures", "crosscheck a.png"])
def test_a_server_without_libgl_is_told_what_to_install(line):
    put("lacking/cv2.py", b"raise ImportError('libGL.so.1: cannot open shared object file')")
    environment = os.environ | {"PYTHONPATH": "lacking"}
    outcome = subprocess.run([*SEGKIT, *line.split()], env=environment, capture_output=True)
    assert (outcome.returncode, outcome.stderr.count(b"\n")) == (1, 1)
    assert b"opencv-python-headless" in outcome.stderr


def test_a_command_can_use_scipy():
    code = "from segkit.cli import process; process.prepare(); import scipy.ndimage"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_an_error_that_an_interruption_causes_is_that_interruption(monkeypatch):
    def half_done(*_):
        try:
            raise KeyboardInterrupt
        finally:
            raise RuntimeError("cannot release un-acquired lock")

    monkeypatch.setattr(Segmenter, "image", half_done)
    assert run("kmeans a.png", status=130).stderr == "error: interrupted\n"
