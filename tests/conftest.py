import json
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import drawn
import pillow_heif
import pytest
from hypothesis import settings
from playwright.sync_api import expect, sync_playwright

import leafsight
from leafsight.cli import main
from leafsight.errors import DataError
from leafsight.support.fetching import fetch
from leafsight.support.files import atomic_file
from leafsight.web.offline import RUNTIME_URL, RUNTIME_VERSION

os.environ["OMP_NUM_THREADS"] = "1"  # Tests run side by side, and must repeat exactly.
pillow_heif.register_heif_opener()  # Tests save HEIC files before leafsight has opened one.
settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@dataclass
class Call:
    status: int
    out: str
    err: str

    def json_lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def cli(monkeypatch, capsys):
    """Calls the command line in this process, which saves importing PyTorch each time."""

    def call(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["leafsight", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return Call(stopped.value.code or 0, *capsys.readouterr())

    return call


@pytest.fixture(scope="session")
def drawn_data(tmp_path_factory):
    return drawn.class_folders(tmp_path_factory.mktemp("leaves"), 80)


@pytest.fixture(scope="session")
def toy_data(tmp_path_factory):
    return drawn.class_folders(tmp_path_factory.mktemp("toy"), 5)


@pytest.fixture(scope="session")
def trained_run(drawn_data, tmp_path_factory):
    from leafsight.training.pipeline import train
    from leafsight.training.settings import Options

    return train(
        drawn_data, tmp_path_factory.mktemp("run"), Options("model-lite", epochs=20, size=64)
    )


@pytest.fixture(scope="session")
def model(trained_run):
    return leafsight.load(trained_run.model_file)


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("LEAFSIGHT_DATA"):
        pytest.skip("LEAFSIGHT_DATA does not name the folder of real photos")
    return Path(os.environ["LEAFSIGHT_DATA"])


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


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=40_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        faults = []
        # Uncaught errors and unhandled rejections, of every tab.
        context.on("weberror", lambda fault: faults.append(fault.error.stack or fault.error))
        yield context.new_page()
        assert not faults
