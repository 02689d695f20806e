"""The offline app in Chromium, which gets a quarter of the CPU's time, as a stand-in for a phone.

Chromium's own throttle slows only a page's main thread, and would leave decoding and workers at
full speed. So all of the browser's processes are paused for three quarters of the time.
"""

import contextlib
import functools
import os
import shutil
import signal
import threading
import time

from offline_app import installed
from playwright.sync_api import sync_playwright
from processes import LEAFSIGHT, output_of
from rounds import compare, seconds_of

SLOWER = 4
_TURN_SECONDS = 0.01
_SECONDS_TO_TAKE_A_PHOTO = 5


def time_browser(photos, rounds):
    for model in ("crops", "crops-small"):
        app = photos.folder / f"app-{model}"
        output_of(*LEAFSIGHT, "export", model, "--to", "web", "--out", app)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = installed(browser, app)
            page.get_by_role("button", name="Start a trip").click()  # For "Measure severity".
            measures = {"opening the app": functools.partial(_opening_seconds, page)}
            for photo in (*photos.phone, photos.small[0]):
                measures[photo.stem] = functools.partial(_verdict_seconds, page, photo, False)
            measures["verdict and severity"] = functools.partial(
                _verdict_seconds, page, photos.leaf, True
            )
            with _slowed(browser):
                compare(f"The app with {model}, seconds", measures, rounds, [])


def _opening_seconds(page):
    seconds = seconds_of(_reopen, page)
    time.sleep(_SECONDS_TO_TAKE_A_PHOTO)
    return seconds


def _reopen(page):
    page.reload()
    page.get_by_text("Works offline").wait_for()  # It says so once the model has loaded.


# By the page's own clock, from the choice of the photo until nothing waits to be read.
_STOPWATCH = """() => {
  window.seconds = new Promise((done) => addEventListener("change", () => {
    const [started, progress] = [performance.now(), document.getElementById("progress")];
    const before = parseInt(progress.textContent);
    new MutationObserver(() => {
      const text = progress.textContent;
      if (parseInt(text) > before && text.includes("answered")) done((performance.now() - started) / 1000);
    }).observe(progress, { childList: true });
  }, { capture: true, once: true }));
}"""  # noqa: E501


def _verdict_seconds(page, photo, severity):
    page.get_by_label("Measure severity").set_checked(severity)
    page.evaluate(_STOPWATCH)
    page.set_input_files("#files", photo)
    return page.evaluate("window.seconds")


@contextlib.contextmanager
def _slowed(browser):
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    group = next(process["id"] for process in processes if process["type"] == "browser")
    assert os.getpgid(group) == group, "Playwright starts the browser in a group of its own."
    finished = threading.Event()

    def take_turns():
        while not finished.wait(_TURN_SECONDS):
            os.killpg(group, signal.SIGSTOP)
            time.sleep((SLOWER - 1) * _TURN_SECONDS)
            os.killpg(group, signal.SIGCONT)

    (pauser := threading.Thread(target=take_turns)).start()
    try:
        yield
    finally:
        finished.set()
        pauser.join()
