"""Retake images/view.jpg, the image of `segkit view`. It needs Chromium."""

import runpy
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BROWSING = runpy.run_path(str(ROOT / "tests" / "browsing.py"))
PICTURES = ("coins.png", "coffee.jpg", "cat.jpg", "rocket.jpg", "stain.jpg")

if __name__ == "__main__":
    with (
        BROWSING["serving"](*PICTURES, cwd=ROOT / "images") as address,
        BROWSING["chromium"](BROWSING["find_browser"]()) as browser,
    ):
        page = browser.new_page(viewport={"width": 1200, "height": 760}, device_scale_factor=1.5)
        page.goto(address)
        user = BROWSING["User"](page)
        user.wait()
        user.press("5", "d")
        page.keyboard.down("Shift")
        user.click(212, 194)
        page.wait_for_selector("#tip")
        page.wait_for_timeout(1000)  # For the thumbnails.
        page.screenshot(path=ROOT / "images" / "view.jpg", quality=85)
