"""What a model file keeps of a few photos of each label, so that teaching needs none of them."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from leafsight.diagnosis.results import Floats, Reading

_STEPS = 127
_LEAST_PROBABILITY = 1e-30


@dataclass(frozen=True)
class Memory:
    """A row for each photo: its true label, and the untaught model's reading of it."""

    labels: NDArray[np.str_]
    taught: NDArray[np.bool_]  # Else it is one of the validation photos of the untaught model.
    steps: NDArray[np.int8]  # The embedding, in 8 bits.
    scales: Floats
    log_probabilities: NDArray[np.float16]
    measures: Floats  # Novelty, brightness, sharpness, and sickness or NaN.

    @classmethod
    def of(cls, label: str, reading: Reading, taught: bool) -> Self:
        assert reading.embedding is not None
        scale = max(float(np.abs(reading.embedding).max()), 1e-12) / _STEPS
        sickness = np.nan if reading.sickness is None else reading.sickness
        return cls(
            np.array([label]),
            np.array([taught]),
            (reading.embedding[None] / scale).round().astype(np.int8),
            np.array([scale], np.float32),
            np.log(reading.probabilities[None] + _LEAST_PROBABILITY).astype(np.float16),
            np.array([(reading.novelty, reading.brightness, reading.sharpness, sickness)], "f4"),
        )

    @classmethod
    def joined(cls, parts: Sequence["Memory"]) -> Self:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    @classmethod
    def unpack(cls, packed: str) -> Self:
        with np.load(io.BytesIO(base64.b64decode(packed))) as arrays:
            return cls(**arrays)

    def pack(self) -> str:
        file = io.BytesIO()
        np.savez(file, **vars(self))
        return base64.b64encode(file.getvalue()).decode()

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: NDArray[np.bool_] | NDArray[np.intp] | slice) -> Self:
        return type(self)(*(array[rows] for array in vars(self).values()))

    @property
    def embeddings(self) -> Floats:
        return np.asarray(self.steps * self.scales[:, None], np.float32)

    @property
    def centre(self) -> Floats:
        """The usual embedding, about which cosine similarities are taken."""
        return np.asarray(self[~self.taught].embeddings.mean(0))
