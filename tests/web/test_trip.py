"""Trips on the page, in real Chromium, through what goes wrong in a field."""

import shutil
import subprocess
from datetime import datetime, timedelta

import pytest
import scouting
import scripted
from playwright.sync_api import expect
from scouting import (
    answer,
    card_of,
    contents,
    exported,
    give,
    plant_of,
    press,
    reload,
    results,
    start_trip,
    unfold,
)

import leafsight


def places(page):
    return [(row["block"], row["plant"]) for row in exported(page)]


def test_a_grower_sees_the_camera_the_crop_and_the_verdict(page, server):
    page.set_viewport_size({"width": 320, "height": 568})
    for control in ("#crop", ".camera"):
        expect(page.locator(control)).to_be_in_viewport()
    give(page, "rust", by="#camera")
    expect(page.locator(".title")).to_be_in_viewport()
    for control in ("#block", "#together", "#locate", "#next-up", "#counts", "#trips"):
        expect(page.locator(control)).to_be_hidden()


def test_a_trip_survives_a_reload_and_is_counted_as_survey_counts_it(page, server, tmp_path):
    start_trip(page, "=Río/../x", together=True)
    give(page, "rust", "scab")
    press(page, "Next plant")
    give(page, "unnamed", "unnamed")
    page.locator("#block").fill("Süd")
    page.get_by_label("Photos of one plant").uncheck()
    give(page, "both", "healthy", "dark")
    page.locator("#block").fill("süd")
    give(page, "scab")
    page.mouse.wheel(0, 3000)
    expect(page.locator("#next-up")).to_be_in_viewport()
    expect(page.locator("#next-up")).to_have_text("Next: Süd, plant 5")
    reload(page)
    expect(page.locator(".totals")).to_have_text(
        ["2 plants: 2 sick, 0 healthy, 0 undecided", "4 plants: 2 sick, 1 healthy, 1 undecided"]
    )
    expect(page.locator("#counts")).to_contain_text("Apple: Scab: 2 plants")
    survey = leafsight.survey(scouting.saved(page, "Export trip"), tmp_path, model=server.model)
    scouting.assert_counts_agree(page, survey, server.model)


@pytest.mark.skipif(not shutil.which("unzip"), reason="unzip is not installed")
def test_unzip_takes_names_with_accents(page, server, tmp_path):
    start_trip(page, "Río उत्तर")
    [file] = give(page, "rust")
    archive = scouting.saved(page, "Export trip")
    subprocess.run(["unzip", "-q", archive, "-d", tmp_path], check=True, env={"LANG": "C.UTF-8"})
    [photo] = tmp_path.glob("block-Río_उत्तर/1/*.png")
    assert (photo.read_bytes(), photo.stat().st_mode & 0o777) == (file["buffer"], 0o644)


def test_the_csv_has_a_row_for_each_photo_and_marks_corrections(page, server):
    start_trip(page, together=True)
    files = give(page, "rust", "no_leaf", "healthy", "rust")
    for file, label in zip(files[2:], ("apple___scab", "other___not_a_leaf"), strict=True):
        card_of(page, file["name"]).get_by_label("Correct the label").select_option(label)
    assert [(row["label"], bool(row["confidence"]), row["corrected"]) for row in results(page)] == [
        ("apple___rust", True, "no"),
        ("", False, "no"),
        ("apple___scab", False, "yes"),
        ("", False, "yes"),
    ]


def test_a_double_tap_acts_once_and_deletes_nothing(page, server):
    start_trip(page)
    files = give(page, "rust", "rust", "rust")

    def tap_twice(button):
        page.mouse.click(1, 1)  # A tap elsewhere ends the last double tap.
        button.dblclick(delay=60)

    for count in ("2 photos", "1 photo,"):
        tap_twice(page.get_by_role("button", name="Remove").first)
        expect(page.locator("#progress")).to_contain_text(count)
    tap_twice(page.get_by_role("button", name="Undo"))
    expect(page.locator("#progress")).to_contain_text("2 photos")
    tap_twice(page.get_by_role("button", name="Clear"))
    expect(page.locator("#removed")).to_contain_text("Removed 2 photos")
    tap_twice(unfold(page, "#trips").get_by_role("button", name="Delete…"))
    expect(page.locator("#warning")).to_contain_text("not been exported")
    tap_twice(page.get_by_label("cannot be undone"))
    expect(page.get_by_role("button", name="Delete for good")).to_be_disabled()
    reload(page)
    press(page, "Undo")
    expect(page.locator("#removals li")).to_have_count(1)
    press(unfold(page, "#earlier"), "Restore")
    assert contents(exported(page)) == contents(files)


