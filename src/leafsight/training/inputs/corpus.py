"""A run's data: read, decoded, split and free of leaks."""

import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from leafsight.datasets.copies import originals
from leafsight.datasets.examples import ORDER, Example, Split, in_split
from leafsight.datasets.identity import PhotoId, digest_of, fingerprint, packed_code, thumbnail
from leafsight.datasets.lists import read_saved_list
from leafsight.datasets.reading import read_examples, read_unknown
from leafsight.datasets.seen import SeenPhotos
from leafsight.datasets.splits import complete_splits, leaks
from leafsight.errors import DataError
from leafsight.photos.decoding import Framing, Pixels
from leafsight.support.iteration import chunks, map_in_order
from leafsight.support.progress import say, track
from leafsight.support.text import counted
from leafsight.taxonomy.labels import is_other, label_key
from leafsight.training.inputs.cache import PhotoCache
from leafsight.training.recipes import Recipe

_FAULTS_NAMED = 20


class TrainingData:
    """The photos as the user gave them, read once for any number of runs."""

    def __init__(self, path: Path, unknown: Path | None = None, saved: bool = False) -> None:
        """`saved` tells that `path` is a run's own split, to be taken as it is."""
        self.path, self.saved = path, saved
        self.labelled = read_saved_list(path) if saved else read_examples(path)
        self.unknown = read_unknown(unknown) if unknown else []
        self.examples = self.labelled + self.unknown
        _check_classes(path, self.labelled)
        if both := {e.path for e in self.labelled} & {e.path for e in self.unknown}:
            raise DataError(f"{min(both)} is both in {path} and among the unknown photos.")

    @functools.cached_property
    def fingerprints(self) -> dict[Path, bytes]:
        paths = [example.path for example in self.examples]
        digests = track(map_in_order(fingerprint, paths), len(paths), "Checking files")
        return dict(zip(paths, digests, strict=True))

    def digest(self) -> str:
        """It changes when a photo is added, removed, edited or put in another split."""
        return digest_of(sorted((self.fingerprints[e.path], e.split or "") for e in self.examples))

    def locate(self, paths: Iterable[Path]) -> list[Example | None]:
        """The photo that each path of an earlier run has become, if its folder was moved."""
        by_ending = {
            example.path.parts[start:]: example
            for example in self.examples
            for start in range(len(example.path.parts))
        }
        endings = ((path.parts[start:] for start in range(len(path.parts))) for path in paths)
        return [next(filter(None, map(by_ending.get, longest)), None) for longest in endings]


@dataclass(frozen=True)
class Corpus:
    examples: list[Example]
    fingerprints: Mapping[Path, bytes]
    cache: PhotoCache
    # Photos left out for repeating one of that split. They count as seen with it.
    repeats: Mapping[Path, Split] = field(default_factory=dict)
    known_ids: dict[Path, PhotoId] = field(default_factory=dict)

    @functools.cached_property
    def labels(self) -> list[str]:
        return sorted({example.label for example in self.part("train")})

    def part(self, split: Split) -> list[Example]:
        return in_split(self.examples, split)

    def pixels(self, examples: Sequence[Example]) -> Pixels:
        return self.cache.read([example.path for example in examples])

    def batches(self, examples: Sequence[Example], size: int = 16) -> Iterator[Pixels]:
        return map(self.pixels, chunks(examples, size))

    def targets(self, examples: Sequence[Example]) -> NDArray[np.int64]:
        index = {label: position for position, label in enumerate(self.labels)}
        return np.array([index[example.label] for example in examples], np.int64)

    def ids(self, paths: Sequence[Path]) -> list[PhotoId]:
        missing = [path for path in paths if path not in self.known_ids]
        for path in track(missing, len(missing), "Seeking copies"):
            code = packed_code(thumbnail(self.cache.whole(path)))
            self.known_ids[path] = PhotoId(self.fingerprints[path], code)
        return [self.known_ids[path] for path in paths]

    def seen(self) -> SeenPhotos:
        splits = {e.path: e.split for e in self.examples if e.split != "test"} | {**self.repeats}
        return SeenPhotos.of(zip(splits.values(), self.ids(list(splits)), strict=True))

    def digest(self) -> str:
        """The same for the same photos, labels and splits, wherever they lie."""
        return digest_of([(self.fingerprints[e.path], e.label, e.split) for e in self.examples])


