"""A run's data: read, decoded, split and free of leaks."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from leafsight.datasets.copies import originals
from leafsight.datasets.examples import Example, Split, in_split
from leafsight.datasets.identity import fingerprints, thumbnail
from leafsight.datasets.reading import read_unknown
from leafsight.datasets.splits import complete_splits, leaks
from leafsight.diagnosis.model_file import FINGERPRINT_BYTES
from leafsight.errors import DataError
from leafsight.photos.decoding import Pixels
from leafsight.support.iteration import chunks
from leafsight.support.progress import say
from leafsight.support.text import counted
from leafsight.taxonomy.labels import is_other
from leafsight.training.inputs.cache import PhotoCache
from leafsight.training.recipes import Recipe

_FAULTS_NAMED = 20


@dataclass(frozen=True)
class Corpus:
    examples: list[Example]
    labels: list[str]
    fingerprints: dict[Path, bytes]
    cache: PhotoCache
    leaked: Mapping[Path, Split]  # Left out, for repeating a photo of that split.

    def part(self, split: Split) -> list[Example]:
        return in_split(self.examples, split)

    def pixels(self, examples: Sequence[Example]) -> Pixels:
        return self.cache.read([example.path for example in examples])

    def batches(self, examples: Sequence[Example], size: int = 16) -> Iterator[Pixels]:
        return map(self.pixels, chunks(examples, size))

    def targets(self, examples: Sequence[Example]) -> NDArray[np.int64]:
        index = {label: position for position, label in enumerate(self.labels)}
        return np.array([index[example.label] for example in examples], np.int64)

    def shaped_by(self, split: Split) -> list[bytes]:
        """The fingerprints of a split's photos, and of the left-out photos that repeat them."""
        repeats = (path for path, repeated in self.leaked.items() if repeated == split)
        return [self.fingerprints[path] for path in (*(e.path for e in self.part(split)), *repeats)]

    def digest(self) -> str:
        """The same for the same photos, labels and splits, wherever they lie."""
        facts = [(self.fingerprints[e.path], e.label, e.split) for e in self.examples]
        return hashlib.sha256(ascii(facts).encode()).hexdigest()


def prepare_corpus(
    data: Path,
    given: list[Example],
    recipe: Recipe,
    seed: int,
    cache_folder: Path,
    unknown: Path | None = None,
    unscorable: frozenset[bytes] = frozenset(),
    near_copies: bool = True,
) -> Corpus:
    """`given` was read from `data`. `unscorable` holds the short fingerprints of photos that must
    stay out of val and test."""
    others = read_unknown(unknown) if unknown else []
    _check_classes(data, given)
    digests = fingerprints(given + others)
    if both := {e.path for e in given} & {e.path for e in others}:
        raise DataError(f"{min(both)} is both in {data} and among the unknown photos.")
    cache = PhotoCache(cache_folder, digests, recipe.framing)
    _name_unreadable(cache.unreadable)
    original = {path: digest for path, digest in digests.items() if path not in cache.unreadable}
    if near_copies:
        original = originals(original, lambda path: thumbnail(cache.read([path])[0]))
    examples = []
    for listed in (given, others):  # One may come split, and the other not.
        readable = [example for example in listed if example.path not in cache.unreadable]
        readable.sort(key=lambda example: (digests[example.path], example.label))
        examples += complete_splits(readable, original, seed, recipe.held_out)
    leaked = leaks(examples, original)
    clean = [example for example in examples if example.path not in leaked]
    if leaked:
        say(
            f"Left {counted(len(leaked), 'photo')} out of the scores, for being a copy of a photo "
            "in an earlier split, or in its group."
        )
    learned = {original[p] for p in original if digests[p][:FINGERPRINT_BYTES] in unscorable}
    if taught := {e for e in clean if e.split != "train" and original[e.path] in learned}:
        leaked |= dict.fromkeys((example.path for example in taught), "train")
        say(f"Left {counted(len(taught), 'photo')} out of the scores: an earlier run saw them.")
        clean = [example for example in clean if example not in taught]
    _check_classes(data, in_split(clean, "train"))
    labels = sorted({example.label for example in in_split(clean, "train")})
    if untrained := sorted({example.label for example in clean} - set(labels)):
        say(f"Left out the classes that have no training photo: {', '.join(untrained)}.")
        clean = [example for example in clean if example.label in labels]
    if not in_split(clean, "val"):
        raise DataError(
            f"{data} leaves no photo to validate on. A class needs at least 3 different photos, "
            "not all copies of each other or in one group."
        )
    return Corpus(clean, labels, digests, cache, leaked)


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
