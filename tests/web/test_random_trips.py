"""Random work on the page, against a plain model of what it must then show and export."""

import contextlib
import itertools
import random
from collections import Counter
from dataclasses import dataclass

import pytest
import scouting
import scripted
from playwright.sync_api import expect
from scouting import answer, card_of, plant_of, press, unfold

import leafsight
from leafsight.support.iteration import grouped
from leafsight.taxonomy.labels import crop_of, is_no_leaf

BLOCKS = ("", "North", "north", "NORTH ", "Río", "=1+1")
CROPS = ("", "apple", "corn")
SHOWN = """() => [...document.querySelectorAll(".plant")].map((plant) => [
  plant.querySelector("h2").textContent,
  plant.querySelector(".own-crop").value,
  [...plant.querySelectorAll(".photos .card")].map((card) =>
    [card.querySelector(".name").textContent, card.querySelector(".correct").value]),
])"""


class NotNowError(Exception):
    """The action has nothing to act on."""


def needed(thing):
    if not thing:
        raise NotNowError
    return thing


def key_of(block):
    return block.strip().lower()


@dataclass(eq=False)
class Plant:
    block: str
    crop: str


@dataclass(eq=False)
class Photo:
    name: str
    content: bytes
    plant: Plant
    correction: str = ""
    removal: int = 0

    def change_crop(self, crop):
        if crop_of(self.correction) != crop and not is_no_leaf(self.correction):
            self.correction = ""


