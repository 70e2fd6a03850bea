import pytest

from segkit.support import cores
from segkit.support.parallel import thread_count

V1 = "3:cpuset:/\n2:cpu,cpuacct:/docker/abc\n0::/"


@pytest.mark.parametrize(
    ("groups", "files", "quota"),
    [
        ("0::/", {"cpu.max": "150000 100000\n"}, 2),
        ("0::/", {"cpu.max": "max 100000\n"}, None),
        ("0::/pod/box", {"pod/cpu.max": "5000 100000", "pod/box/cpu.max": "400000 100000"}, 1),
        (V1, {"cpu/cpu.cfs_quota_us": "300000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 3),
        (V1, {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, None),
        (V1, {"cpu/docker/cpu.cfs_quota_us": "2", "cpu/docker/cpu.cfs_period_us": "1"}, 2),
        (None, {}, None),
    ],
)
def test_the_tightest_quota_is_found(tmp_path, groups, files, quota):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | ({"proc/self/cgroup": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert cores.cpu_quota(str(tmp_path)) == quota


def test_threads_follow_the_quota(monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    for quota, count in ((3, 3), (100, 64), (None, 64)):
        monkeypatch.setattr(cores, "cpu_quota", lambda quota=quota: quota)
        assert thread_count() == count
