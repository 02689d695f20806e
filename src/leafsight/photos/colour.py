"""Any image's colours as opaque 8-bit sRGB: transparency, deep greys, ICC profiles and HDR."""

import functools
import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from PIL import Image

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform

# Code points of ITU-T H.273, as an `nclx` tag gives them.
_PQ, _HLG = 16, 18
_TO_SRGB_PRIMARIES = {
    9: ((1.6605, -0.5876, -0.0728), (-0.1246, 1.1329, -0.0083), (-0.0182, -0.1006, 1.1187)),  # 2020
    12: ((1.2249, -0.2249, 0), (-0.0421, 1.0421, 0), (-0.0196, -0.0786, 1.0983)),  # Display P3
}
_WHITE_NITS = 203  # Of paper in an HDR picture, by ITU-R BT.2408.


@dataclass(frozen=True)
class ColourSpace:
    icc_profile: bytes | None = None
    primaries: int = 1
    transfer: int = 13

    def to_srgb(self, image: Image.Image) -> Image.Image:
        if self.transfer in (_PQ, _HLG):
            return self._through_linear_light(image)
        if self.icc_profile and (transform := _icc_transform(self.icc_profile, image.mode)):
            return transform.apply(image).convert("RGB")
        if self.primaries in _TO_SRGB_PRIMARIES:
            return self._through_linear_light(image)
        return image.convert("RGB")

    def _through_linear_light(self, image: Image.Image) -> Image.Image:
        light = _linear(np.asarray(image.convert("RGB")) / 255, self.transfer)
        light = light @ np.transpose(_TO_SRGB_PRIMARIES.get(self.primaries, np.eye(3)))
        light = light.clip(0, 1)
        coded = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
        return Image.fromarray((255 * coded).round().astype(np.uint8))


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


def avif_nclx(start: bytes) -> tuple[int, int] | None:
    """The main picture's primaries and transfer. A gain map in the same file has its own."""
    try:
        meta = dict(_boxes(dict(_boxes(start))[b"meta"][4:]))
        item = int.from_bytes(meta[b"pitm"][4:])
        parts = dict(_boxes(meta[b"iprp"]))
        properties = list(_boxes(parts[b"ipco"]))
        for index in _properties_of(item, parts[b"ipma"]):
            kind, body = properties[index - 1]
            if index and kind == b"colr" and body.startswith(b"nclx"):
                return struct.unpack_from(">HH", body, 4)
    except (LookupError, struct.error):
        pass
    return None


def _linear(coded: NDArray[np.float64], transfer: int) -> NDArray[np.float64]:
    """Light as a share of paper white. The curves are those of ITU-R BT.2100, and sRGB's."""
    if transfer == _PQ:
        root = coded ** (1 / 78.84375)
        ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
        return np.asarray(10_000 * ratio ** (1 / 0.1593017578125) / _WHITE_NITS)
    if transfer == _HLG:
        bright = (np.exp((coded - 0.55991073) / 0.17883277) + 0.28466892) / 12
        scene = np.where(coded <= 0.5, coded**2 / 3, bright)
        luminance = (scene @ (0.2627, 0.678, 0.0593))[..., None]
        return np.asarray(1000 * luminance**0.2 * scene / _WHITE_NITS)
    return np.where(coded <= 0.04045, coded / 12.92, ((coded + 0.055) / 1.055) ** 2.4)


def _boxes(content: bytes) -> Iterator[tuple[bytes, bytes]]:
    start = 0
    while (size := int.from_bytes(content[start : start + 4])) >= 8:
        yield content[start + 4 : start + 8], content[start + 8 : start + size]
        start += size


def _properties_of(item: int, associations: bytes) -> list[int]:
    id_bytes, index_bytes = 4 if associations[0] else 2, 2 if associations[3] & 1 else 1
    entries = io.BytesIO(associations[8:])
    while own := entries.read(id_bytes):
        indices = [int.from_bytes(entries.read(index_bytes)) for _ in range(entries.read(1)[0])]
        if int.from_bytes(own) == item:
            return [
                index % 2 ** (8 * index_bytes - 1) for index in indices
            ]  # The top bit is a flag.
    return []


@functools.lru_cache(maxsize=8)
def _icc_transform(profile: bytes, mode: str) -> "ImageCmsTransform | None":
    """None for a profile that is broken or describes another mode: viewers ignore it too."""
    from PIL import ImageCms

    try:
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.buildTransform(io.BytesIO(profile), srgb, mode, "RGB")
    except ImageCms.PyCMSError:
        return None
