"""What a scout does on the page, and what a browser does to a scout."""

import csv
import itertools
import time
import zipfile
from pathlib import Path

import scripted
from playwright.sync_api import expect

from leafsight.support.text import counted, unguard_cell

STORAGE_SCRIPT = Path(__file__).parent / "web/storage.js"
_numbers = itertools.count()


def upload(name, content):
    return {"name": name, "mimeType": "image/png", "buffer": content}


def eventually(page, look, wanted):
    """For what Playwright's `expect` cannot wait for."""
    deadline = time.monotonic() + 40
    while (seen := look()) != wanted and time.monotonic() < deadline:
        page.wait_for_timeout(20)
    assert seen == wanted


def ready(page):
    expect(page.locator("#files")).to_be_enabled()
    return page


def reload(page):
    page.reload()
    ready(page)


def second_tab(page):
    tab = page.context.new_page()
    tab.goto(page.url)
    return ready(tab)


def press(parent, name):
    """By key, as a second tap in one place would count as a double tap."""
    button = parent.get_by_role("button", name=name, exact=True).first
    expect(button).to_be_enabled()
    button.press("Enter")


def start_trip(page, block="", together=False, crop=None, name=""):
    press(page, "Start a trip")
    expect(page.locator("#block")).to_be_visible()
    page.locator("#trip-name").fill(name)
    page.locator("#block").fill(block)
    page.get_by_label("Photos of one plant").set_checked(together)
    if crop:
        page.locator("#crop").select_option(crop)


def give(page, *photos, by="#files", wait=True):
    """Each is a kind of scripted photo, or a file's bytes. Gives the files."""
    files = []
    for photo, number in zip(photos, _numbers, strict=False):
        content = scripted.photo(photo, number) if isinstance(photo, str) else photo
        files.append(upload(f"{number}.png", content))
    page.set_input_files(by, files)
    expect(page.locator(".name").get_by_text(files[-1]["name"], exact=True)).to_be_attached()
    expect(page.locator("#progress")).not_to_contain_text("to be stored")
    if wait:
        expect(page.locator("#progress")).to_contain_text("answered")
    return files


def card_of(page, name):
    return page.locator(".photos .card").filter(has=page.get_by_text(name, exact=True))


def plant_of(page, name):
    return page.locator(".plant").filter(has=page.get_by_text(name, exact=True))


def unfold(page, details):
    expect(page.locator(details)).to_be_visible()
    page.locator(details).evaluate("details => { details.open = true }")
    return page.locator(details)


def answer(page, block=None, plant=None):
    """Fills in the dialog that is open."""
    dialog = page.locator("dialog[open]")
    if plant is None:
        dialog.locator("input").fill(block)
    else:
        dialog.locator("select").select_option(label=plant)
    press(dialog, "Save")


def confirm_deletion(page):
    page.get_by_label("cannot be undone").press("Space")
    press(page, "Delete for good")


def saved(page, button):
    with page.expect_download() as download:
        press(page, button)
    return download.value.path()


def _rows(content):
    return list(csv.DictReader(content.decode("utf-8-sig").splitlines()))


def results(page):
    return _rows(saved(page, "Save CSV").read_bytes())


def rows_of_export(file):
    """Those of trip.csv, each with its photo's `content`."""
    with zipfile.ZipFile(file) as archive:
        contents = {name: archive.read(name) for name in archive.namelist()}
    rows = _rows(contents.pop("trip.csv"))
    for row in rows:
        row |= {"block": unguard_cell(row["block"]), "content": contents.pop(row["path"], None)}
    assert not contents
    return rows


def exported(page, button="Export trip"):
    return rows_of_export(saved(page, button))


def contents(rows):
    return [row.get("content") or row.get("buffer") for row in rows]


def break_storage(page, fault):
    """`fault` is "full" or "abort", or None to mend it."""
    page.evaluate("fault => { storage.fault = fault }", fault)
    if not fault:
        come_back(page)
        expect(page.locator("#unstored")).to_be_hidden()


def come_back(page):
    """As after a while in another app."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def assert_counts_agree(page, survey, model):
    """The page's counts for each block are those of `leafsight.survey`."""
    shown = {}
    for block in page.locator("#counts .block").all():
        lines = [line for line in block.locator("li").all_inner_texts() if "not named" not in line]
        name = block.locator("h2").inner_text().replace("No block", "unnamed")
        shown[name] = block.locator(".totals").inner_text(), sorted(lines)
    counts = {}
    for block in survey.blocks:
        sick, plants = block.sick, counted(len(block.plants), "plant")
        lines = [
            f"{model.describe(label).name}: {counted(row.affected, 'plant')}"
            for label, row in block.conditions.items()
            if row.affected
        ]
        totals = f"{sick.affected} sick, {block.healthy} healthy, {sick.undecided} undecided"
        counts[block.name] = f"{plants}: {totals}", sorted(lines)
    assert shown == counts
