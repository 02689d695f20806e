"""The reports in real Chromium."""

from playwright.sync_api import expect

import leafsight

HOSTILE = "<img src=x onerror=alert(1)>"


def fits_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    edges = page.locator("main *").evaluate_all(
        "all => all.map(e => e.getBoundingClientRect().right)"
    )
    return max(edges) <= 390


def test_from_a_count_to_its_photos_to_a_correction_that_is_applied_and_taught(
    page, trip, model, tmp_path
):
    plants = {f"{HOSTILE}/1": "healthy", f"{HOSTILE}/2": "rust", "b/1": "scab", "b/2": "dark"}
    folder, out = trip(plants, positions=[(1, 179.9999), (1.0001, -179.9999)]), tmp_path / "out"
    leafsight.survey(folder, out, model=model)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto((out / "report.html").as_uri())
    assert (len(asked), fits_a_phone(page)) == (1, True)
    expect(page.locator(".notice")).to_contain_text("positions")
    expect(page.locator(".whole-map .bar + text")).to_have_text("5 m")
    expect(page.locator("#gallery h3").first).to_have_text("Unsure")
    page.locator(".block", has_text=HOSTILE).get_by_text("1 affected").last.click()
    expect(page.locator("#gallery h3")).to_have_text(["Apple: Rust"])
    assert page.locator("#gallery img").evaluate("i => i.decode().then(() => i.naturalWidth)")
    page.locator("#gallery select").select_option("apple___scab")
    page.reload()
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save corrections (1)").click()
    saved.value.save_as(file := tmp_path / "downloads/corrections.csv")
    block = leafsight.survey(folder, out, model=model, corrections=file).blocks[0]
    assert {label: row.affected for label, row in block.conditions.items()} == {
        "apple___rust": 0,
        "apple___scab": 1,
    }
    leafsight.teach(file, tmp_path / "mine.onnx", model=model, force=True)
    taught = leafsight.load(tmp_path / "mine.onnx")
    assert taught.diagnose(folder / HOSTILE / "2/IMG_0.png").label == "apple___scab"


def test_the_diagnose_report_fits_a_phone_and_rings_no_healthy_leaf(
    cli, page, trip, trained_run, tmp_path
):
    folder = trip({"a": "rust scab healthy"})
    cli("diagnose", folder, "--model", trained_run.path, "--report", tmp_path / "trip.html")
    page.goto((tmp_path / "trip.html").as_uri())
    assert fits_a_phone(page)
    expect(page.get_by_alt_text("Its heat map")).to_have_count(2)
