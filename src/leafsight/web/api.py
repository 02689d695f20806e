"""The HTTP API, and the page that uses it."""

import asyncio
import re
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from leafsight.diagnosis.model import Model
from leafsight.diagnosis.results import Candidate, Doubt, Health, Status
from leafsight.errors import UsageError
from leafsight.support.iteration import core_count
from leafsight.web.page_content import MEDIA_TYPES, about_model, page_files
from leafsight.web.uploads import MOST_BYTES, UploadMemory, check_headers, read_upload

_MOST_DECODERS = 4
_THIS_COMPUTER = re.compile(r"(([\w-]+\.)*localhost\.?|127(\.\d+){3}|\[::1\])(:\d+)?")
_PAGE_HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}
_FORM = {
    "type": "object",
    "required": ["photo"],
    "properties": {
        "photo": {"type": "string", "format": "binary"},
        "crop": {"type": "string", "description": "Narrow the answer to this crop."},
        "heat": {"type": "boolean", "description": "Also return `focus` and `heat`."},
    },
}


@dataclass
class Answer:
    """`path` is the upload's file name. `focus` is the hottest point as [x, y], and `heat` the heat
    map's rows, both from 0 to 1."""

    path: str
    status: Status
    label: str | None = None
    confidence: float | None = None
    health: Health | None = None
    crop: str | None = None
    shortlist: list[str] | None = None
    summary: str | None = None
    reason: str | None = None
    doubt: Doubt | None = None
    top: list[Candidate] | None = None
    focus: list[float] | None = None
    heat: list[list[float]] | None = None


class _LocalOnly:
    """A web page elsewhere could point its own name at 127.0.0.1, and then read our answers."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_local = _THIS_COMPUTER.fullmatch(Headers(scope=scope).get("host", "").lower())
        refusal = JSONResponse({"detail": "The Host must be localhost or 127.0.0.1."}, 403)
        await (self._app if is_local else refusal)(scope, receive, send)


def create_app(model: Model, local_only: bool = False) -> FastAPI:
    # FastAPI's documentation pages load their scripts from another host.
    app = FastAPI(title="leafsight", version=version("leafsight"), docs_url=None, redoc_url=None)
    if local_only:
        app.add_middleware(_LocalOnly)
    uploads = UploadMemory()
    decoders = asyncio.Semaphore(min(core_count(), _MOST_DECODERS))
    about, files = about_model(model), page_files("server")

    @app.post(
        "/api/diagnose",
        response_model=Answer,
        openapi_extra={
            "requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}
        },
        responses={
            413: {"description": f"The upload is larger than {MOST_BYTES:,} bytes."},
            "4XX": {"description": "Bad input. `detail` names the cause."},
        },
    )
    async def diagnose(request: Request) -> Response:
        """Name the disease on one leaf. The photo is not stored."""
        check_headers(request)
        async with uploads.share() as take:
            upload = await read_upload(request, take)
            try:
                async with decoders:
                    result = await asyncio.to_thread(
                        model.diagnose, upload.content, crop=upload.crop, heat=upload.heat
                    )
            except UsageError as error:
                raise HTTPException(422, str(error)) from error
        answer = replace(result, path=upload.name).as_dict()
        if result.status == "unreadable":
            return JSONResponse(answer | {"detail": result.reason}, 422)
        if result.heat is not None:
            answer["heat"] = result.heat.astype(float).round(3).tolist()
        return JSONResponse(answer)

    @app.get("/api/model")
    async def model_information() -> dict[str, Any]:
        """The model's labels, crops, thresholds, scores and credits."""
        return about

    @app.get("/api/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/", include_in_schema=False)
    @app.get("/{name}", include_in_schema=False)
    async def page(name: str = "index.html") -> Response:
        if name not in files:
            raise HTTPException(404, "There is no such page.")
        return Response(files[name], 200, _PAGE_HEADERS, MEDIA_TYPES[name.rpartition(".")[2]])

    return app
