"""The page as a static app that runs the model in the browser, and works offline."""

import hashlib
import json
from pathlib import Path

from leafsight.diagnosis.model import Model
from leafsight.errors import UsageError
from leafsight.support.files import check_writable, is_occupied, made_here, write_atomically
from leafsight.web.about import about_model
from leafsight.web.manifest import manifest_and_icons
from leafsight.web.page_files import page_files
from leafsight.web.runtime_package import runtime_files

_PAGE, _WORKER = "index.html", "worker.js"


def export_web(model: Model, content: bytes, folder: Path, runtime: Path | None = None) -> int:
    """The app's size in bytes. In an earlier export's folder, files of the user's own stay."""
    _check_folder(folder)
    model_name = f"model-{hashlib.sha256(content).hexdigest()[:12]}.onnx"
    files = page_files("browser") | runtime_files(runtime) | manifest_and_icons()
    files[model_name] = content
    files["about.json"] = json.dumps(about_model(model) | {"file": model_name}).encode()
    worker = files.pop(_WORKER)
    # A browser installs afresh when the worker's bytes change, so they name everything else.
    edition = hashlib.sha256(b"".join(files[name] for name in sorted(files))).hexdigest()[:16]
    header = f"const EDITION = {json.dumps(edition)};\nconst FILES = {json.dumps(sorted(files))};\n"
    ordered = {_PAGE: files[_PAGE]} | files | {_WORKER: header.encode() + worker}
    for name, data in ordered.items():  # The page marks the folder as ours, so it comes first.
        write_atomically(folder / name, data)
    for earlier in folder.glob(f"model-{'[0-9a-f]' * 12}.onnx"):
        if earlier.name != model_name:
            earlier.unlink()
    return sum(map(len, ordered.values()))


def _check_folder(folder: Path) -> None:
    if is_occupied(folder) and not made_here(folder / _PAGE):
        raise UsageError(f"{folder} is in use, and not by an earlier export. Choose another.")
    check_writable(folder / _PAGE)
