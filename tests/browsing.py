"""`segkit view` in its own process, and its page as a user handles it. Scripts use this too."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome")
_TO_SCREEN = """async ([x, y]) => {
    const { left, top, scale } = (await import("./camera.js")).view();
    const corner = document.getElementById("canvas").getBoundingClientRect();
    return [corner.left + left + (x + 0.5) * scale, corner.top + top + (y + 0.5) * scale];
}"""
_SHOWN_AT = """([x, y]) => {
    const canvas = document.getElementById("picture");
    const corner = canvas.getBoundingClientRect();
    return [...canvas.getContext("2d").getImageData(x - corner.left, y - corner.top, 1, 1).data];
}"""


def find_browser():
    """Return Chromium's path, or None. One that SEGKIT_BROWSER names must exist."""
    if named := os.environ.get("SEGKIT_BROWSER"):
        return shutil.which(named) or named
    return next(filter(None, map(shutil.which, _BROWSERS)), None)


@contextmanager
def chromium(path):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@contextmanager
def serving(*arguments, cwd=None):
    """Yield the address that `segkit view` prints."""
    command = [sys.executable, "-m", "segkit", "view", "--no-open", *map(str, arguments)]
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # An installed package has its bytecode.
    with subprocess.Popen(command, cwd=cwd, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


class User:
    """Points with the real mouse, at pixels of the picture, and waits for the page to follow."""

    def __init__(self, page):
        self.page = page

    def wait(self):
        self.page.evaluate("new Promise(requestAnimationFrame)")
        self.page.wait_for_selector("#stage[aria-busy=false]")

    def on_screen(self, x, y):
        return self.page.evaluate(_TO_SCREEN, [x, y])

    def sees(self, x, y):
        """Return the red, green and blue that the canvas has on a pixel."""
        self.wait()
        return self.page.evaluate(_SHOWN_AT, self.on_screen(x, y))[:3]

    def point(self, x, y):
        self.page.mouse.move(*self.on_screen(x, y))

    def click(self, x, y):
        self.page.mouse.click(*self.on_screen(x, y))
        self.wait()

    def drag(self, start, *points):
        self.point(*start)
        self.page.mouse.down()
        for point in points:
            self.page.mouse.move(*self.on_screen(*point), steps=3)
        self.page.mouse.up()
        self.wait()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        self.wait()

    def push(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()
        self.wait()

    def on_slider(self, title, share):
        box = self.page.get_by_role("slider", name=title).bounding_box()
        return box["x"] + 7 + share * (box["width"] - 14), box["y"] + box["height"] / 2

    def slide(self, title, *shares):
        self.page.get_by_role("slider", name=title).scroll_into_view_if_needed()
        self.page.mouse.move(*self.on_slider(title, shares[0]))
        self.page.mouse.down()
        for share in shares[1:]:
            self.page.mouse.move(*self.on_slider(title, share), steps=3)
        self.page.mouse.up()
        self.wait()

    def text(self, name):
        return self.page.locator(f"#{name}").text_content()

    def download(self, kind):
        self.page.select_option("#file", kind)
        with self.page.expect_download() as coming:
            self.page.click("#download")
        return coming.value
