"""A trip on the page, in real Chromium, through what goes wrong in a field."""

import contextlib
import csv
import io
import threading
import time

import drawn
import numpy as np
import pytest
import uvicorn
from PIL import Image
from playwright.sync_api import expect

import leafsight
from leafsight.web.api import create_app


class Server:
    """It can be stopped, and started again on its port."""

    def __init__(self):
        self.port, self._thread = 0, None

    def start(self, model):
        self._server = uvicorn.Server(
            uvicorn.Config(create_app(model), port=self.port, log_level="error")
        )
        self._thread = threading.Thread(target=self._server.run)
        self._thread.start()
        while not self._server.started and self._thread.is_alive():
            time.sleep(0.01)
        self.port = self._server.servers[0].sockets[0].getsockname()[1]

    def stop(self):
        self._server.should_exit = True
        self._thread.join()


@pytest.fixture
def server(page, model):
    with contextlib.ExitStack() as stack:
        server = Server()
        server.start(model)
        stack.callback(server.stop)
        page.set_viewport_size({"width": 390, "height": 800})
        page.goto(f"http://127.0.0.1:{server.port}")
        expect(page.locator("#files")).to_be_enabled()
        yield server


def give(page, *photos, wait=True):
    """Each is a condition, or a file's bytes."""
    contents = [
        drawn.encoded(drawn.leaf(f"apple___{p}", 902)) if isinstance(p, str) else p for p in photos
    ]
    before = page.locator(".photos .card").count()
    files = [
        {"name": f"{n}.png", "mimeType": "image/png", "buffer": c} for n, c in enumerate(contents)
    ]
    page.set_input_files("#files", files)
    expect(page.locator(".photos .card")).to_have_count(before + len(photos))
    if wait:
        expect(page.locator("#progress")).to_contain_text("answered")


def saved(page, button="Save CSV"):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return download.value.path()


def results(page):
    return list(csv.DictReader(saved(page).read_text("utf-8-sig").splitlines()))


def test_a_trip_survives_a_reload_and_is_read_by_survey(page, server, model, tmp_path):
    page.context.grant_permissions(["geolocation"])
    page.context.set_geolocation({"latitude": -33.5, "longitude": -70.25})
    page.get_by_label("Block").fill("=Río/../x")
    page.get_by_label("Photos of one plant").check()
    give(page, "rust", "scab")
    page.get_by_label("Record position").check()
    expect(page.locator("#fix")).to_contain_text("Position known")
    page.get_by_role("button", name="Next plant").click()
    give(page, "healthy", "rust")
    page.get_by_role("button", name="Remove").first.click()
    page.get_by_role("button", name="Next plant").click()
    give(page, "healthy")
    page.get_by_label("Correct the label").first.select_option("apple___scab")
    expected = ["Apple: Scab: 2 plants", "Apple: Rust: 1 plant", "Healthy: 1 plant"]
    expect(page.locator("#counts li")).to_have_text(expected)
    page.mouse.wheel(0, 3000)
    expect(page.locator(".gallery")).to_be_in_viewport()
    other_tab = page.context.new_page()
    other_tab.goto(page.url)
    expect(other_tab.locator("#counts li")).to_have_text(expected)
    page.goto("about:blank")
    page.go_back()
    expect(page.locator("#counts li")).to_have_text(expected)
    [block] = leafsight.survey(saved(page, "Export trip"), tmp_path / "out", model=model).blocks
    assert block.name == "=Río/../x"
    assert [(p.name, sorted(p.verdict.found), p.position) for p in block.plants] == [
        ("1", ["apple___rust", "apple___scab"], None),
        ("2", [], (-33.5, -70.25)),
        ("3", ["apple___scab"], (-33.5, -70.25)),
    ]


def test_a_plant_is_not_healthy_while_a_photo_is_missing(page, server):
    page.get_by_label("Photos of one plant").check()
    give(page, "healthy", "healthy", "healthy")
    expect(page.locator(".whole .card")).to_have_class("card healthy")
    server.stop()
    give(page, "scab", wait=False)
    expect(page.locator(".whole .kind")).to_contain_text("from 3 of 4 photos")
    plant = results(page)[-1]
    assert (plant["status"], plant["health"]) == ("unsure", "unknown")


