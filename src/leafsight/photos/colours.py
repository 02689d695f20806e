"""Any image's colours as opaque 8-bit sRGB."""

import functools
import io
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform


def in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if profile and (transform := _to_srgb(profile, image.mode)):
        image = transform.apply(image)
    return image.convert("RGB")


def opaque_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        # Pillow's own conversion clips deep greys where it should scale them.
        white = 1 if image.mode == "F" else 65535
        grey = np.asarray(image, np.float32) * np.float32(255 / white)
        image = Image.fromarray(grey.round().clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = image.convert("RGBA")
        paper = Image.new("RGB", image.size, "white")
        paper.paste(image, mask=image)
        return paper
    return image if image.mode == "RGB" else image.convert("RGB")


@functools.lru_cache(maxsize=8)
def _to_srgb(profile: bytes, mode: str) -> "ImageCmsTransform | None":
    """None for a profile that is broken or describes another mode: viewers ignore it too."""
    from PIL import ImageCms

    try:
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.buildTransform(io.BytesIO(profile), srgb, mode, "RGB")
    except ImageCms.PyCMSError:
        return None