def test_only_what_the_user_names_is_deleted_and_nothing_by_time(page, server):
    start_trip(page, name="First")
    cleared = give(page, "rust", "scab")
    press(page, "Clear")
    kept, _ = give(page, "healthy", "dark")
    press(page.locator(".card").last, "Remove")
    expect(page.locator("#removals li")).to_have_count(2)
    press(unfold(page, "#earlier"), "Delete…")
    scouting.confirm_deletion(page)
    press(page, "End trip")
    start_trip(page, name="Second")
    give(page, "rust")
    press(unfold(page, "#trips").locator("li", has_text="Second"), "Delete…")
    scouting.confirm_deletion(page)
    expect(page.locator("#trip-list li")).to_have_count(1)
    page.clock.set_system_time(datetime.now() + timedelta(days=400))
    reload(page)
    press(unfold(page, "#trips"), "Open")
    press(unfold(page, "#earlier"), "Restore")
    rows = exported(page)
    assert contents(rows) == contents([*cleared, kept])
    assert [row["plant"] for row in rows] == ["3", "2", "1"]
    attached = page.evaluate("storage.keys('leafsight trips /', 'attachments')")
    assert len({photo for photo, _ in attached}) == 3


@pytest.mark.parametrize(
    ("button", "trips", "plant"), [(None, 2, "1"), ("Continue this one", 1, "2")]
)
def test_on_a_new_day_photos_start_a_new_trip(page, server, button, trips, plant):
    start_trip(page, together=True)
    give(page, "rust")
    page.clock.set_system_time(datetime.now() + timedelta(days=7))
    scouting.come_back(page)
    expect(page.locator("#new-day")).to_be_visible()
    if button:
        press(page, button)
    [file] = give(page, "healthy")
    expect(page.locator("#trip-list li")).to_have_count(trips)
    expect(plant_of(page, file["name"]).locator("h2")).to_have_text(f"Plant {plant}")
    expect(page.locator("#new-day")).to_be_hidden()
    assert len(exported(page)) == int(plant)


def test_a_trip_shows_whether_it_has_been_exported(page, server):
    start_trip(page, name="<b>Week 1")
    give(page, "rust")
    row = unfold(page, "#trips").locator("li", has_text="<b>Week 1")
    expect(row.locator(".state")).to_have_text("Not exported")
    exported(page)
    expect(row.locator(".state")).to_have_text("Exported")
    reload(page)
    expect(page.locator("#exported")).to_have_text("Exported")
    page.get_by_label("Correct the label").select_option("apple___scab")
    expect(row.locator(".state")).to_have_text("Changed since its export")


def test_repairs_keep_every_plant_apart(page, server):
    start_trip(page, "North")
    first, second = give(page, "rust", "scab")
    page.locator("#block").fill("Nrth")
    give(page, "healthy")
    press(page.locator(".block", has_text="Nrth"), "Rename")
    answer(page, "north")
    expect(page.locator("#next-up")).to_have_text("Next: North, plant 4")
    press(plant_of(page, first["name"]), "Move plant")
    answer(page, "South")
    press(card_of(page, second["name"]), "Move photo")
    answer(page, plant="South, plant 1")
    expect(page.locator(".plant")).to_have_count(2)
    assert places(page) == [("South", "1"), ("South", "1"), ("North", "3")]


def test_no_verdict_or_correction_outlives_a_change_of_crop(page, server):
    start_trip(page, crop="apple", together=True)
    give(page, "healthy", "dark")
    page.get_by_label("Correct the label").first.select_option("apple___healthy")
    expect(page.locator(".totals")).to_contain_text("1 healthy")
    server.stop()
    page.get_by_label("This plant's crop").select_option("corn")
    expect(page.locator(".totals")).to_contain_text("0 healthy, 1 undecided")
    assert [(row["status"], row["corrected"]) for row in results(page)] == [("waiting", "no")] * 2


def test_a_plant_is_not_healthy_while_a_photo_is_missing(page, server):
    start_trip(page, together=True)
    give(page, "healthy", "healthy", "healthy")
    expect(page.locator(".whole .card")).to_have_class("card healthy")
    server.stop()
    give(page, "scab", wait=False)
    expect(page.locator(".whole .kind")).to_contain_text("from 3 of 4 photos")
    assert {row["plant_health"] for row in results(page)} == {"unknown"}


