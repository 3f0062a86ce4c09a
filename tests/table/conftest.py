"""Chromium, for the tests marked `browser`."""

import contextlib
import os
import shutil

import pytest

from table.guests import Client, serving
from table.pages import DESKTOP

QUIET = "--disable-background-networking --disable-component-update --disable-sync --disable-quic --no-first-run"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    found = filter(None, map(shutil.which, [os.environ.get("CHROMIUM", "chromium"), "chromium-browser"]))
    path = next(found, None) or pytest.fail("put chromium on PATH, or name it in $CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET.split())


@pytest.fixture
def visit(browser):
    """Open the page of an app, or of a running server. It must raise no error and fetch nothing from elsewhere."""
    faults = []

    def open_page(app, size=DESKTOP, motion="reduce", ready=".seat", before=lambda page: None):
        url = (app if isinstance(app, Client) else stack.enter_context(serving(app))).url
        page = stack.enter_context(browser.new_context(viewport=size, reduced_motion=motion)).new_page()
        # Pauses are for people: cut them to a tenth.
        page.add_init_script("{ const wait = setTimeout; setTimeout = (act, time) => wait(act, time / 10) }")
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith((url, f"blob:{url}")) or faults.append(request.url))
        before(page)
        page.goto(url, wait_until="commit")
        page.wait_for_selector(ready, state="attached")
        return page

    with contextlib.ExitStack() as stack:
        yield open_page
    assert not faults
