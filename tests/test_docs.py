import doctest
import inspect
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import segkit

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = runpy.run_path(str(ROOT / "scripts" / "refresh_reference.py"))["PAGES"]


def examples(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_every_example_runs(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "images", tmp_path / "images")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(code, names)
        else:
            outcome = subprocess.run(["sh", "-ec", code], capture_output=True, text=True)
            assert outcome.returncode == 0, outcome.stderr


@pytest.mark.parametrize("name", REFERENCE)
def test_the_reference_is_current(name):
    written = (ROOT / "docs" / name).read_text("utf-8")
    assert written.split() == REFERENCE[name]().split(), "run scripts/refresh_reference.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_leads_here(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text("utf-8")


def public_things():
    for name in segkit.__all__:
        thing = getattr(segkit, name)
        if inspect.ismodule(thing):
            yield from ((f"{name}.{member}", getattr(thing, member)) for member in thing.__all__)
        else:
            yield name, thing


@pytest.mark.parametrize(("name", "thing"), [pytest.param(*x, id=x[0]) for x in public_things()])
def test_every_public_name_has_an_example_that_runs(name, thing, monkeypatch):
    monkeypatch.chdir(ROOT)
    tests = doctest.DocTestFinder().find(thing, name, globs={"np": np, "segkit": segkit})
    assert tests[0].examples
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    assert sum(runner.run(test).failed for test in tests) == 0
