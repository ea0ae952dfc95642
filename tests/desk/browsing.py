"""Real browsers for the desk's tests. A module's tests share one browser, and may share one server.

A test module names these fixtures as `chromium, page = browsing.chromium, browsing.page`, and then:

    @pytest.fixture(scope="module")
    def server(model_path, tmp_path_factory):
        with running("serve", model_path, "--database", tmp_path_factory.mktemp("desk") / "desk") as server:
            yield server

    def test_something(page, server):
        page.goto(server.address)
        assert accessibility_faults(page) == []
"""

import socket
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.programs import FIREFOX_SETTINGS, FLAGS, needed_program

PATIENCE = 120_000
LAPTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740}


@contextmanager
def launched_chromium():
    path = needed_program("chromium")
    expect.set_options(timeout=PATIENCE)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=FLAGS) as browser,
    ):
        yield browser


@contextmanager
def launched_firefox(folder):
    """Playwright drives only its own build of Firefox, so this one has Mozilla's driver."""
    from marionette_driver.marionette import Marionette

    path = needed_program("firefox")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    places = {"workspace": str(folder), "gecko_log": str(folder / "firefox.log")}
    firefox = Marionette(port=port, bin=path, headless=True, prefs=FIREFOX_SETTINGS, **places)
    try:
        firefox.start_session()
        firefox.timeout.implicit = PATIENCE / 1000
        yield firefox
    finally:
        firefox.cleanup()


@contextmanager
def opened(browser, **options):
    """Open a page with cookies of its own. A script's error, or a request to another host, fails the test."""
    faults = []

    def check_message(message):
        # A refusal's status is logged as an error too, and tests ask for refusals.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    def check_request(request):
        if urlsplit(request.url).hostname not in ("127.0.0.1", None):
            faults.append(request.url)

    with browser.new_context(**{"viewport": LAPTOP} | options) as context:
        context.set_default_timeout(PATIENCE)
        context.on("console", check_message)
        context.on("weberror", lambda error: faults.append(str(error.error)))
        context.on("request", check_request)
        yield context.new_page()
    assert faults == []


@pytest.fixture(scope="module")
def chromium():
    with launched_chromium() as browser:
        yield browser


@pytest.fixture
def page(chromium):
    with opened(chromium) as page:
        yield page


def press(page, key):
    """Press a key that leads to another page, and wait for that page."""
    with page.expect_event("load"):
        page.keyboard.press(key)


def click(page, name, role="button"):
    """As `press`, for the first button or link of that name."""
    with page.expect_event("load"):
        page.get_by_role(role, name=name).first.click()


def accessibility_faults(page):
    """Return what axe-core finds serious or critical on the page as it stands, in light and in dark."""
    faults = []
    # Only colours differ between the two.
    for scheme, rules in (("dark", {"runOnly": ["color-contrast", "link-in-text-block"]}), ("light", {})):
        page.emulate_media(color_scheme=scheme)
        found = Axe().run(page, options={"resultTypes": ["violations"], **rules}).response["violations"]
        faults += [
            f"{scheme}: {violation['id']}: {node['html'][:200]}"
            for violation in found
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"]
        ]
    return faults
