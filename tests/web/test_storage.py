"""The page on storage that is full, closed or damaged, or that an earlier release has filled."""

import base64
import json

import pytest
import scouting
import scripted
from playwright.sync_api import expect
from scouting import (
    break_storage,
    contents,
    exported,
    give,
    press,
    ready,
    reload,
    start_trip,
    unfold,
)

import leafsight

DATABASE, OLD_DATABASE = "leafsight trips /", "leafsight /"


def write(page, database, entries):
    page.evaluate("([name, entries]) => storage.write(name, entries)", [database, entries])


def keys(page, database, store):
    return page.evaluate("([name, store]) => storage.keys(name, store)", [database, store])


@pytest.mark.parametrize("fault", ["full", "abort"])
def test_a_refused_photo_is_told_at_once_can_be_saved_and_is_stored_later(page, server, fault):
    start_trip(page, together=True)
    files = give(page, "rust")
    break_storage(page, fault)
    files += give(page, "scab", "healthy")
    expect(page.locator("#unstored")).to_contain_text("could not store 2 photos")
    assert contents(exported(page, "Export now")) == contents(files)
    page.get_by_label("Correct the label").first.select_option("apple___rust")
    page.evaluate("storage.fault = null")
    page.get_by_label("Correct the label").first.select_option("apple___scab")
    expect(page.locator("#unstored")).to_be_hidden()
    reload(page)
    rows = exported(page)
    assert (contents(rows), rows[-1]["correction"]) == (contents(files), "apple___scab")


def test_a_reload_after_a_refused_write_locks_nobody_out(page, server):
    start_trip(page, together=True)
    files = give(page, "rust")
    break_storage(page, "full")
    press(page, "Next plant")
    give(page, "scab")
    reload(page)
    files += give(page, "healthy")
    assert contents(exported(page)) == contents(files)


def test_a_page_without_storage_still_diagnoses_and_exports(page, unvisited_server):
    page.add_init_script("storage.fault = 'shut'")
    page.goto(unvisited_server.url)
    files = give(ready(page), "rust")
    expect(page.locator("#unstored")).to_contain_text("could not store 1 photo")
    assert contents(exported(page, "Export now")) == contents(files)


def test_notices_leave_most_of_a_small_phone_free(page, server):
    page.set_viewport_size({"width": 320, "height": 568})
    start_trip(page, "A block with a very long name " * 2, together=True, crop="apple")
    server.stop()
    break_storage(page, "full")
    give(page, "rust", "rust", wait=False)
    press(page, "Remove")
    for part in ("#removed", "#unstored", "#next-plant", "#next"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.95)
    assert page.locator(".choices").bounding_box()["height"] < 568 / 2
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_a_photo_is_stored_though_drawing_fails_and_the_database_was_closed(page, server):
    page.evaluate(
        """() => {
          window.reportError = (error) => { document.title = error.message };
          document.getElementById("plant").remove();
          storage.closeConnections();
        }"""
    )
    files = [scouting.upload("a.png", scripted.photo("rust"))]
    page.set_input_files("#files", files)
    expect(page).to_have_title("The page has no #plant.")
    expect(page.locator("#progress")).to_have_text("1 photo, 1 answered")
    reload(page)
    assert contents(exported(page)) == contents(files)


def test_two_tabs_keep_each_others_changes(page, server):
    start_trip(page)
    give(page, "rust")
    other = scouting.second_tab(page)
    break_storage(page, "full")
    page.get_by_label("Correct the label").select_option("apple___scab")
    give(page, "healthy")
    give(other, "scab")
    press(other.locator(".plant").last, "Move plant")
    scouting.answer(other, "South")
    break_storage(page, None)
    expect(other.locator(".plant h2")).to_have_text(["Plant 3", "Plant 2", "South, plant 1"])
    assert [row["correction"] for row in exported(other)] == ["apple___scab", "", ""]


