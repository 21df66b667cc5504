"""Chromium, and the checks that every page gets in it."""

import os
from contextlib import contextmanager
from pathlib import Path

from tests.support import needs

#: With this set to a folder, `inspect` leaves a picture of each page at each width there.
SCREENSHOTS = os.environ.get("TALLYGATE_TEST_SCREENSHOTS")
SIZES = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 390, "height": 844}}

_AXE = needs.NODE_BIN.parent / "axe-core" / "axe.min.js"
_LOOPBACK_ONLY = [
    "--disable-background-networking",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_SERIOUS = """async () => (await axe.run({resultTypes: ["violations"]})).violations
  .filter(found => ["serious", "critical"].includes(found.impact))
  .map(found => [found.id, found.nodes.map(node => node.html + node.failureSummary)])"""


@contextmanager
def launched():
    from playwright.sync_api import sync_playwright

    program = needs.program("chromium")
    if not _AXE.exists():
        needs.missing("axe-core is not installed: run scripts/setup-node")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_LOOPBACK_ONLY)


class Tab:
    """Playwright's page, signed in. A script error, or what the content policy blocks, is a fault."""

    def __init__(self, context, link):
        self.page, self.faults = context.new_page(), []
        self.page.set_default_timeout(15_000)
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("console", self._note)
        self.page.goto(link)
        if "/console/link/" in link:
            self.page.get_by_role("button").click()

    def __getattr__(self, name):
        return getattr(self.page, name)

    def _note(self, message):
        if "Content Security Policy" in message.text:
            self.faults.append(message.text)

    def open(self, area):
        self.page.locator("header nav").get_by_role("link", name=area, exact=True).click()

    def press(self, button):
        self.page.get_by_role("button", name=button).first.click()

    def confirm(self, label):
        self.page.locator("main summary").get_by_text(label, exact=True).first.click()
        self.page.locator("details[open]").get_by_role("button", name="Yes, do it").click()

    def follow(self, link):
        self.page.locator("main").get_by_role("link", name=link).first.click()

    def says(self, text):
        self.page.locator("main").get_by_text(text).first.wait_for()

    def inspect(self, name):
        """Dark on a phone and light on a desktop: axe finds nothing serious, and nothing sticks out."""
        page = self.page
        page.wait_for_load_state()
        page.evaluate(_AXE.read_text())
        for size, scheme in (("phone", "dark"), ("desktop", "light")):
            page.set_viewport_size(SIZES[size])
            page.emulate_media(color_scheme=scheme)
            if SCREENSHOTS:
                page.screenshot(path=Path(SCREENSHOTS, f"{name}-{size}.png"), full_page=True, caret="initial")
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), f"{name} on a {size}"
            assert page.evaluate(_SERIOUS) == [], f"{name} on a {size}"
        assert self.faults == []