def test_the_page_reloads_without_its_server_and_photos_wait_for_it(page, server):
    give(page, "healthy")
    server.stop()
    reload(page)
    expect(page.locator(".title")).to_have_text("Apple: Healthy")
    give(page, *["rust"] * 30, wait=False)
    expect(page.locator("#waiting")).to_contain_text("30 photos will wait")
    assert [row["status"] for row in results(page)] == ["ok"] + ["waiting"] * 30
    server.start()
    expect(page.locator("#progress")).to_have_text("31 photos, 31 answered")
    expect(page.locator("#waiting")).to_be_hidden()


def test_where_a_reload_needs_the_server_the_user_is_warned(page, unvisited_server):
    page.add_init_script("delete Navigator.prototype.serviceWorker")  # As over plain HTTP.
    page.goto(unvisited_server.url)
    start_trip(page)
    give(page, "rust")
    unvisited_server.stop()
    give(page, "rust", wait=False)
    expect(page.locator("#waiting")).to_contain_text("Do not reload")
    with page.expect_event("dialog") as asked:
        page.close(run_before_unload=True)
    assert asked.value.type == "beforeunload"
    asked.value.dismiss()


def test_a_server_that_hangs_times_out_and_saving_works_meanwhile(page, server):
    give(page, "rust")
    page.clock.install()
    page.route("**/api/diagnose", lambda _: None)
    with page.expect_request("**/api/diagnose"):
        give(page, "scab", wait=False)
    assert [row["status"] for row in results(page)] == ["ok", "waiting"]
    page.clock.fast_forward(20_000)
    expect(page.locator("#waiting")).to_be_visible()


def test_another_model_is_taken_up_and_spoils_no_verdict(page, server):
    give(page, "both")
    before = results(page)
    server.stop()
    server.start(leafsight.load("lite20"))
    give(page, "scab")
    expect(page.locator("#crop option")).to_have_count(8)
    reload(page)
    assert results(page)[:1] == before
    expect(page.locator(".title").last).to_contain_text("Scab with frogeye")


def test_only_a_good_fresh_fix_of_a_camera_photo_is_a_position(page, server, tmp_path):
    def stand(accuracy, state):
        place = {"latitude": -33.5, "longitude": -70.25, "accuracy": accuracy}
        page.context.set_geolocation(accuracy and place)
        expect(page.locator("#fix")).to_contain_text(state)

    def position(by="#camera"):
        [file] = give(page, "rust", by=by)
        return card_of(page, file["name"]).locator(".position")

    page.context.grant_permissions(["geolocation"])
    start_trip(page)
    page.get_by_label("Record position").check()
    stand(7.5, "known to 8 m")
    expect(position()).to_have_text("Position to 8 m")
    expect(position(by="#files")).to_have_text("No position")
    page.clock.set_system_time(datetime.now() + timedelta(seconds=90))
    expect(position()).to_have_text("No position")
    page.clock.set_system_time(datetime.now())
    stand(None, "No position now")
    expect(position()).to_have_text("No position")
    stand(2500, "too rough")
    expect(position()).to_have_text("No position")
    file = scouting.saved(page, "Export trip")
    good, *others = scouting.rows_of_export(file)
    assert (good["accuracy_m"], good["age_s"].isdigit()) == ("8", True)
    assert {row["latitude"] + row["accuracy_m"] + row["age_s"] for row in others} == {""}
    [block] = leafsight.survey(file, tmp_path, model=server.model).blocks
    assert [plant.position for plant in block.plants] == [(-33.5, -70.25), *[None] * 4]


@pytest.mark.parametrize("dropped", [["trip"], ["trip/North", "trip/South"]])
def test_a_dropped_folder_keeps_its_blocks_and_plants(page, server, tmp_path, dropped):
    for name in ("North/2/a.png", "North/2/b.png", "North/10/a.png", "South/old oak/a.png"):
        (file := tmp_path / "trip" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(scripted.photo("rust"))
    (tmp_path / "trip/North/notes.txt").write_text("no photo")
    data = {"items": [], "files": [str(tmp_path / d) for d in dropped], "dragOperationsMask": 1}
    session = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, "x": 100, "y": 100, "data": data})
    expect(page.locator("#progress")).to_have_text("4 photos, 4 answered")
    assert places(page) == [("North", "2"), ("North", "2"), ("North", "10"), ("South", "old oak")]


def test_a_long_trip_is_shown_in_parts_and_exported_whole(page, server):
    server.stop()
    files = [scouting.upload(f"{n}.png", scripted.photo("rust", n)) for n in range(60)]
    page.set_input_files("#files", files)
    assert contents(exported(page)) == contents(files)
    expect(page.locator(".card")).to_have_count(50)
    press(page, "Show more (10 left)")
    expect(page.locator(".card")).to_have_count(60)
