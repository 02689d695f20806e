"""Exports that are written only after a trial in their own runtime."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from leafsight.datasets.examples import Example, in_split
from leafsight.datasets.reading import read_examples
from leafsight.diagnosis.model import Model
from leafsight.errors import UsageError
from leafsight.evaluation.selection import in_model_spelling, tuned_on
from leafsight.export.trial import Runtime, run_trial
from leafsight.support.files import check_writable, write_atomically
from leafsight.web.about import about_model


def export_int8(model: Model, content: bytes, data: Path, out: Path) -> Iterator[str]:
    from leafsight.export.int8 import int8_file_bytes

    [file] = _new_files(out, ".onnx")
    # The record of its photos can be larger than the network.
    exported = int8_file_bytes(content, replace(model.info, seen={}))
    yield from _tried(model, Model(exported).read, data, len(content), len(exported))
    write_atomically(file, exported)
    yield f"Wrote {file}."


def export_litert(model: Model, content: bytes, data: Path, out: Path) -> Iterator[str]:
    file, beside = _new_files(out, ".tflite", ".json")
    from leafsight.export.litert import litert_file_bytes, litert_runtime

    exported = litert_file_bytes(content, model.info.framing.size)
    yield from _tried(model, litert_runtime(exported), data, len(content), len(exported))
    write_atomically(beside, json.dumps(about_model(model)))
    write_atomically(file, exported)
    yield f"Wrote {file}, and its labels, framing and thresholds in {beside}."


def _new_files(out: Path, suffix: str, *more_suffixes: str) -> list[Path]:
    main = out / f"model{suffix}" if out.is_dir() else out
    files = [main, *(main.with_name(main.name.removesuffix(suffix) + s) for s in more_suffixes)]
    for file in files:
        if file.exists():
            raise UsageError(f"{file} exists. Remove it, or choose another --out.")
    check_writable(main)
    return files


def _tried(model: Model, runtime: Runtime, data: Path, before: int, after: int) -> list[str]:
    trial = run_trial(model, runtime, _validation_photos(model, data))
    trial.check()
    return [f"Size: {before / 1000:,.0f} KB before, {after / 1000:,.0f} after.", *trial.lines()]


def _validation_photos(model: Model, data: Path) -> list[Example]:
    """The data's own validation split, else the model's, else everything."""
    examples = in_model_spelling(read_examples(data), model.info.labels)
    return in_split(examples, "val") or tuned_on(examples, model.info) or examples
