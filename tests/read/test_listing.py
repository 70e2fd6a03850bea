from pathlib import Path

from runs import run, stripes


def test_all_that_is_passed_over_is_counted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.png", ".b.png", "._a.png", "deep/c.png"):
        stripes(f"in/{name}", 5, 3)
    for name in ("a.prj", "x.czi", "y.czi", "z.mp4", ".DS_Store", "../only/x.czi"):
        Path("in", name).parent.mkdir(exist_ok=True)
        Path("in", name).write_text("something")
    for line in ("kmeans in -k 2 --table t.csv", "fit in -k 2"):
        assert run(line).stderr.splitlines()[0] == (
            "note: passing over 1 hidden image, 1 subfolder (--recursive looks in them), "
            "2 other files (.czi), 1 video (name each alone)"
        )
    Path("in/link").symlink_to("deep")
    assert "1 linked folder" in run("kmeans in -r -k 2").stderr
    assert "no images here, only 1 other file (.czi)" in run("kmeans only", status=1).stderr
