"""Real Chromium, against the real server on loopback, with a thread that runs its jobs."""

import threading
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from mammetry_workers.access import Role
from tests.support.monitoring import no_flat_plots  # noqa: F401
from tests.support.servers import require
from tests.support.web import site  # noqa: F401

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
PASSWORD = "a long enough password"
PATIENCE_MS = 120_000


@pytest.fixture(scope="module")
def browser():
    chromium = require("chromium", "install your system's chromium package")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@contextmanager
def working(site):  # noqa: F811
    stop = threading.Event()

    def work():
        while not stop.wait(0.05):
            site.drain()

    thread = threading.Thread(target=work)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


@pytest.fixture
def visit(browser):
    """Opens a site as a physicist, who signs in by keyboard.

    The visit fails if a script throws, the content policy is broken, or anything is asked of another host.
    """

    @contextmanager
    def visiting(site):  # noqa: F811
        site.add_user("physicist", PASSWORD, Role.PHYSICIST)
        faults = []
        with (
            site.listening() as url,
            working(site),
            browser.new_context(base_url=url, reduced_motion="reduce") as context,
        ):
            context.set_default_timeout(PATIENCE_MS)
            page = context.new_page()
            page.on("pageerror", lambda error: faults.append(str(error)))
            page.on(
                "console", lambda line: "Content Security Policy" in line.text and faults.append(line.text)
            )
            page.on(
                "request",
                lambda asked: asked.url.startswith((url, "blob:", "data:")) or faults.append(asked.url),
            )
            page.on("response", lambda answer: answer.status >= 500 and faults.append(answer.url))
            page.goto("/")
            expect(page.get_by_label("Name")).to_be_focused()
            page.keyboard.type("physicist")
            page.keyboard.press("Tab")
            page.keyboard.type(f"{PASSWORD}\n")
            page.wait_for_url("/")
            yield page
        assert faults == []

    return visiting
