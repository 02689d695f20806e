import contextlib
import io
import struct
import zlib

import numpy as np
import pytest
from drawn import encoded, scene
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms, ImageOps

from leafsight.errors import PhotoError
from leafsight.photos.decoding import Framing, read_photo, read_pixels

FRAMING = Framing(64, 64)


def distance(source, clean=None):
    clean = scene() if clean is None else clean
    return np.abs(read_pixels(source, FRAMING).astype(int) - read_pixels(clean, FRAMING)).mean()


def with_orientation(orientation):
    """The pixels that a camera stores for an upright `scene()`, and their tag."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = {6: 8, 8: 6}.get(orientation, orientation)
    stored = ImageOps.exif_transpose(Image.open(io.BytesIO(encoded(scene(), exif=exif))))
    exif[ExifTags.Base.Orientation] = orientation
    return Image.fromarray(np.asarray(stored)), exif


@pytest.mark.parametrize(
    ("form", "mode", "options"),
    [
        ("JPEG", "RGB", {"quality": 95}),
        ("JPEG", "RGB", {"quality": 95, "progressive": True}),
        ("JPEG", "CMYK", {"quality": 95}),
        ("MPO", "RGB", {"save_all": True, "append_images": [Image.new("RGB", (32, 32))]}),
        ("PNG", "RGBA", {}),
        ("WEBP", "RGB", {"quality": 95}),
        ("AVIF", "RGB", {"quality": 95}),
        ("HEIF", "RGB", {"quality": 95}),
        ("TIFF", "RGB", {"compression": "tiff_lzw"}),
        ("TIFF", "CMYK", {}),
        ("BMP", "RGB", {}),
    ],
)
def test_every_format_gives_the_same_pixels(form, mode, options):
    assert distance(encoded(scene().convert(mode), form, **options)) < 2


def test_palette():
    assert distance(encoded(scene().quantize(256))) < 4


def test_sixteen_bit_grey_is_scaled_not_clipped():
    grey = scene().convert("L")
    deep = Image.fromarray(np.asarray(grey).astype(np.uint16) * 257)
    assert distance(encoded(deep), grey) == 0


def test_colours_hidden_by_transparency_stay_hidden():
    assert read_pixels(encoded(Image.new("RGBA", (9, 9), (255, 0, 0, 0))), FRAMING).min() == 255


@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied_exactly_once(form, orientation):
    stored, exif = with_orientation(orientation)
    content = encoded(stored, form, exif=exif.tobytes())
    assert distance(content) < 4
    assert distance(Image.open(io.BytesIO(content))) < 4
    assert read_photo(content, 80).size == (80, 60)


def test_colour_profile_is_applied():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red_and_blue_swapped = srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ")
    stored = Image.merge("RGB", scene().split()[::-1])
    profile = red_and_blue_swapped.replace(b"?XYZ", b"bXYZ")
    assert distance(encoded(stored, icc_profile=profile)) < 1 < distance(encoded(stored))


def test_scaled_decoding_of_a_large_jpeg_matches_the_whole():
    assert distance(encoded(scene(3200, 2400), "JPEG", quality=95)) < 1.5


def test_framing_keeps_the_middle():
    whole = read_pixels(scene(), Framing(80, 80))
    assert np.array_equal(read_pixels(scene(), Framing(64, 80)), whole[8:72, 8:72])


def test_two_hundred_megapixels_are_read():
    content = encoded(Image.new("L", (16320, 12240), 90), "JPEG")
    assert abs(read_pixels(content, FRAMING).mean() - 90) < 1


@pytest.mark.parametrize("side", [16_000, 100_000])
def test_more_is_refused_from_the_header(side):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    content = encoded(scene())
    content = content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]
    with pytest.raises(PhotoError, match="250 megapixels"):
        read_pixels(content, FRAMING)


@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP"])
def test_a_file_cut_short_is_refused(form):
    content = encoded(scene(), form)
    with pytest.raises(PhotoError):
        read_pixels(content[: len(content) * 2 // 3], FRAMING)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"", "empty"),
        (b"<html></html>", "none of JPEG"),
        (np.zeros((8, 8, 3)), "uint8"),
        (np.zeros((3, 8, 8), np.uint8), "height, width"),
        ("no such file.jpg", "No such file"),
    ],
)
def test_the_cause_is_named(source, cause):
    with pytest.raises(PhotoError, match=cause):
        read_pixels(source, FRAMING)


@given(st.sampled_from(["JPEG", "PNG", "WEBP", "BMP"]), st.integers(0, 400), st.binary(max_size=6))
def test_damage_raises_nothing_but_photo_error(form, place, junk):
    content = encoded(scene(40, 30), form)
    with contextlib.suppress(PhotoError):
        damaged = content[:place] + junk + content[place + len(junk) :]
        assert read_pixels(damaged, FRAMING).shape == (64, 64, 3)
