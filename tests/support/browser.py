"""Debian's Chromium under Playwright. Import the fixtures `chromium` and `new_page` to use them."""

import os
import shutil
import socket
import threading
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import uvicorn
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from lentigo_cloud.access.sign_ins import start_sign_in
from lentigo_cloud.web.guards import SESSION_COOKIE

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 375, "height": 740}
PATIENCE_MS = 90_000

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def chromium():
    """Of one module only: while Playwright runs, this thread cannot start an event loop."""
    program = shutil.which("chromium")
    assert program, "chromium is not installed. On Debian: apt install chromium."
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()


@pytest.fixture
def new_page(chromium):
    """Opens a page with cookies of its own, given the options of Playwright's `new_context`.

    The test fails if a script throws, or if a page reaches for another host.
    """
    contexts, faults = [], []

    def on_request(request):
        if urlsplit(request.url).scheme in ("http", "https") and "//127.0.0.1" not in request.url:
            faults.append(f"asked for {request.url}")

    def on_console(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def open_page(**options):
        usual = {"viewport": DESKTOP, "locale": "en-GB", "timezone_id": "UTC"}
        contexts.append(context := chromium.new_context(**usual | options))
        context.set_default_timeout(PATIENCE_MS)
        context.on("request", on_request)
        context.on("console", on_console)
        context.on("weberror", lambda failure: faults.append(str(failure.error)))
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@contextmanager
def serving(app):
    """The address at which a thread of this process serves a web application."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def sign_in(page, home, user, url):
    """Sign a user of `add_person` in at the cloud's `url`, without the cost of a password."""
    with home.database.write() as session:
        secret = start_sign_in(session, user)
    page.context.add_cookies([{"name": SESSION_COOKIE, "value": secret, "url": url}])


def check_page(page, name, *, sizes=()):
    """Nothing serious by axe-core, and no sideways scroll. SCREENSHOTS=DIR keeps pictures."""
    for size in sizes or [page.viewport_size]:
        page.set_viewport_size(size)
        label = f"{name}-{size['width']}" if sizes else name
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{label}.png"), full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), label
    serious = [
        f"{violation['id']}: {node['html']}"
        for violation in Axe().run(page).response["violations"]
        for node in violation["nodes"]
        if violation["impact"] in ("serious", "critical")
    ]
    assert not serious, name
