"""The exported web app in Chromium with the network off, against Python.

    python benchmarks/browser_agreement.py LIST LARGE_JPEGS [--photos 200]

A quarter of the photos are enlarged to 3 megapixels and stored as JPEGs that EXIF turns upright.
"""

import argparse
import csv
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import ExifTags, Image
from playwright.sync_api import sync_playwright
from speed.offline_app import installed

import leafsight
from leafsight.datasets.examples import in_split
from leafsight.datasets.reading import read_examples
from leafsight.diagnosis.results import NOTHING_SEEN


def as_phone_photo(path, file):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    with Image.open(path) as photo:
        photo.convert("RGB").resize((1500, 2000)).rotate(90, expand=True).save(file, exif=exif)
    return file


def in_browser(app, paths):
    with sync_playwright() as playwright:
        page = installed(playwright.chromium.launch(executable_path=shutil.which("chromium")), app)
        page.reload()
        page.set_input_files("#files:enabled", paths)
        page.locator("#progress", has_text="answered").wait_for()
        with page.expect_download() as saved:
            page.get_by_role("button", name="Save CSV").click()
        with open(saved.value.path(), encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))


def label_of(result):
    """The page's CSV gives none for a picture that shows no leaf."""
    return "" if result.doubt in NOTHING_SEEN else result.label


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("large", type=Path)
    parser.add_argument("--photos", type=int, default=200)
    arguments = parser.parse_args()
    paths = sorted(arguments.large.glob("*.jpg"))
    val = [example.path for example in in_split(read_examples(arguments.data), "val")]
    with tempfile.TemporaryDirectory() as folder:
        for n, path in enumerate(random.Random(0).sample(val, arguments.photos - len(paths))):
            paths.append(path if n % 4 else as_phone_photo(path, Path(folder, f"{n}.jpg")))
        export = ["export", "crops", "--to", "web", "--out", f"{folder}/app"]
        subprocess.run([sys.executable, "-m", "leafsight", *export], check=True)
        rows = in_browser(f"{folder}/app", paths)
        pairs = list(zip(rows, leafsight.load().diagnose_many(paths), strict=True))
    same = sum((row["label"], row["status"]) == (label_of(r), r.status) for row, r in pairs)
    gap = max(abs(float(row["confidence"]) - r.confidence) for row, r in pairs if row["label"])
    print(f"Same label and status: {same} of {len(pairs)}. Largest gap in confidence: {gap:.3f}.")


if __name__ == "__main__":
    main()
