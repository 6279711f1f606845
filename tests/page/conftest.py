import json
import shutil
from functools import partial

import pytest
from support import run, written
from support.tabs import Chromium, firefox_tab


@pytest.fixture(scope="module")
def browser():
    """The system's Chromium. Playwright runs an event loop, so it must not outlive a module."""
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def shared_tab(request, tmp_path_factory):
    if request.param == "chromium":
        context = request.getfixturevalue("browser").new_context(offline=True)
        yield Chromium(context.new_page())
        context.close()
        return
    client = pytest.importorskip("websockets.sync.client", reason="websockets is not installed")
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        pytest.skip("firefox is not installed")
    with firefox_tab(program, tmp_path_factory.mktemp("firefox"), client.connect) as tab:
        yield tab


@pytest.fixture
def tab(shared_tab):
    """A tab of each browser in turn, kept for the whole module. A script error fails the test."""
    shared_tab.troubles.clear()
    yield shared_tab
    assert shared_tab.troubles == []


def exported(source, folder):
    """Writes the page of a source, or of a document that is given as a mapping."""
    if isinstance(source, dict):
        source = written(folder, "chip.json", json.dumps(source))
    result = run("export", source, "--to", "html", "-o", folder / "page.html")
    assert result.exit_code == 0, result.stderr
    return folder / "page.html"


@pytest.fixture
def export(tmp_path):
    return partial(exported, folder=tmp_path)


@pytest.fixture(scope="session")
def url_of(tmp_path_factory):
    """For pages that several tests share."""
    return lambda source: exported(source, tmp_path_factory.mktemp("page")).as_uri()


@pytest.fixture
def visit(browser, export):
    """Opens a source's page. Any script error, dialog or request for another file fails the test."""
    contexts, troubles = [], []

    def visit(source, fragment="", width=1300, **options):
        url = export(source).as_uri()
        viewport = {"width": width, "height": 900}
        contexts.append(browser.new_context(viewport=viewport, offline=True, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: troubles.append(error.stack))
        page.on("console", lambda message: troubles.append(message.text))
        page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda asked: asked.url.startswith(url) or troubles.append(asked.url))
        page.goto(url + fragment)
        page.wait_for_selector("h1")
        return page

    yield visit
    for context in contexts:
        context.close()
    assert troubles == []