def test_photos_wait_for_the_server_and_are_sent_when_it_is_back(page, server, model):
    server.stop()
    give(page, *["rust"] * 30, wait=False)
    expect(page.locator("#waiting")).to_contain_text("30 photos will wait")
    assert {row["status"] for row in results(page)} == {"waiting"}
    server.start(model)
    expect(page.locator("#progress")).to_have_text("30 photos, 30 answered")
    expect(page.locator("#waiting")).to_be_hidden()


def test_a_server_that_hangs_times_out_and_saving_works_meanwhile(page, server):
    give(page, "rust")
    page.clock.install()
    page.route("**/api/diagnose", lambda _: None)
    with page.expect_request("**/api/diagnose"):
        give(page, "scab", wait=False)
    assert [row["status"] for row in results(page)] == ["ok", "waiting"]
    page.clock.fast_forward(20_000)
    expect(page.locator("#waiting")).to_be_visible()


def test_clear_can_be_undone_even_after_a_reload(page, server):
    give(page, "rust", "scab")
    page.get_by_role("button", name="Clear").click()
    give(page, "healthy")
    page.reload()
    page.get_by_role("button", name="Undo").click()
    assert sorted(row["plant"] for row in results(page)) == ["1", "2", "3"]


def test_another_model_is_taken_up_and_a_change_of_crop_spoils_no_verdict(page, server):
    give(page, "rust")
    server.stop()
    server.start(leafsight.load("lite20"))
    page.get_by_label("Photos of one plant").check()
    give(page, "scab")
    expect(page.locator("#crop option")).to_have_count(8)
    before = results(page)
    assert before[0]["label"] == "apple___rust"
    page.locator("#crop").select_option("corn")
    give(page, "scab")
    after = results(page)
    assert (after[:2], after[2]["label"].split("_")[0], after[2]["plant"]) == (before, "corn", "3")
    server.stop()
    page.get_by_label("This plant's crop").last.select_option("potato")
    expect(page.locator("#waiting")).to_be_visible()
    assert results(page) == after


def test_a_dropped_folder_is_read(page, server, tmp_path):
    for name in ("a/1.png", "a/deeper/2.png"):
        drawn.save(drawn.leaf(seed=902), tmp_path / name)
    (tmp_path / "a/notes.txt").write_text("no photo")
    drag = {
        "x": 100,
        "y": 100,
        "data": {"items": [], "files": [str(tmp_path / "a")], "dragOperationsMask": 1},
    }
    session = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, **drag})
    expect(page.locator("#progress")).to_have_text("2 photos, 2 answered")


@pytest.mark.parametrize("form", ["HEIF", "TIFF", "WEBP"])
def test_the_picture_is_upright_and_the_heat_map_rings_its_mark(page, server, form):
    leaf = drawn.leaf("apple___rust", 902, side=300, spot=(0.3, 0.3)).resize((320, 240))
    give(page, drawn.tagged(leaf.transpose(Image.Transpose.ROTATE_90), form, orientation=6))
    expect(page.locator(".picture img")).to_have_js_property("naturalWidth", 320)
    expect(page.locator("figcaption")).to_contain_text("Blue lines")
    shown = Image.open(io.BytesIO(page.locator(".picture").screenshot())).convert("RGB")
    red, _, blue = np.asarray(shown.resize((320, 240)), int).transpose(2, 0, 1)
    spot, line = (red > 200) & (blue < 80), (blue > 200) & (red < 100)
    assert (spot.mean() > 0.025, 0 < line.mean() < 0.1) == (True, True)
    for part in (spot, line):
        assert np.argwhere(part).mean(0) / (240, 320) == pytest.approx((0.3, 0.3), abs=0.15)


def test_a_healthy_leaf_gets_no_heat_map_and_severity_comes_on_request(page, server):
    give(page, "healthy")
    expect(page.locator("#results canvas")).to_have_count(0)
    photo = drawn.encoded(drawn.spotted_leaf()[0])
    give(page, photo)
    page.get_by_role("button", name="Severity").first.click()
    expect(page.locator(".severity")).to_contain_text(f"{leafsight.severity(photo).severity:.1f}%")
    expect(page.locator(".severity img")).to_have_js_property("naturalWidth", 720)
