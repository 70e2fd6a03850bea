"""The page in headless Chromium, handled with the mouse and the keyboard."""

import csv
import re
import zipfile
from pathlib import Path

import cv2
import pytest
from browsing import User, chromium, find_browser
from playwright.sync_api import expect

import segkit

pytestmark = pytest.mark.skipif(
    not find_browser(), reason="the page's tests need Chromium on PATH, or in SEGKIT_BROWSER"
)
COFFEE, COINS, FLAG, OTHER_FLAG, BANDS, BROKEN, LARGE, DISCS = range(8)
# A first run compiles kernels.
PATIENCE = 180_000
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium(find_browser()) as browser:
        yield browser


@pytest.fixture
def user(browser, address):
    with browser.new_context(viewport={"width": 1100, "height": 760}) as context:
        page, faults = context.new_page(), []
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line))
        page.on("request", lambda sent: sent.url.startswith(address) or faults.append(sent.url))
        page.goto(address)
        yield User(page)
        assert faults == []


def begin(user, picture, method):
    user.page.get_by_role("button", name=method, exact=True).click()
    user.page.locator("#strip button").nth(picture).click()
    user.wait()


def same_as_command(user, shell, kind):
    """Return a download's path, once the command that the page shows has written the same."""
    download = user.download(kind)
    shell(user.text("command"))
    written = Path(download.suggested_filename)
    assert download.path().read_bytes() == written.read_bytes()
    return written


def test_the_level_follows_its_slider_and_outlasts_undo_and_a_reload(user, shell):
    user.wait()
    usual = user.text("headline")
    assert usual == f"{segkit.segment('in/0 coffee.jpg').n_labels} regions"
    user.page.mouse.move(*user.on_slider("Regions", 0.5))
    user.page.mouse.down()
    user.page.mouse.move(*user.on_slider("Regions", 0), steps=4)
    expect(user.page.locator("#headline")).to_have_text("1 region")  # The button is still down.
    user.page.mouse.move(*user.on_slider("Regions", 0.7), steps=4)
    user.page.mouse.up()
    user.wait()
    finer = user.text("headline")
    labels = cv2.imread(str(same_as_command(user, shell, "labels")), cv2.IMREAD_UNCHANGED)
    assert finer == f"{labels.max()} regions" != usual

    user.press("Control+z")
    assert user.text("headline") == usual
    user.page.reload()
    user.wait()
    user.push("Redo")
    assert user.text("headline") == finer

    other = User(user.page.context.new_page())
    other.page.goto(user.page.url)
    other.wait()
    other.press("Control+z")
    expect(user.page.locator("#headline")).to_have_text(usual)


def test_the_table_and_the_picture_select_each_other(user, shell):
    begin(user, COFFEE, "Superpixels")
    seg = segkit.segment("in/0 coffee.jpg", segkit.Superpixels(400))
    last = seg.table()[-30]
    user.push("Table")
    x, y = cv2.minMaxLoc(cv2.distanceTransform(seg.mask(last["label"]).view("u1"), 2, 3))[3]
    user.click(x, y)
    expect(user.page.locator("#tip")).to_contain_text(
        f"Region {last['label']}Area{last['area']} px"
    )
    chosen = user.page.locator("tr[aria-selected=true] td:first-child")
    expect(chosen).to_have_text(str(last["label"]))  # It is on a later page of the table.

    user.page.locator("tr[aria-selected=true] + tr").click(modifiers=["Shift"])
    mask = cv2.imread(str(same_as_command(user, shell, "mask")), cv2.IMREAD_GRAYSCALE)
    assert ((mask > 0) == seg.mask([last["label"], last["label"] + 1])).all()
    marked = user.sees(x, y)
    user.press("Escape")
    assert user.sees(x, y)[2] > marked[2] or user.sees(x, y)[1] < marked[1]  # It was yellower.

    user.push("centroid_x")
    leftmost = min(seg.table(), key=lambda row: row["centroid_x"])
    expect(user.page.locator("tbody td").first).to_have_text(str(leftmost["label"]))


def test_clusters_show_their_colours_palette_and_feature_space(user, shell):
    begin(user, FLAG, "k-means")
    user.slide("Clusters (k)", 0.2, 1 / 30)
    assert user.text("headline") == "3 clusters"
    assert user.sees(50, 100) == pytest.approx([200, 40, 40], abs=1)
    expect(user.page.locator("#swatches button")).to_have_text(["33%"] * 3)
    expect(user.page.locator("#axis-y option")).to_have_text(["L", "a", "b"])
    same_as_command(user, shell, "mean")
    user.push("Borders")
    assert max(min(user.sees(x, 100)) for x in (99, 99.3, 99.6)) > 220
    user.push("Mean shift")
    user.slide("Bandwidth", 0.7)
    assert "--bandwidth" in user.text("command")
    same_as_command(user, shell, "table")


def test_the_count_and_its_table_follow_clicks(user, shell):
    begin(user, COINS, "Count")
    assert user.text("headline") == "24 objects"
    user.click(45, 55)
    user.click(100, 55)
    assert user.text("headline") == "22 objects"
    user.click(107, 62)
    assert user.text("facts") == "24 found, 2 removed, 1 added"
    with same_as_command(user, shell, "table").open(encoding="utf-8-sig") as table:
        assert len(list(csv.DictReader(table))) == 23
    user.click(100, 50)  # On the object that was added.
    assert "--add" not in user.text("command")
    user.press("Control+z", "Control+z", "Control+z")
    assert user.text("headline") == "23 objects"