class Scout:
    """Each action is done on the page and on the model."""

    def __init__(self, page, server, rng):
        self.page, self.other, self.server, self.rng = page, None, server, rng
        self.trips, self.crop, self.is_failing = {}, "", False
        self._numbers = itertools.count(1)
        self.kinds = rng.sample(scripted.EVERY_KIND, len(scripted.EVERY_KIND))
        self.given = 0
        self._start()

    @property
    def present(self):
        return [photo for photo in self.photos if not photo.removal]

    def _start(self):
        name = f"Trip {next(self._numbers)}."
        self.photos = self.trips[name] = []
        self.block, self.together, self.open, self.undoable = "", False, None, 0
        scouting.start_trip(self.page, name=name)

    def _open_plant(self):
        place = (key_of(self.block), self.crop)
        fits = self.together and self.open and (self.open.block, self.open.crop) == place
        return self.open if fits else None

    def _any_photo(self):
        return self.rng.choice(needed(self.present))

    def add(self):
        files = []
        for _ in range(self.rng.randint(1, 3)):
            self.given += 1
            content = scripted.photo(self.kinds[self.given % len(self.kinds)], self.given)
            plant = self._open_plant() or Plant(key_of(self.block), self.crop)
            self.open = plant if self.together else None
            self.photos.append(Photo(f"{self.given}.png", content, plant))
            files.append(scouting.upload(f"{self.given}.png", content))
        self.page.set_input_files("#files", files)
        self.undoable = 0
        if self.is_failing:
            expect(self.page.locator("#unstored")).to_contain_text("photo")

    def set_up(self):
        self.block, self.crop = self.rng.choice(BLOCKS), self.rng.choice(CROPS)
        self.page.locator("#block").fill(self.block)
        self.page.locator("#crop").select_option(self.crop)
        if self.rng.random() < 0.6:
            self.together, self.open = not self.together, None
            self.page.get_by_label("Photos of one plant").press("Space")

    def next_plant(self):
        needed(self._open_plant())
        press(self.page, "Next plant")
        self.open = None

    def correct(self):
        photo = self._any_photo()
        menu = card_of(self.page, photo.name).get_by_label("Correct the label")
        labels = menu.evaluate("menu => [...menu.options].map((option) => option.value)")
        photo.correction = self.rng.choice(sorted(labels))
        menu.select_option(photo.correction)

    def change_crop(self):
        photo = self._any_photo()
        plant = photo.plant
        crop = self.rng.choice([crop for crop in CROPS if crop != plant.crop])
        plant_of(self.page, photo.name).get_by_label("This plant's crop").select_option(crop)
        if plant is self._open_plant():
            self.crop = crop
        plant.crop = crop
        for own in self.photos:
            if own.plant is plant:
                own.change_crop(crop)

    def move_plant(self):
        photo = self._any_photo()
        press(plant_of(self.page, photo.name), "Move plant")
        answer(self.page, block := self.rng.choice(BLOCKS))
        photo.plant.block = key_of(block)

    def move_photo(self):
        photo = self._any_photo()
        host = self._any_photo()
        plant, title = host.plant, plant_of(self.page, host.name).locator("h2").inner_text()
        if plant is photo.plant:
            plant, title = Plant(plant.block, plant.crop), "A new plant"
        press(card_of(self.page, photo.name), "Move photo")
        answer(self.page, plant=title)
        if plant.crop != photo.plant.crop:
            photo.change_crop(plant.crop)
        photo.plant = plant

    def rename_block(self):
        photo = self._any_photo()
        old, new = photo.plant.block, self.rng.choice(BLOCKS)
        titles = self.page.locator(".block h2").all_inner_texts()
        place = [key_of(title) for title in titles].index(old or "no block")
        press(self.page.locator(".block").nth(place), "Rename")
        answer(self.page, new)
        for plant in {self.open, *(own.plant for own in self.photos)}:
            if plant and plant.block == old:
                plant.block = key_of(new)
        if key_of(self.block) == old:
            self.block = new

    def remove(self):
        photo = self._any_photo()
        press(card_of(self.page, photo.name), "Remove")
        photo.removal = self.undoable = next(self._numbers)

    def clear(self):
        needed(self.present)
        press(self.page, "Clear")
        self.undoable, self.open = next(self._numbers), None
        for photo in self.present:
            photo.removal = self.undoable

    def _removed_at(self, removal):
        return [photo for photo in self.photos if removal and photo.removal == removal]

    def undo(self):
        photos = needed(self._removed_at(self.undoable))
        press(self.page, "Undo")
        for photo in photos:
            photo.removal = 0

    def _any_removal(self):
        removals = sorted({photo.removal for photo in self.photos} - {0}, reverse=True)
        needed(removals)
        rows = unfold(self.page, "#earlier").locator("li")
        expect(rows).to_have_count(len(removals))
        place = self.rng.randrange(len(removals))
        return rows.nth(place), self._removed_at(removals[place])

    def restore(self):
        row, photos = self._any_removal()
        press(row, "Restore")
        for photo in photos:
            photo.removal = 0

    def delete_for_good(self):
        row, photos = self._any_removal()
        rows = self.page.locator("#removals li")
        before = rows.count()
        press(row, "Delete…")
        scouting.confirm_deletion(self.page)
        expect(rows).to_have_count(before - 1)
        self.photos[:] = [photo for photo in self.photos if photo not in photos]

    def new_trip(self):
        self._leave_nothing_unstored()
        press(self.page, "End trip")
        self._start()

    def reload(self):
        self._leave_nothing_unstored()
        scouting.reload(self.page)

    def change_tab(self):
        self._leave_nothing_unstored()
        self.page, self.other = self.other or scouting.second_tab(self.page), self.page
        expect(self.page.locator("#trip-name")).to_have_value(list(self.trips)[-1])
        expect(self.page.locator("#block")).to_have_value(self.block.strip())
        expect(self.page.locator("#crop")).to_have_value(self.crop)
        expect(self.page.locator("#together")).to_be_checked(checked=self.together)
        expect(self.page.locator("#next")).to_be_enabled(enabled=bool(self._open_plant()))

    def fail_writes(self):
        scouting.break_storage(self.page, self.rng.choice(["full", "abort"]))
        self.is_failing = True
        self.add()

    def close_database(self):
        self.page.evaluate("storage.closeConnections()")

    def lose_or_find_server(self):
        if self.server.is_up:
            self.server.stop()
        else:
            self.server.start()

    def _leave_nothing_unstored(self):
        """What the storage refuses can be exported, and is stored once there is room."""
        if self.is_failing and self.present:
            self.check_export(scouting.exported(self.page), self.present)
        scouting.break_storage(self.page, None)
        self.is_failing = False
        self.page.evaluate("storage.idle()")

    @staticmethod
    def _plants(photos, identity):
        return sorted(
            (plant.block, plant.crop, sorted((identity(p), p.correction) for p in own))
            for plant, own in grouped(photos, lambda photo: photo.plant).items()
        )

    def check_page(self):
        def shown():
            plants = self.page.evaluate(SHOWN)
            assert len({title.lower() for title, *_ in plants}) == len(plants)
            return sorted(
                (key_of(title.rpartition(", plant ")[0]), crop, sorted(map(tuple, photos)))
                for title, crop, photos in plants
            )

        scouting.eventually(self.page, shown, self._plants(self.present, lambda photo: photo.name))

    def check_export(self, rows, photos):
        plants = grouped(rows, lambda row: (row["block"], row["plant"], row["crop"]))
        held = sorted(
            (
                key_of(block).replace("unnamed", ""),
                crop,
                sorted((row["content"], row["correction"]) for row in own),
            )
            for (block, _, crop), own in plants.items()
        )
        assert held == self._plants(photos, lambda photo: photo.content)

    def check_every_trip(self, out):
        if not self.server.is_up:
            self.server.start()
        self.reload()
        press(self.page, "End trip")
        expect(self.page.locator("#start")).to_be_visible()
        for name, photos in self.trips.items():
            self.photos = photos
            press(unfold(self.page, "#trips").locator("li", has_text=name), "Open")
            expect(self.page.locator("#trip-title")).to_have_text(name)
            while any(photo.removal for photo in photos):
                self.restore()
                self.check_page()
            self.check_page()
            if photos:
                expect(self.page.locator("#progress")).to_contain_text("answered")
                file = scouting.saved(self.page, "Export trip")
                self.check_export(scouting.rows_of_export(file), photos)
                survey = leafsight.survey(file, out / name, model=self.server.model)
                scouting.assert_counts_agree(self.page, survey, self.server.model)


ACTIONS = Counter(
    {
        Scout.add: 9,
        Scout.set_up: 5,
        Scout.next_plant: 1,
        Scout.correct: 4,
        Scout.change_crop: 2,
        Scout.move_plant: 2,
        Scout.move_photo: 3,
        Scout.rename_block: 2,
        Scout.remove: 4,
        Scout.clear: 1,
        Scout.undo: 2,
        Scout.restore: 1,
        Scout.delete_for_good: 1,
        Scout.new_trip: 1,
        Scout.reload: 3,
        Scout.change_tab: 3,
        Scout.fail_writes: 2,
        Scout.close_database: 1,
        Scout.lose_or_find_server: 3,
    }
)


@pytest.mark.parametrize("seed", range(3))
def test_the_export_holds_every_photo_that_was_not_deleted_on_purpose(page, server, seed, tmp_path):
    rng = random.Random(seed)
    scout, done = Scout(page, server, rng), Counter()
    while ACTIONS - done or scout.given < len(scripted.EVERY_KIND):
        # Those that cannot be done yet need others first, so one that is done may come again.
        action = rng.choice([*(ACTIONS - done).elements(), *rng.sample(list(ACTIONS), 3)])
        with contextlib.suppress(NotNowError):
            action(scout)
            done[action] += 1
            scout.check_page()
    scout.check_every_trip(tmp_path)
