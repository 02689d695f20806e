"""A measurement's mask as a file, and laid on the photo for checking by eye."""

import hashlib
import io
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from leafsight.diagnosis.heatmaps import draw_outline, jpeg_bytes
from leafsight.photos.decoding import Photo
from leafsight.segmentation.measuring import BACKGROUND, LESION, Severity
from leafsight.support.files import (
    MAKER_MARK,
    MASK_SUFFIX,
    OVERLAY_SUFFIX,
    check_not_the_users,
    name_after,
    write_atomically,
)

_OVERLAY_SIDE = 1200
_PALETTE = (0, 0, 0, 0, 160, 0, 255, 0, 0)
# No leaf or lesion has these colours.
LEAF_LINE, LESION_LINE = (0, 220, 255), (255, 0, 255)


def overlay(photo: Image.Image, result: Severity) -> Image.Image:
    """Outlines only, so that every mark stays in view."""
    mask, outlined = np.asarray(result.whole_mask(photo.size)), photo.copy()
    for inside, colour in ((mask != BACKGROUND, LEAF_LINE), (mask == LESION, LESION_LINE)):
        draw_outline(outlined, inside, colour, 1 + max(photo.size) // 700)
    return outlined


def with_mask_files(result: Severity, photo: Photo, folder: Path) -> Severity:
    """The mask has the upright photo's shape, and can be corrected and trained on."""
    if result.mask is None:
        return result
    picture = photo.fitted(_OVERLAY_SIDE)
    stem = name_after(result.path) if result.path else hashlib.sha256(picture.tobytes()).hexdigest()
    mask, content, notes = result.whole_mask(photo.full_size), io.BytesIO(), PngInfo()
    mask.putpalette(_PALETTE)
    notes.add_text("Software", MAKER_MARK)
    mask.save(content, "PNG", pnginfo=notes, compress_level=1, bits=8)
    files = {
        folder / f"{stem}{MASK_SUFFIX}": content.getvalue(),
        folder / f"{stem}{OVERLAY_SUFFIX}": jpeg_bytes(overlay(picture, result)),
    }
    for file, written in files.items():
        check_not_the_users(file)
        write_atomically(file, written)
    mask_file, overlay_file = map(str, files)
    return replace(result, mask_file=mask_file, overlay_file=overlay_file)
