import json

import numpy as np
import pytest
from click.testing import CliRunner

from segkit import SegkitError
from segkit.cli import cli
from segkit.read.points import read_points

POINTS = np.random.default_rng(0).normal([1500, 30], 4, (20, 2)).round(2)
SUMS = "{:.2f},{:.2f}\n".format(*POINTS.sum(axis=0))


def body(line="{x},{y}"):
    rows = (line.format(n=n, key=n * 37 % 101, x=x, y=y) for n, (x, y) in enumerate(POINTS, 1))
    return "".join(row + "\n" for row in rows)


def read(tmp_path, text):
    (tmp_path / "p.csv").write_bytes(text.encode())
    return read_points(tmp_path / "p.csv")


@pytest.mark.parametrize(
    "text",
    [
        "0,1\n" + body(),
        "2019,2020\n" + body(),
        "site,450,550\n" + body("a{n},{x},{y}"),
        "id,x,y\n" + body("{n},{x},{y}"),
        body("{n},{x},{y}"),
        "x,sampleID,y,class\n" + body("{x},{key},{y},2"),
        '"x","y"\n' + body('"{n}",{x},{y}'),
        "name,x,y\n" + body("a,{x},{y}") + "Total," + SUMS + "Mean,1500,30\n",
        "id,x,y\n" + body("{n},{x},{y}") + "Yhteensä," + SUMS,
        "x,y\n" + body() + SUMS,
        "name,x,y\n" + body("Ann,{x},{y}").replace("Ann", "Max", 1),
        "Survey\nYear,2024\n\nx,y\nm,kg\n" + body() + "\nSource: our own\n",
        "# made on day 5\nx,y\n" + body().replace("\n", "\nx,y\n", 1),
        "day,x,y\n" + body("2024-01-{n:02},{x},{y}"),
        "day,x,y\n" + body("{n:02}.01.2024,{x},{y}"),
        "sep=;\nx;y\n" + body("{x};{y}"),
        body("{x}\t{y}").replace(".", ","),
        body('"{x}","{y}"').replace(".", ","),
        body('"{x:,}",{y}'),
        body("{x:_};{y}").replace(".", ",").replace("_", "."),
        body("{x:_};{y}").replace(".", ",").replace("_", "\u00a0"),
        body("{x:.18e} {y:.18e}"),
        body().replace("\n", "\r"),
    ],
    ids=lambda text: text[:24],
)
def test_a_table_gives_its_points_and_nothing_else(tmp_path, text):
    assert read(tmp_path, text).values == pytest.approx(POINTS)


def test_a_first_point_is_not_taken_for_a_header(tmp_path):
    points = np.r_[[[0, 1]], np.random.default_rng(0).integers(0, 9, (30, 2))]
    assert np.array_equal(read(tmp_path, "".join(f"{x},{y}\n" for x, y in points)).values, points)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n" + body().replace(".", ","), "decimal"),
        ("x\ty\n1,500\t3\n2,250\t4\n", "thousands or decimals"),
        ("x,y\n" + body("{x} mm,{y}"), "line 2, column 1"),
        ("x,y\n1500,\n" + body(), "line 2, column 2"),
        ("#DIV/0!,30\n" + body(), "line 1, column 1"),
        ("1500,NA\n" + body(), "line 1, column 2"),
        (body() + "NA,NA\n" + body(), "line 21, column 1"),
        ("plot,x,y\n" + body("{n}0,{x},{y}"), "column 1 rises like an id"),
    ],
    ids=lambda text: text[:24],
)
def test_a_doubtful_table_is_refused(tmp_path, text, message):
    with pytest.raises(SegkitError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize("command", ["elbow", "crosscheck"])
def test_commands_say_what_they_used(tmp_path, command):
    text = "id,x,y\n" + body("{n},{x},{y}").replace("\n5,", "\nSubtotal,9,9\n5,")
    (tmp_path / "p.csv").write_text(text)
    line = [command, str(tmp_path / "p.csv")]
    assert CliRunner().invoke(cli, line).stdout.splitlines()[0] == (
        "Used 20 rows (lines 2-5, 7-22) and columns 2 (x), 3 (y); left out column 1 (id)."
    )
    used = json.loads(CliRunner().invoke(cli, [*line, "--json", "--bands", "1,3"]).stdout)
    assert (used["lines"], used["columns"]) == ([[2, 5], [7, 22]], [1, 3])