def test_a_box_and_clicks_cut_a_subject_out(user, shell):
    begin(user, DISCS, "Cut out")
    user.drag((30, 40), (150, 160))
    user.click(210, 100)
    user.click(70, 100)
    assert "--keep 210,100 --drop 70,100" in user.text("command")
    cutout = cv2.imread(str(same_as_command(user, shell, "subject")), cv2.IMREAD_UNCHANGED)
    assert cutout[100, [10, 70, 210], 3].tolist() == [0, 0, 255]
    user.click(70, 100)  # On its mark.
    assert "--drop" not in user.text("command")
    same_as_command(user, shell, "trimmed")
    assert user.sees(70, 100) == [200, 40, 40]
    assert {user.sees(x, 10)[0] for x in (3, 7, 11)} == {0xFA, 0xD9}  # The chequerboard.
    user.push("Clear the box and clicks")
    assert user.text("headline") == "Box the subject"


def test_strokes_in_two_pictures_teach_a_model(user, shell):
    name = "<img src=x> 'red'"
    begin(user, FLAG, "Teach")
    user.page.get_by_label("Name of class 1").fill(name)
    user.drag((20, 20), (80, 180))
    user.page.get_by_label("Paint class 2").click()
    user.drag((120, 20), (180, 180))
    assert user.text("headline") == "2 classes"
    user.press(".")
    assert user.text("name").startswith("3 it's &amp; flag.png")
    user.push("Add a class")
    user.drag((220, 20), (280, 180))
    user.page.reload()
    user.wait()
    expect(user.page.locator(".class:not(.is-legend) output")).to_have_text(["33%"] * 3)
    assert user.page.locator("img").count() == 1  # The logo.

    zipfile.ZipFile(user.download("strokes").path()).extractall()
    model = user.download("model").path()
    same_as_command(user, shell, "table")
    assert model.read_bytes() == Path("model.json").read_bytes()
    assert segkit.Model.load(model).names == ("", name, "class 2", "class 3", "unknown")

    user.page.get_by_label("Eraser").click()
    user.slide("Brush width", 0.7)
    user.drag((220, 20), (280, 180))
    assert user.text("headline") == "2 classes"
    user.press(",", "Control+z")
    assert (user.text("headline"), user.text("name")[0]) == ("3 classes", "3")


def test_zooming_reaches_single_pixels_and_dragging_pans(user):
    begin(user, LARGE, "Cut out")
    user.point(1200, 800)
    for _ in range(4):
        user.page.mouse.wheel(0, -600)
    expect(user.page.locator("#zoom")).to_have_text(re.compile(r"\d{4}%"))
    user.point(1200, 800)
    expect(user.page.locator("#pixel")).to_have_text("x 1200, y 800 · 255 / 255 / 255")
    assert user.sees(1200, 800) == [255, 255, 255]
    assert user.sees(1201, 800)[0] < 100

    before = user.on_screen(1200, 800)
    user.page.keyboard.down("Space")
    user.page.mouse.down()
    user.page.mouse.move(before[0] + 100, before[1], steps=3)
    user.page.mouse.up()
    assert user.on_screen(1200, 800) == pytest.approx([before[0] + 100, before[1]], abs=1)
    assert user.text("headline") == "Box the subject"


def test_the_keyboard_alone_can_teach_and_a_draft_comes_first(user):
    begin(user, LARGE, "Teach")
    drafts = []
    user.page.on("request", lambda sent: drafts.append('"draft":true' in (sent.post_data or "")))
    user.page.locator("#canvas").focus()
    user.press("Shift+ArrowDown", *["ArrowLeft"] * 12)
    user.page.get_by_label("Paint class 1").press("ArrowDown")
    user.page.locator("#canvas").focus()
    user.press("Enter")
    assert any(drafts)
    assert user.text("facts").startswith("By colour")
    expect(user.page.locator("#download")).to_be_enabled()
    drafts.clear()
    user.press("2")
    assert (sum(drafts), user.text("headline")) == (1, "8 clusters")
    expect(user.page.locator("#cloud")).to_be_visible()


def test_bands_and_contrast_can_be_chosen(user):
    begin(user, BANDS, "k-means")
    user.push("Original")
    assert user.sees(10, 30)[0] == 255
    assert max(user.sees(90, 30)) < 10
    user.page.get_by_label("Red", exact=True).select_option("5")
    assert user.sees(90, 30)[0] == 255
    user.slide("White", 0.8)
    assert user.sees(90, 30)[0] == pytest.approx(128, abs=3)


def test_errors_come_in_words_and_slow_work_can_be_cancelled(user):
    begin(user, BROKEN, "k-means")
    expect(user.page.locator("#notice[data-tone=error]")).to_contain_text("5 broken.png: ")

    user.page.route("**/results?*", lambda _: None)  # The answer never comes.
    user.page.locator("#strip button").nth(FLAG).click()
    expect(user.page.locator("#notice")).to_contain_text("Clustering…")
    user.push("Cancel")
    expect(user.page.locator("#download")).to_be_disabled()
    user.page.unroute("**/results?*")
    user.push("Run again")
    assert user.text("headline") == "8 clusters"
    expect(user.page.locator("#notice")).to_be_hidden()