def test_damaged_records_lose_no_file(page, server, tmp_path):
    start_trip(page, "North")
    files = give(page, *["rust"] * 6)
    [trip], plants, photos = (
        keys(page, DATABASE, store) for store in ("trips", "plants", "photos")
    )
    nonsense = {"trip": trip, "plant": plants[1], "name": 5, "time": [], "position": "here"}
    damage = [
        ("trips", trip, 7),
        ("plants", plants[0], None),
        ("photos", photos[1], nonsense | {"result": {"status": "ok", "top": 1}}),
        ("attachments", [photos[2], "file"], None),
        ("attachments", [photos[3], "file"], None),
        ("attachments", [photos[3], "picture"], None),
        ("attachments", [photos[4], "heat"], "cold"),
        ("photos", photos[5], "gone"),
        ("models", "page", {"classes": [3], "labels": 1}),
    ]
    write(page, DATABASE, damage)
    reload(page)
    expect(page.locator("#progress")).to_have_text("5 photos, 4 answered")
    file = scouting.saved(page, "Export trip")
    rows = scouting.rows_of_export(file)
    assert [row["copy"] for row in rows] == ["original"] * 2 + ["reduced", "missing", "original"]
    assert contents(rows[:2] + rows[4:]) == contents(files[:2] + files[4:5])
    expect(page.locator("#problem")).to_contain_text("lacks the original of 2 photos")
    survey = leafsight.survey(file, tmp_path, model=server.model)
    scouting.assert_counts_agree(page, survey, server.model)
    press(unfold(page, "#trips").locator("li", has_text="Recovered photos"), "Open")
    assert contents(exported(page)) == contents(files[5:])


@pytest.fixture
def stored(request):
    """What 0.4.0 stored of a trip with scripted photos, and its export.

    One photo is removed, and the page froze before it had read the last plant's two.
    """
    return request.config.rootpath / "tests/stored/trip-format-1"


@pytest.fixture
def old_tab(page, unvisited_server, stored):
    """It holds the database of 0.4.0 open, and never gives way."""
    tab = page.context.new_page()
    tab.goto(f"{unvisited_server.url}/api/health")
    write(tab, OLD_DATABASE, json.loads((stored / "database.json").read_text("utf-8")))
    return tab


def facts(rows):
    names = ("content", "crop", "time", "latitude", "longitude", "correction")
    return [(row["block"].lower(), *map(row.get, names)) for row in rows]


def test_an_export_of_0_4_0_is_surveyed(stored, scripted_model, tmp_path):
    [block] = leafsight.survey(stored / "export.zip", tmp_path, model=scripted_model).blocks
    assert (block.name, [plant.name for plant in block.plants]) == (
        "Río",
        ["1", "1 (río)", "2", "2 (río)"],
    )
    assert (block.sick.affected, block.healthy) == (3, 1)


@pytest.mark.parametrize("fault", [None, "full"])
def test_a_trip_of_0_4_0_opens_whole(page, unvisited_server, old_tab, stored, fault):
    page.add_init_script(f"storage.fault = {json.dumps(fault)}")
    page.add_init_script("delete Navigator.prototype.serviceWorker")
    page.route("**/api/**", lambda route: route.abort())
    page.goto(unvisited_server.url)
    expect(page.locator(".totals")).to_have_text("4 plants: 2 sick, 1 healthy, 1 undecided")
    page.locator(".plant", has_text="Apple: Rust").first.scroll_into_view_if_needed()
    expect(page.locator("#results canvas").first).to_be_attached()
    expected = facts(scouting.rows_of_export(stored / "export.zip"))
    rows = exported(page)
    assert (facts(rows), len({row["plant"] for row in rows})) == (expected, 4)
    if fault:
        assert len(keys(page, OLD_DATABASE, "photos")) == 6
        break_storage(page, None)
    scouting.eventually(page, lambda: keys(page, OLD_DATABASE, "blobs"), [])
    reload(page)
    assert facts(exported(page)) == expected
    press(unfold(page, "#earlier"), "Restore")
    expect(page.locator("#results")).to_contain_text("No leaf was seen.")
    page.unroute("**/api/**")
    page.evaluate("dispatchEvent(new Event('online'))")
    expect(page.locator(".whole .title")).to_contain_text("Corn, sick: common rust or")


def test_a_locked_out_trip_of_0_4_0_opens_and_its_tab_may_go_on(page, unvisited_server, old_tab):
    first, second, *_ = keys(old_tab, OLD_DATABASE, "photos")
    plant = keys(old_tab, OLD_DATABASE, "plants")[0]
    damage = [("plants", plant, None), ("blobs", f"{first} file", None), ("photos", second, None)]
    write(old_tab, OLD_DATABASE, damage)
    page.goto(unvisited_server.url)
    assert [row["copy"] for row in exported(ready(page))].count("original") == 4
    late, content = "1900000000000-late", scripted.photo("scab")
    added = [
        ("plants", late, {"id": late, "block": "Río", "number": 1, "crop": "", "batch": late}),
        ("photos", late, {"id": late, "plant": late, "name": "late.png"}),
        ("blobs", f"{late} file", {"base64": base64.b64encode(content).decode()}),
    ]
    write(old_tab, OLD_DATABASE, added)
    scouting.come_back(page)
    expect(page.locator("#progress")).to_contain_text("6 photos")
    rows = exported(page)
    assert (rows[-1]["content"], len({(row["block"], row["plant"]) for row in rows})) == (
        content,
        5,
    )
