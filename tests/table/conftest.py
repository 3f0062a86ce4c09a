"""Chromium and Firefox, for the tests marked `browser`."""

import contextlib
import os
import shutil
import threading

import pytest

from hearts_agents.runtime import workers
from hearts_agents.table import analyst
from table.guests import Client, serving
from table.pages import DESKTOP

QUIET = "--disable-background-networking --disable-component-update --disable-sync --disable-quic --no-first-run"
# Like an emulated GPU, the first line only costs time. This list replaces Playwright's, so the second repeats it.
NEEDLESS = """
    InitialWebUI PreloadTopChromeWebUI WebUIOmniboxAimPopup WebUIOmniboxPopup WebUIReloadButton
    AimEnabled DestroyProfileOnBrowserClose MediaRouter NetworkTimeServiceQuerying OptimizationHints PaintHolding
"""
# Pauses are for people: cut the table's to a tenth of the fastest pace. A replay asks again within a fifth of a second.
HURRY = """
    localStorage.pace ??= "fast";
    window.wait ??= setTimeout;
    window.setTimeout = (act, time) => wait(act, document.body.matches(".play") ? time / 10 : Math.min(time, 200));
"""


def program(variable, *names):
    found = filter(None, map(shutil.which, [os.environ.get(variable, names[0]), *names[1:]]))
    return next(found, None) or pytest.fail(f"put {names[0]} on PATH, or name it in ${variable}")


def home_at(folder):
    """Browsers write their caches and settings there."""
    return dict.fromkeys(("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(folder))


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    from playwright.sync_api import sync_playwright

    path, home = program("CHROMIUM", "chromium", "chromium-browser"), home_at(tmp_path_factory.mktemp("chromium"))
    with sync_playwright() as playwright:
        flags = [*QUIET.split(), "--disable-gpu", f"--disable-features={','.join(NEEDLESS.split())}"]
        yield playwright.chromium.launch(executable_path=path, args=flags, env=os.environ | home)


@pytest.fixture
def firefox(tmp_path, monkeypatch):
    """Playwright needs a Firefox of its own, so Mozilla's client drives this one. It downloads to `tmp_path`."""
    from marionette_driver.marionette import Marionette

    for name, folder in home_at(tmp_path).items():
        monkeypatch.setenv(name, folder)
    preferences = {
        "network.dns.disabled": True,
        "ui.prefersReducedMotion": 1,
        "browser.download.folderList": 2,
        "browser.download.dir": str(tmp_path),
        "browser.download.alwaysOpenPanel": False,
    }
    options = {"headless": True, "prefs": preferences, "gecko_log": str(tmp_path), "workspace": str(tmp_path)}
    driver = Marionette(port=0, bin=program("FIREFOX", "firefox", "firefox-esr"), app="fxdesktop", **options)
    try:
        driver.start_session({"timeouts": {"implicit": 60_000}})
        yield driver
    finally:
        driver.instance.close(clean=True)


@pytest.fixture
def no_analysis(monkeypatch):
    """It never answers, so a page that waited for it would hang."""
    ended = threading.Event()
    monkeypatch.setattr(analyst, "review_hand", lambda *_, **__: ended.wait() and [])
    monkeypatch.setattr(workers, "PATIENCE", 0)
    yield
    ended.set()


@pytest.fixture
def visit(browser):
    """Open the page of an app, or of a running server. It must raise no error and fetch nothing from elsewhere."""
    faults = []

    def open_page(app, size=DESKTOP, motion="reduce", ready=".seat", before=lambda page: None):
        url = (app if isinstance(app, Client) else stack.enter_context(serving(app))).url
        page = stack.enter_context(browser.new_context(viewport=size, reduced_motion=motion)).new_page()
        page.add_init_script(HURRY)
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
