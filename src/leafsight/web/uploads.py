"""Reading an uploaded photo into memory, within limits of size and time."""

import asyncio
from collections.abc import AsyncGenerator
from dataclasses import dataclass

from fastapi import HTTPException, Request
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect

MOST_BYTES = 40 * 10**6
STALL_SECONDS = 15
_WHOLE_SECONDS = 180
_TOO_LARGE = f"The upload is past the limit of {MOST_BYTES // 10**6} MB."


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes
    crop: str | None
    heat: bool


class _InMemoryParser(MultiPartParser):
    spool_max_size = MOST_BYTES + 1  # Past this, Starlette would write the photo to disk.


def check_headers(request: Request) -> None:
    if int(request.headers.get("content-length", 0)) > MOST_BYTES:
        raise HTTPException(413, _TOO_LARGE)
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise HTTPException(415, "Send multipart/form-data, with a file in the field 'photo'.")


async def read_upload(request: Request) -> Upload:
    parser = _InMemoryParser(
        request.headers, _limited(request), max_files=1, max_fields=8, max_part_size=1024
    )
    try:
        async with asyncio.timeout(_WHOLE_SECONDS):
            form = await parser.parse()
    except MultiPartException as error:
        raise HTTPException(400, f"Send one file, in the field 'photo'. {error.message}") from error
    except (TimeoutError, ClientDisconnect) as error:
        raise HTTPException(408, "The upload stalled or broke off.") from error
    try:
        photo = form.get("photo")
        if not isinstance(photo, UploadFile):
            raise HTTPException(422, "There is no file in the field 'photo'.")
        crop, heat = str(form.get("crop", "")).strip(), str(form.get("heat", "")).lower()
        return Upload(photo.filename or "", await photo.read(), crop or None, heat in ("true", "1"))
    finally:
        await form.close()


async def _limited(request: Request) -> AsyncGenerator[bytes, None]:
    blocks, received = request.stream(), 0
    while block := await asyncio.wait_for(anext(blocks, b""), STALL_SECONDS):
        received += len(block)
        if received > MOST_BYTES:
            raise HTTPException(413, _TOO_LARGE)
        yield block
