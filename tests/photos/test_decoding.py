import contextlib
import io
import struct
import zlib
from unittest.mock import Mock

import numpy as np
import pytest
from drawn import encoded, lab_leaf, scene
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms, ImageOps, PngImagePlugin

from leafsight.errors import PhotoError
from leafsight.photos import decoding
from leafsight.photos.decoding import Framing, read_photo, read_pixels
from leafsight.photos.finding import photos_under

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
    indexed = scene().quantize(256)
    assert distance(encoded(indexed), indexed.convert("RGB")) == 0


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


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("after", [b"", b"\0\0\0\x18ftypmp42" + b"\x01\xff\x19\x02" * 50])
def test_a_whole_jpeg_needs_no_end_marker(progressive, after):
    content = encoded(lab_leaf(), "JPEG", progressive=progressive)
    assert distance(content[:-2] + after, content) == 0


@given(st.floats(0.2, 0.85), st.booleans(), st.sampled_from(["closed", "open", "padded"]))
def test_a_cut_jpeg_is_refused_however_it_ends(share, progressive, ending):
    end = {"closed": b"\xff\xd9", "open": b"", "padded": bytes(9000)}[ending]
    content = encoded(lab_leaf(), "JPEG", quality=92, progressive=progressive)
    with pytest.raises(PhotoError, match="cut short"):
        read_pixels(
            content[: int(share * len(content) * (0.7 if progressive else 1))] + end, FRAMING
        )


def test_a_jpeg_may_end_in_grey_of_its_own():
    padded = ImageOps.pad(lab_leaf(), (200, 400), color=(128, 128, 128))
    assert distance(encoded(padded, "JPEG", quality=95), padded) < 2


def in_hdr(image, transfer):
    """BT.2020, with paper white at 203 nits, by the forward formulas of BT.2100."""
    coded = np.asarray(image) / 255
    light = np.where(coded <= 0.04045, coded / 12.92, ((coded + 0.055) / 1.055) ** 2.4)
    wide = ((0.6274, 0.3293, 0.0433), (0.0691, 0.9195, 0.0114), (0.0164, 0.088, 0.8956))
    nits = 203 * light @ np.transpose(wide)
    if transfer == 16:
        power = (nits / 10_000) ** (2610 / 16384)
        signal = ((107 / 128 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)
    else:
        scene_light = nits / 1000 * (nits @ (0.2627, 0.678, 0.0593) / 1000)[..., None] ** (-1 / 6)
        high = 0.17883277 * np.log(np.maximum(12 * scene_light - 0.28466892, 0.1)) + 0.55991073
        signal = np.where(scene_light <= 1 / 12, np.sqrt(3 * scene_light), high)
    return Image.fromarray((255 * signal).round().astype(np.uint8))


@pytest.mark.parametrize("form", ["AVIF", "HEIF"])
@pytest.mark.parametrize("transfer", [16, 18])
def test_hdr_looks_like_its_sdr_twin(form, transfer):
    untagged = encoded(in_hdr(scene(), transfer), form, quality=98, matrix_coefficients=6)
    start = untagged.index(b"nclx") + 4
    tagged = untagged[:start] + struct.pack(">HH", 9, transfer) + untagged[start + 4 :]
    assert distance(tagged) < 5 < 12 < distance(untagged)


def test_large_metadata_is_no_damage():
    notes = PngImagePlugin.PngInfo()
    notes.add_itxt("XML:com.adobe.xmp", "history " * 10**6, zip=True)
    assert distance(encoded(scene(), pnginfo=notes)) == 0


@pytest.mark.parametrize(
    "content",
    [
        encoded(scene(160, 120), "TIFF", tiffinfo={50706: b"\1\4\0\0"}),
        encoded(scene(160, 120), "TIFF", tiffinfo={254: 1}),
        b"\0\0\0\x18ftypcrx " + bytes(99),
    ],
    ids=["DNG", "NEF", "CR3"],
)
def test_a_raw_file_is_named_and_not_read_from_its_thumbnail(content):
    with pytest.raises(PhotoError, match="raw file"):
        read_pixels(content, FRAMING)


def test_a_raw_file_counts_only_without_its_jpeg(tmp_path):
    for name in ("a.JPG", "a.NEF", "b.dng"):
        (tmp_path / name).touch()
    assert [path.name for path in photos_under(tmp_path)] == ["a.JPG", "b.dng"]


@pytest.mark.parametrize("mode", ["RGBA", "P", "L"])
def test_a_huge_photo_is_reduced_in_strips_to_the_same_pixels(monkeypatch, mode):
    stored, exif = with_orientation(6)
    content = encoded(stored.convert(mode), exif=exif.tobytes())
    whole = read_pixels(content, FRAMING)
    for name, value in (("_HUGE_PIXELS", 20_000), ("_SIDE_KEPT", 120), ("_STRIP_PIXELS", 7000)):
        monkeypatch.setattr(decoding, name, value)
    assert 0 < distance(content, whole) < 1.5


def test_a_lack_of_memory_is_not_called_damage(monkeypatch):
    content = encoded(scene())
    monkeypatch.setattr(Image.core, "new", Mock(side_effect=MemoryError))
    with pytest.raises(PhotoError, match="not enough free memory"):
        read_pixels(content, FRAMING)
