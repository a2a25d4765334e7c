"""Fixtures that drive a real Chromium by mouse and keyboard, and checks of what it shows."""

import shutil

import pytest

WIDTHS = (390, 768, 1280)
"""A phone, a tablet and a laptop."""


@pytest.fixture(scope="session")
def chromium():
    """One browser for the whole run."""
    playwright = pytest.importorskip("playwright.sync_api", reason="needs the `test` extra")
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=["--disable-gpu"])
        yield browser
        browser.close()


@pytest.fixture
def visit(chromium):
    """`visit(address or path, width)` gives a new tab. An error in its scripts fails the test.

    Further options, such as `has_touch`, are those of Playwright's `new_context`.
    """
    contexts, errors = [], []

    def open_tab(address, width=1280, height=800, **options):
        contexts.append(
            chromium.new_context(viewport={"width": width, "height": height}, **options)
        )
        tab = contexts[-1].new_page()
        tab.on("pageerror", lambda error: errors.append(error))
        tab.goto(address if isinstance(address, str) else address.as_uri())
        return tab

    yield open_tab
    for context in contexts:
        context.close()
    assert not errors


def in_window(element):
    """Whether all of a Playwright locator's element lies inside the window."""
    box, window = element.bounding_box(), element.page.viewport_size
    return bool(box) and all(
        box[start] >= -0.5 and box[start] + box[size] <= window[size] + 0.5
        for start, size in (("x", "width"), ("y", "height"))
    )
