"""Reading an uploaded photo into memory, within limits of size and time."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from typing import TypeAlias

from fastapi import HTTPException, Request
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect

Take: TypeAlias = Callable[[int], Awaitable[None]]

MOST_BYTES = 40 * 10**6
_MOST_BYTES_IN_ALL = 200 * 10**6
_MOST_UPLOADS = 512
STALL_SECONDS = 15
_WHOLE_SECONDS = 180
_TOO_LARGE = f"The upload is past the limit of {MOST_BYTES // 10**6} MB."


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes
    crop: str | None
    heat: bool
    picture: bool


class UploadMemory:
    """Limits the bytes of all uploads together, so that a slow one holds only what it has sent."""

    def __init__(self) -> None:
        self._held: dict[object, int] = {}  # The oldest upload comes first.
        self._freed = asyncio.Condition()

    @contextlib.asynccontextmanager
    async def share(self) -> AsyncIterator[Take]:
        """Yields what an upload must await for each block that it reads."""
        if len(self._held) >= _MOST_UPLOADS:
            raise HTTPException(503, "Too many photos are waiting. Try again shortly.")
        upload = object()
        self._held[upload] = 0

        def may_go_on() -> bool:
            # The oldest always may, or uploads that are all half read would wait for each other.
            fits = sum(self._held.values()) < _MOST_BYTES_IN_ALL
            return fits or upload is next(iter(self._held))

        async def take(size: int) -> None:
            async with self._freed:
                await self._freed.wait_for(may_go_on)
            self._held[upload] += size

        try:
            yield take
        finally:
            del self._held[upload]
            async with self._freed:
                self._freed.notify_all()


class _InMemoryParser(MultiPartParser):
    spool_max_size = MOST_BYTES + 1  # Past this, Starlette would write the photo to disk.


def check_headers(request: Request) -> None:
    if int(request.headers.get("content-length", 0)) > MOST_BYTES:
        raise HTTPException(413, _TOO_LARGE)
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise HTTPException(415, "Send multipart/form-data, with a file in the field 'photo'.")


async def read_upload(request: Request, take: Take) -> Upload:
    parser = _InMemoryParser(
        request.headers, _limited(request, take), max_files=1, max_fields=8, max_part_size=1024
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
        heat, picture = (str(form.get(f, "")).lower() in ("true", "1") for f in ("heat", "picture"))
        crop = str(form.get("crop", "")).strip() or None
        return Upload(photo.filename or "", await photo.read(), crop, heat, picture)
    finally:
        await form.close()


async def _limited(request: Request, take: Take) -> AsyncGenerator[bytes, None]:
    blocks, received = request.stream(), 0
    while block := await asyncio.wait_for(anext(blocks, b""), STALL_SECONDS):
        received += len(block)
        if received > MOST_BYTES:
            raise HTTPException(413, _TOO_LARGE)
        await take(len(block))
        yield block