def split_corpus(data: TrainingData, recipe: Recipe, seed: int, cache_folder: Path) -> Corpus:
    cache = PhotoCache(cache_folder, data.fingerprints, recipe.framing)
    _name_unreadable(cache.unreadable)
    corpus = Corpus([], data.fingerprints, cache)
    paths = [path for path in data.fingerprints if path not in cache.unreadable]
    ids = dict(zip(paths, corpus.ids(paths), strict=True))
    original = originals(ids, lambda path: thumbnail(cache.whole(path)))
    examples = []
    for listed in (data.labelled, data.unknown):  # One may come split, and the other not.
        readable = [example for example in listed if example.path in ids]
        readable.sort(key=lambda example: (data.fingerprints[example.path], example.label))
        examples += complete_splits(readable, original, seed, recipe.held_out)
    if repeats := leaks(examples, original):
        say(
            f"Left {counted(len(repeats), 'photo')} out of the scores, for being a copy of a photo "
            "in an earlier split, or in its group."
        )
    clean = [example for example in examples if example.path not in repeats]
    _check_classes(data.path, in_split(clean, "train"))
    labels = {example.label for example in in_split(clean, "train")}
    if untrained := sorted({example.label for example in clean} - labels):
        say(f"Left out the classes that have no training photo: {', '.join(untrained)}.")
    clean = [example for example in clean if example.label in labels]
    if not in_split(clean, "val"):
        raise DataError(
            f"{data.path} leaves no photo to validate on. A class needs at least 3 different "
            "photos, not all copies of each other or in one group."
        )
    return replace(corpus, examples=clean, repeats=repeats)


def restore_corpus(
    data: TrainingData, stored: Sequence[Example], framing: Framing, cache_folder: Path
) -> Corpus | None:
    """A run's own split, whatever rules made it. None if a photo is gone or has another label."""
    examples = []
    for was, now in zip(stored, data.locate(example.path for example in stored), strict=True):
        if not now or len({label_key(was.label), label_key(now.label)}) > 1:
            return None
        examples.append(replace(was, path=now.path))
    fingerprints = {example.path: data.fingerprints[example.path] for example in examples}
    return Corpus(examples, fingerprints, PhotoCache(cache_folder, fingerprints, framing))


def without_seen(corpus: Corpus, earlier: SeenPhotos) -> Corpus:
    """What the starting weights or the teacher saw reaches this model, so it cannot score it.

    The group of a photo that they saw goes with it.
    """
    held_out = [example for example in corpus.examples if example.split != "train"]
    roles = earlier.splits_of(corpus.ids([example.path for example in held_out]))
    spent = {
        example.group_id or example.path: role
        for example, role in zip(held_out, roles, strict=True)
        if ORDER.index(role) < ORDER.index(example.split or "train")
    }
    repeats = {e.path: role for e in held_out if (role := spent.get(e.group_id or e.path))}
    if not repeats:
        return corpus
    say(f"Left {counted(len(repeats), 'photo')} out of the scores: an earlier model saw them.")
    clean = [example for example in corpus.examples if example.path not in repeats]
    if not in_split(clean, "val"):
        raise DataError(
            "No photo is left to validate on: the starting weights or the teacher learned from "
            "them all. Add new photos, or start from --weights imagenet without that teacher."
        )
    return replace(corpus, examples=clean, repeats={**corpus.repeats, **repeats})


def _check_classes(data: Path, examples: list[Example]) -> None:
    labels = sorted({e.label for e in examples if not is_other(e.label)})
    if len(labels) < 2:
        found = f"only {labels[0]!r}" if labels else "none"
        raise DataError(
            f"Training needs readable photos of two classes or more, and {data} has {found}. "
            "A folder must directly hold the class folders, or the train and val folders."
        )


def _name_unreadable(faults: dict[Path, str]) -> None:
    for path, reason in list(faults.items())[:_FAULTS_NAMED]:
        say(f"Left out {path} as unreadable. {reason}")
    if len(faults) > _FAULTS_NAMED:
        say(f"Left out {counted(len(faults) - _FAULTS_NAMED, 'more unreadable photo')}.")
