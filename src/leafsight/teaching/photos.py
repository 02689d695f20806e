"""The user's labelled photos, as a model reads them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from leafsight.datasets.copies import originals
from leafsight.datasets.examples import Example
from leafsight.datasets.identity import PhotoId, fingerprint, packed_code, thumbnail
from leafsight.datasets.reading import read_examples
from leafsight.datasets.splits import deal_folds
from leafsight.diagnosis.memory import Memory
from leafsight.diagnosis.model import Model
from leafsight.errors import DataError, PhotoError
from leafsight.photos.decoding import Pixels
from leafsight.support.iteration import map_in_order
from leafsight.support.progress import say, track
from leafsight.support.text import counted
from leafsight.taxonomy.labels import crop_of, crops_in, label_for, loose_spelling, match_labels


@dataclass(frozen=True)
class OwnPhotos:
    examples: list[Example]
    memory: Memory
    ids: list[PhotoId]
    folds: NDArray[np.int64]  # Copies, and photos of one group, share theirs.


def examples_to_teach(data: Path, known: Sequence[str], crop: str | None) -> list[Example]:
    """In the model's spelling of the labels and crops that it has."""
    listed = read_examples(data)
    examples = [example for example in listed if example.split != "test"]
    if not examples:
        raise DataError(f"{data} holds only a test split, which is never learned from.")
    if left_out := len(listed) - len(examples):
        say(f"Left {counted(left_out, 'photo')} of the test split for `leafsight evaluate`.")
    spelled = spelled_as(known, {example.label for example in examples}, crop)
    return [replace(example, label=spelled[example.label]) for example in examples]


def spelled_as(known: Sequence[str], typed: set[str], crop: str | None) -> dict[str, str]:
    crops = {loose_spelling(name): name for name in crops_in(known)}
    own_crop = crop and crops.get(loose_spelling(str(crop_of(label_for(crop, "")))), crop.strip())
    whole = {label: label_for(own_crop, label) if own_crop else label for label in typed}
    matches = match_labels(set(whole.values()), known)
    return {label: matches.get(whole[label], whole[label]) for label in typed}


def read_own_photos(examples: Sequence[Example], untaught: Model) -> OwnPhotos:
    def read(example: Example) -> tuple[Memory, PhotoId, Pixels] | str:
        try:
            photo = untaught.decode(example.path)
            square = photo.square(untaught.info.framing.stretch)
        except PhotoError as error:
            return str(error)
        reading, small = untaught.read(untaught.info.framing.middle(square)), thumbnail(square)
        photo_id = PhotoId(fingerprint(example.path), packed_code(small))
        return Memory.of(example.label, reading, taught=True), photo_id, small

    rows, ids, thumbnails = [], {}, {}
    results = track(map_in_order(read, examples), len(examples), "Reading photos")
    for example, result in zip(examples, results, strict=True):
        if isinstance(result, str):
            say(f"Left out {example.path} as unreadable. {result}")
        else:
            rows.append(result[0])
            ids[example.path], thumbnails[example.path] = result[1:]
    if not rows:
        raise DataError("None of the photos can be read.")
    readable = [example for example in examples if example.path in ids]
    folds = deal_folds(readable, originals(ids, thumbnails.__getitem__))
    return OwnPhotos(readable, Memory.joined(rows), [ids[e.path] for e in readable], folds)
