import shutil

import pytest
from playwright.sync_api import sync_playwright

from leafsight.errors import DataError
from leafsight.fetching import fetch
from leafsight.files import atomic_file
from leafsight.web.offline import RUNTIME_URL, RUNTIME_VERSION


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda e: faults.append(e))
        yield page
        assert not faults


@pytest.fixture(scope="session")
def web_runtime(request):
    """The pinned onnxruntime-web, kept between test runs."""
    package = request.config.cache.mkdir("onnxruntime-web") / f"{RUNTIME_VERSION}.tgz"
    if not package.exists():
        try:
            with atomic_file(package) as file:
                fetch(RUNTIME_URL, file, 10**8)
        except DataError as error:
            pytest.skip(str(error))
    return package
