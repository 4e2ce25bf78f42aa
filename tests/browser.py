"""Chromium for tests. Import the fixtures by name: `from tests.browser import browser, page  # noqa: F401`.

They use Playwright's asynchronous API, so a test can serve pages from its own event loop.
"""

import os
import shutil
from pathlib import Path

import pytest
from playwright.async_api import async_playwright

AXE = Path(__file__).parent / "node_modules" / "axe-core" / "axe.min.js"
PHONE = {"width": 360, "height": 740}
_COMMANDS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")


def _unavailable(reason):
    if os.environ.get("CI"):
        pytest.fail(f"{reason}, and CI must run the browser tests", pytrace=False)
    pytest.skip(f"browser test skipped: {reason}")


def find_chromium():
    return next(filter(None, map(shutil.which, _COMMANDS)), None) or _unavailable("no Chromium on PATH")


@pytest.fixture
async def browser():
    executable = find_chromium()
    async with async_playwright() as playwright:
        chromium = await playwright.chromium.launch(executable_path=executable)
        yield chromium
        await chromium.close()


@pytest.fixture
async def page(browser):
    """A tab that fails its test if a script throws."""
    tab = await browser.new_page()
    tab.set_default_timeout(15_000)
    errors = []
    tab.on("pageerror", lambda error: errors.append(error))
    yield tab
    assert not errors


async def serious_findings(page):
    """What axe finds serious or critical on the open page, as (rule, first offending element)."""
    if not AXE.exists():
        _unavailable("axe-core is missing (run `npm ci --prefix tests`)")
    # Evaluated, not added as a script tag, which a page's content security policy would refuse.
    await page.evaluate(AXE.read_text(encoding="utf-8"))
    report = await page.evaluate("axe.run({resultTypes: ['violations']})")
    found = [finding for finding in report["violations"] if finding["impact"] in ("serious", "critical")]
    return [(finding["id"], finding["nodes"][0]["html"]) for finding in found]


async def scrolls_sideways(page):
    return await page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")
