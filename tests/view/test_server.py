"""The server, spoken to directly."""

import json
import os
import signal
import socket
import subprocess
import threading
import time
import zlib
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest
import tifffile
from browsing import serving
from runs import SEGKIT, run

import segkit
from segkit.support.parallel import map_chunks
from segkit.view.recent import Recent
from segkit.view.routes import application
from segkit.view.server import MOST_REQUEST_BYTES, Server
from segkit.view.session import Session


def ask(address, path="", body=None, headers=None):
    place = urlsplit(address)
    connection = HTTPConnection(place.netloc)
    target = path if path.startswith("/") else place.path + path
    body = json.dumps(body) if isinstance(body, dict) else body
    connection.request("GET" if body is None else "POST", target, body, headers or {})
    with connection.getresponse() as response:
        response.body = response.read()
    connection.close()
    return response


def client_for(pixels, folder):
    tifffile.imwrite(folder / "image.tif", pixels, photometric="minisblack")
    return application(Session([folder / "image.tif"])).test_client()


def test_only_the_secret_address_on_this_machine_is_answered(address):
    place = urlsplit(address)
    assert place.hostname == "127.0.0.1"
    assert len(place.path) > 30
    page = ask(address)
    assert page.status == 200
    assert "default-src 'self'" in page.getheader("Content-Security-Policy")
    for path in ("/", "/pictures", f"{place.path[:-2]}/pictures", "/%C3%A9/"):
        assert ask(address, path).status == 403
    for headers in (
        {"Host": f"example.test:{place.port}"},
        {"Host": "localhost.example.test"},
        {"Origin": "http://example.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ):
        assert ask(address, "pictures", headers=headers).status == 403
    tunnel = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert ask(address, "pictures", headers=tunnel).status == 200


@pytest.mark.parametrize("path", ["../server.py", "..%2Fserver.py", "in/2%20flag.png", "no.js"])
def test_no_file_is_served_by_its_path(address, path):
    assert ask(address, path).status == 404


def test_a_large_request_is_refused_unread(address):
    announced = {"Content-Length": str(MOST_REQUEST_BYTES + 1)}
    assert ask(address, "results", "", announced).status == 413


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("pictures/99", None, "no image 99"),
        ("pictures/5", None, "5 broken.png: "),
        ("pictures/2/pixel/300/0", None, "outside"),
        ("pictures/2/patch?level=0&left=0&top=0&columns=99999&rows=99999", None, "outside"),
        ("pictures/2/patch?level=0&left=0&top=0&columns=9&rows=9&red=4", None, "from 1 to 3"),
        ("results", "{", "truncated"),
        ("results", {"method": "eval", "picture": 2}, "$.method"),
        ("results", {"method": "kmeans", "picture": 2, "k": 10**6}, "<= 256"),
        ("results", {"method": "kmeans", "picture": 4, "space": "lab"}, "5 plain bands"),
        ("results", {"method": "teach", "picture": 2}, "at least two classes"),
    ],
)
def test_a_bad_request_is_told_why(address, path, body, cause):
    response = ask(address, path, body)
    assert (response.status, response.getheader("Content-Type")[:10]) == (400, "text/plain")
    assert cause in response.body.decode()


def test_every_download_is_what_its_command_writes_and_no_file_changes(folder, shell):
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    reading = ["--bands", "5,1", "--pixel-size", "0.5,2um", "--value-range", "-10,6000"]
    with serving("in/4 bands.tif", *reading, cwd=folder) as address:
        recipe = {"method": "kmeans", "picture": 0, "k": 3, "spatial_weight": 0.25}
        result = json.loads(ask(address, "results", recipe).body)
        assert len(result["downloads"]) == 11
        for file in result["downloads"]:
            labels = "1,3" if file["needsSelection"] else ""
            shell(f"{result['commands'][0]} {file['options']} {labels and '--label ' + labels}")
            download = ask(address, f"results/{result['key']}/files/{file['kind']}?labels={labels}")
            assert download.body == Path(file["file"]).read_bytes(), file
    assert before == {path: path.read_bytes() for path in folder.rglob("*.*")}


@pytest.mark.parametrize("settings", [{"diameter": 40.0, "regions": 7}, {"regions": 3000}])
def test_objects_at_any_scale_and_level_are_the_commands(settings, address, shell):
    recipe = {"method": "segment", "picture": 1} | settings
    result = json.loads(ask(address, "results", recipe).body)
    shell(f"{result['commands'][0]} --table t.csv")
    assert ask(address, f"results/{result['key']}/files/table").body == Path("t.csv").read_bytes()


