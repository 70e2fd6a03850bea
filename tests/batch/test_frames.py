from pathlib import Path

import cv2
import numpy as np
from runs import rows, run


def test_a_shorter_video_leaves_no_old_frames_and_is_counted_by_frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for length in (4, 2):
        writer = cv2.VideoWriter("v.avi", cv2.VideoWriter.fourcc(*"MJPG"), 10, (16, 16))
        for _ in range(length):
            writer.write(np.full((16, 16, 3), 90, np.uint8))
        writer.release()
        run("kmeans v.avi -k 1 --labels frames --counts n.csv --force")
    Path("v.avi").write_text("no video")
    run("kmeans v.avi -k 1 --labels frames --force", status=1)
    assert sorted(path.stem for path in Path("frames").iterdir()) == ["v-000001", "v-000002"]
    assert [list(row.values()) for row in rows("n.csv")] == [
        ["v.avi", "1", "0.0", "1", "256.0", "256"],
        ["v.avi", "2", "0.1", "1", "256.0", "256"],
    ]
