from pathlib import Path

import drawn
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageEnhance

from leafsight.datasets.copies import originals
from leafsight.datasets.identity import PhotoId, code, packed_code, thumbnail, turned, turned_codes
from leafsight.photos.decoding import Framing, read_pixels


def sets_of(*photos):
    small = {Path(str(i)): thumbnail(read_pixels(p, Framing())) for i, p in enumerate(photos)}
    ids = {path: PhotoId(bytes(path), packed_code(small[path])) for path in small}
    found = list(originals(ids, small.get).values())
    return [found.index(original) for original in found]


@given(
    st.integers(0, 999),
    st.sampled_from(list(Image.Transpose)),
    st.integers(110, 400),
    st.floats(0.8, 1.4),
    st.integers(60, 95),
)
def test_a_turned_resized_brightened_recompressed_copy_is_found(seed, turn, side, light, quality):
    photo = drawn.lab_leaf(seed)
    copy = ImageEnhance.Brightness(photo.transpose(turn).resize((side, side))).enhance(light)
    other = drawn.lab_leaf(seed + 1)
    assert sets_of(photo, other, drawn.encoded(copy, "JPEG", quality=quality)) == [0, 1, 0]


def test_different_leaves_on_one_background_are_no_copies():
    assert sets_of(*map(drawn.lab_leaf, range(150))) == list(range(150))


def test_a_lesion_or_another_colour_makes_another_photo():
    spotted = drawn.lab_leaf()
    ImageDraw.Draw(spotted).circle((100, 90), 8, (230, 120, 20))
    assert sets_of(drawn.lab_leaf(), spotted, drawn.lab_leaf(green=(150, 100, 50))) == [0, 1, 2]


def test_blank_photos_have_nothing_to_match():
    assert sets_of(*(Image.new("RGB", (99, 99), (90, g, 90)) for g in (90, 92, 200))) == [0, 1, 2]


def test_a_code_turns_as_its_photo_does():
    small = thumbnail(np.asarray(drawn.lab_leaf()))
    for turn in range(8):
        assert (turned_codes(code(small)[None], turn)[0] == code(turned(small, turn))).all()


def test_many_files_of_one_picture_are_one_set():
    assert set(sets_of(*[drawn.lab_leaf()] * 40)) == {0}
