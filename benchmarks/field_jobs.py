"""The speed of severity and of a large survey, through each interface. Linux only.

    python benchmarks/field_jobs.py FOLDER_OF_LISTS [--photos 5000] [--model crops-small]

The leaf for severity is a coffee leaf of masks.csv, enlarged to 12 megapixels with added grain, and
left in the current folder as phone-leaf.jpg. The survey's photos are those of large/, in turn.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from fastapi.testclient import TestClient
from PIL import Image
from playwright.sync_api import sync_playwright

import leafsight
from leafsight.datasets.masks import read_mask_list
from leafsight.web.api import create_app


def command(*arguments):
    """Seconds, and peak megabytes."""
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "leafsight", *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments[0]} failed.")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def median_seconds(work, rounds=9):
    def once():
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return statistics.median(once() for _ in range(rounds))


def time_severity(lists):
    with Image.open(read_mask_list(lists / "masks.csv")[20].example.path) as leaf:
        pixels = np.asarray(leaf.resize((4896, 2448), Image.Resampling.BICUBIC))
    grain = np.random.default_rng(0).integers(-6, 7, pixels.shape, np.int16)
    photo = Path("phone-leaf.jpg")
    Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8)).save(photo, quality=92)
    client, form = TestClient(create_app(leafsight.load("lite20"))), {"photo": photo.read_bytes()}
    ways = {
        "the command, from a cold start": lambda: command("severity", photo),
        "leafsight.severity": lambda: leafsight.severity(photo),
        "the server": lambda: client.post("/api/severity", files=form).raise_for_status(),
    }
    for name, work in ways.items():
        print(f"Severity by {name}: {median_seconds(work):.2f} s")
    print(f"Severity, each of 40: {command('severity', *[photo] * 40)[0] / 40:.3f} s")


def time_survey(lists, count, model):
    large = sorted((lists / "large").resolve().glob("*.jpg"))
    with tempfile.TemporaryDirectory() as work:
        trip, out = Path(work, "trip"), Path(work, "out")
        for number in range(count):
            photo = trip / f"block {number // 250}/{number // 2}/{number}.jpg"
            photo.parent.mkdir(parents=True, exist_ok=True)
            photo.symlink_to(large[number % len(large)])
        for job, *more in (("diagnose",), ("survey", "--out", out)):
            seconds, megabytes = command(job, trip, "--model", model, *more)
            print(f"{job}, {count:,} photos: {seconds:.1f} s, {megabytes:.0f} MB", flush=True)
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            seconds = median_seconds(lambda: page.goto((out / "report.html").as_uri()), 3)
        print(f"Its report, {(out / 'report.html').stat().st_size / 1e6:.0f} MB: {seconds:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lists", type=Path)
    parser.add_argument("--photos", type=int, default=5000)
    parser.add_argument("--model", default="crops-small")
    arguments = parser.parse_args()
    for count in (arguments.photos // 10, arguments.photos):
        time_survey(arguments.lists, count, arguments.model)
    time_severity(arguments.lists)


if __name__ == "__main__":
    main()
