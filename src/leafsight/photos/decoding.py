"""The one way from a file, bytes, image or array to upright sRGB pixels."""

import contextlib
import functools
import io
import os
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, JpegImagePlugin, UnidentifiedImageError

from leafsight.errors import PhotoError

Pixels: TypeAlias = NDArray[np.uint8]
PhotoSource: TypeAlias = str | os.PathLike[str] | bytes | Image.Image | Pixels

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF")
MAX_PIXELS = 250_000_000
_HUGE_PIXELS = 64_000_000
_TOO_LARGE = f"The photo is past the limit of {MAX_PIXELS // 10**6} megapixels."
_TURN_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

# Pillow's own limit would refuse a 200-megapixel phone photo, and it can only be set globally.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
_one_huge_photo_at_a_time = threading.Lock()
if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform


@dataclass(frozen=True)
class Framing:
    """Stretch the whole photo to `stretch` pixels square, then keep the middle `size`."""

    size: int = 224
    stretch: int = 224

    def middle(self, stretched: Pixels) -> Pixels:
        start = (self.stretch - self.size) // 2
        return stretched[start : start + self.size, start : start + self.size]


def read_pixels(source: PhotoSource, framing: Framing) -> Pixels:
    """The upright sRGB pixels that a network sees, as (size, size, 3)."""
    return framing.middle(np.asarray(read_photo(source, framing.stretch, square=True)))


def pixels_or_fault(source: PhotoSource, framing: Framing) -> Pixels | str:
    """For batches, in which one bad photo must not stop the rest."""
    try:
        return read_pixels(source, framing)
    except PhotoError as error:
        return str(error)


def read_photo(source: PhotoSource, side: int, *, square: bool = False) -> Image.Image:
    """The upright sRGB photo, with its longer side, or both if `square`, `side` pixels long."""
    with _decoded(source, side) as (image, profile):
        return _resize(image, profile, side, square)


def read_pixels_and_detail(
    source: PhotoSource, framing: Framing, zoom: int, least_side: int
) -> tuple[Pixels, Pixels | None]:
    """From one decoding: also the photo at `zoom` times the size, if it has `least_side` pixels."""
    with _decoded(source, least_side) as (image, profile):
        pixels = framing.middle(np.asarray(_resize(image, profile, framing.stretch, True)))
        if min(image.size) < least_side:
            return pixels, None
        return pixels, np.asarray(_resize(image, profile, zoom * framing.stretch, True))


@contextlib.contextmanager
def _decoded(source: PhotoSource, side: int) -> Iterator[tuple[Image.Image, bytes | None]]:
    """The upright photo, at no less than `side` if it had that, and its colour profile."""
    try:
        with contextlib.ExitStack() as stack:
            image = _open(source, stack)
            if image.width * image.height > MAX_PIXELS:
                raise PhotoError(_TOO_LARGE)
            if image.width * image.height > _HUGE_PIXELS:
                stack.enter_context(_one_huge_photo_at_a_time)
            if isinstance(image, JpegImagePlugin.JpegImageFile) and image is not source:
                image.draft(None, (side, side))  # Decodes at a half, a quarter or an eighth.
            image.load()
            yield _upright(image), image.info.get("icc_profile")
    except PhotoError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise PhotoError(_TOO_LARGE) from error
    except UnidentifiedImageError as error:
        raise PhotoError(f"The file is damaged, or none of {', '.join(FORMATS)}.") from error
    except Exception as error:  # Decoders raise a dozen unrelated types on damaged files.
        if isinstance(error, OSError) and error.strerror:
            raise PhotoError(f"The file cannot be read: {error.strerror}.") from error
        raise PhotoError(f"The photo is damaged or cut short: {str(error).strip()}") from error


def shorter_side(path: str | os.PathLike[str]) -> int:
    """From the header alone."""
    with open(path, "rb") as file, _identify(file) as image:
        return min(image.size)


def holds_photo(path: str | os.PathLike[str]) -> bool:
    """Whether the file's header is a photo's, whatever its name says."""
    try:
        shorter_side(path)
    except Exception as error:
        return isinstance(error, Image.DecompressionBombError)
    return True


def _open(source: PhotoSource, stack: contextlib.ExitStack) -> Image.Image:
    if isinstance(source, Image.Image):
        return source
    if isinstance(source, np.ndarray):
        if source.dtype != np.uint8 or source.ndim < 2 or source.shape[2:] not in ((), (3,), (4,)):
            raise PhotoError(
                "An array must be uint8, shaped (height, width) or (height, width, 3 or 4), "
                f"not {source.dtype} {source.shape}."
            )
        return Image.fromarray(source)
    file: IO[bytes]
    if isinstance(source, bytes | bytearray | memoryview):
        file = io.BytesIO(source)
    elif isinstance(source, str | os.PathLike):
        file = stack.enter_context(open(source, "rb"))  # noqa: SIM115
    else:
        raise PhotoError(f"Give a path, bytes, a PIL image or an array, not {type(source)}.")
    if file.seekable() and file.seek(0, os.SEEK_END) == 0:
        raise PhotoError("The file is empty.")
    return stack.enter_context(_identify(file if file.seekable() else io.BytesIO(file.read())))


def _identify(file: IO[bytes]) -> Image.Image:
    """Most photos are JPEGs, and need not wait for the other formats' libraries to load."""
    with contextlib.suppress(UnidentifiedImageError):
        return Image.open(file, formats=FORMATS[:1])
    _register_heif()
    return Image.open(file, formats=FORMATS)


@functools.cache
def _register_heif() -> None:
    import pillow_heif

    pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)


def _upright(image: Image.Image) -> Image.Image:
    try:
        turn = _TURN_UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # Broken metadata does not spoil the pixels.
        turn = None
    return image if turn is None else image.transpose(turn)


def _resize(image: Image.Image, profile: bytes | None, side: int, square: bool) -> Image.Image:
    scale = side / max(image.size)
    width, height = (side if square else max(round(edge * scale), 1) for edge in image.size)
    if not (image.mode == "CMYK" and profile):
        image = opaque_rgb(image)
    image = in_srgb(image.resize((width, height), Image.Resampling.BILINEAR), profile)
    image.info = {}  # Or a second reading would turn and recolour it again.
    return image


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