@pytest.mark.parametrize("level", [0, 1, 3])
def test_patches_are_the_cells_means_and_their_middle_labels(level, tmp_path):
    pixels = np.random.default_rng(level).integers(0, 256, (301, 203), np.uint8)
    pixels = cv2.normalize(cv2.GaussianBlur(pixels, (0, 0), 2), None, 0, 255, cv2.NORM_MINMAX)
    client, step = client_for(pixels, tmp_path), 1 << level
    rows, columns = -(-301 // step) - 3, -(-203 // step) - 2
    patch = {"level": level, "left": 2, "top": 3, "columns": columns, "rows": rows}

    def cells(plane):
        padded = np.pad(plane, ((0, -301 % step), (0, -203 % step)), "edge")
        return padded.reshape(rows + 3, step, columns + 2, step)[3:, :, 2:]

    file = np.frombuffer(client.get("/pictures/0/patch", query_string=patch).data, np.uint8)
    error = cv2.imdecode(file, cv2.IMREAD_GRAYSCALE) - cells(pixels).mean(axis=(1, 3))
    assert np.abs(error).mean() <= (3 if level else 0)  # Reduced patches are JPEG.

    key = client.post("/results", json={"method": "superpixels", "picture": 0}).json["key"]
    packed = client.get(f"/results/{key}/labels", query_string=patch).data
    labels = segkit.segment(pixels, segkit.Superpixels(400)).labels
    middles = cells(labels)[:, step // 2, :, step // 2]
    assert np.frombuffer(zlib.decompress(packed), "<u2").tolist() == middles.ravel().tolist()


@pytest.mark.parametrize("dtype", [np.int16, np.uint32, np.float32, np.float64])
def test_any_depth_fills_the_screens_range_and_missing_pixels_are_clear(dtype, tmp_path):
    pixels = np.tile(np.linspace(1000, 3000, 400), (400, 1)).astype(dtype)
    if has_gaps := pixels.dtype.kind == "f":
        pixels[:50] = np.nan
    file = client_for(pixels, tmp_path).get("/pictures/0/thumbnail").data
    shown = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_UNCHANGED)
    assert int(shown[-1, -1, 0]) - int(shown[-1, 0, 0]) > 120
    assert shown[[0, -1], 0, 3:].ravel().tolist() == ([0, 255] if has_gaps else [])


def test_a_draft_gives_no_download_and_an_unknown_result_is_gone(address):
    strokes = [{"picture": 6, "label": n, "width": 20, "points": [[700 * n, 99]]} for n in (1, 2)]
    recipe = {"method": "teach", "picture": 6, "names": ["a", "b"], "strokes": strokes}
    draft = json.loads(ask(address, "results", recipe | {"draft": True}).body)
    assert draft["isDraft"]
    assert ask(address, f"results/{draft['key']}/files/labels").status == 400
    assert ask(address, "results/0123/rows").status == 410


def test_work_stops_when_its_request_is_dropped(folder, monkeypatch):
    has_begun, has_ended, n_done = threading.Event(), threading.Event(), []

    def endless(*_, **__):
        has_begun.set()
        try:
            map_chunks(lambda *_: n_done.append(time.sleep(0.01)), 6000, 1)
        finally:
            has_ended.set()

    monkeypatch.setattr(segkit, "segment", endless)
    with Server(Session([folder / "in" / "2 flag.png"])) as server:
        threading.Thread(target=server.run, daemon=True).start()
        place = urlsplit(server.address)
        connection = HTTPConnection(place.netloc)
        connection.request("POST", f"{place.path}results", '{"method": "kmeans", "picture": 0}')
        assert has_begun.wait(60)
        connection.close()
        assert has_ended.wait(120)
    assert len(n_done) < 3000


def test_what_cannot_be_served_is_refused_in_one_line(folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert "missing.png: no such file" in run("view missing.png --no-open", 1).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"cannot use port {port}" in run(f"view in --no-open --port {port}", 1).stderr


@pytest.mark.skipif(os.name == "nt", reason="needs SIGINT and a shell script")
def test_the_browser_is_given_the_address_and_ctrl_c_ends_quietly(folder, tmp_path):
    os.mkfifo(opened := tmp_path / "opened")
    (browser := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" > "{opened}"\n')
    browser.chmod(0o700)
    with subprocess.Popen(
        [*SEGKIT, "view", folder / "in"],
        env=os.environ | {"BROWSER": str(browser)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            address = process.stdout.readline()
            assert address
            assert opened.read_text() == address
            assert ask(address.strip(), "pictures/0").status == 200
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=30)[1]


def test_the_least_lately_used_gives_way_once_the_budget_is_spent():
    recent = Recent(10, len, least=1)
    for key in "abac":
        recent.get(key, lambda: "four")
    assert [bool(recent.find(key)) for key in "abc"] == [True, False, True]
    assert recent.get("d", lambda: "more than the budget") == recent.find("d")
    assert recent.find("c") is None
