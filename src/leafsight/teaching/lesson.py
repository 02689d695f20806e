"""What teaching adds to a model: changes to its log-odds that fade with distance from the photos.

They are a kernel logistic regression whose offset is the untaught model. So far from the user's
photos nothing changes, and near them the remembered validation photos hold old answers in place.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from leafsight.diagnosis.memory import Memory
from leafsight.diagnosis.results import Floats, Reading
from leafsight.support.iteration import chunks, grouped, in_turns
from leafsight.taxonomy.labels import as_other, crop_of, crops_in, is_healthy, is_other, label_key
from leafsight.teaching.optimising import minimise

LEAST_SHARE, _NEW_LABEL_SHARE = 1e-5, 1e-3
# Likeness is the cosine of two embeddings about their usual mean. Between these two, a photo goes
# from being like another to being the same one, resized or saved again.
SIMILAR, SAME = 0.85, 0.95
# How freely log-odds may move: those of a whole crop, of its taught labels together, of the new
# ones together, and of sickness. A label that was not taught so keeps its place within its crop.
_CROP, _TAUGHT, _NEW, _SICKNESS = 20.0, 3.0, 40.0, 30.0
_REMEMBERED_WEIGHT = 0.3
_MOST_TAUGHT_LANDMARKS, _MOST_REMEMBERED_LANDMARKS = 800, 300
MOST_RECALLED = 2000
_SURE_ODDS = 5.0
_LEAST_FAMILIAR = 0.5
_ROWS_AT_ONCE = 1000


def kernel(likeness: Floats) -> Floats:
    alike = np.maximum(likeness, np.float32(0))
    alike *= alike
    return alike


def recall(likeness: Floats) -> Floats:
    return np.asarray(((likeness - SIMILAR) / (SAME - SIMILAR)).clip(0, 1), np.float32)


@dataclass(frozen=True)
class Course:
    """Photos to learn from. `labels` are the untaught model's, then the new ones.

    Log-odds have a column for each label, and a last one for sickness.
    """

    memory: Memory
    labels: list[str]
    centre: Floats
    points: Floats  # Of unit length, so that their products are likenesses.

    @classmethod
    def of(cls, memory: Memory, untaught_labels: Sequence[str]) -> "Course":
        new = sorted(set(memory.labels.tolist()) - set(untaught_labels))
        centre = memory[~memory.taught].embeddings.mean(0)
        return cls(memory, [*untaught_labels, *new], centre, as_points(memory.embeddings, centre))

    @cached_property
    def widening(self) -> Floats:
        """From the untaught model's labels to these. `other___rice` goes to the labels of rice."""
        known = self.memory.log_probabilities.shape[1]
        widening = np.eye(known, len(self.labels), dtype=np.float32)
        for crop in crops_in(self.labels[known:]):
            own = np.array([crop_of(label) == crop for label in self.labels])
            widening[[label_key(x) == label_key(as_other(crop)) for x in self.labels[:known]]] = (
                own / own.sum()
            )
        return widening

    @property
    def least_shares(self) -> Floats:
        is_new = np.arange(len(self.labels)) >= len(self.widening)
        return np.where(is_new, _NEW_LABEL_SHARE, LEAST_SHARE).astype(np.float32)

    @cached_property
    def untaught_shares(self) -> Floats:
        return np.exp(self.memory.log_probabilities.astype(np.float32)) @ self.widening

    @cached_property
    def starting_odds(self) -> Floats:
        odds = np.empty((len(self.memory), len(self.labels) + 1), np.float32)
        odds[:, :-1] = np.log(self.untaught_shares + self.least_shares)
        sickness = np.nan_to_num(self.memory.measures[:, 3], nan=0.5)
        odds[:, -1] = np.log((sickness + LEAST_SHARE) / (1 - sickness + LEAST_SHARE))
        return odds

    @property
    def columns(self) -> NDArray[np.intp]:
        """Of each photo's true label."""
        places = {label: place for place, label in enumerate(self.labels)}
        return np.array([places[label] for label in self.memory.labels.tolist()], np.intp)

    @property
    def sickness(self) -> Floats:
        """Of each photo: 1, 0, or NaN where its label does not tell."""
        told = {
            crop_of(label) for label in self.labels if is_healthy(label) and not is_other(label)
        }
        by_label = [not is_healthy(x) if crop_of(x) in told else np.nan for x in self.labels]
        return np.array(by_label, np.float32)[self.columns]


@dataclass(frozen=True)
class Lesson:
    landmarks: NDArray[np.intp]  # Rows of the course.
    weights: Floats  # For each landmark, by `kernel`.
    recalled: Floats  # For each landmark, by `recall`: what makes its own photo right.
    familiar: float  # The likeness to a taught photo from which one is not novel.

    def readings(self, course: Course, rows: NDArray[np.intp], limit: float) -> list[Reading]:
        """As the taught model file gives them. `limit` is its threshold of novelty."""
        parts = chunks(rows.tolist(), _ROWS_AT_ONCE)
        return [one for part in parts for one in self._readings(course, part, limit)]

    def _readings(self, course: Course, rows: list[int], limit: float) -> list[Reading]:
        likeness = course.points[rows] @ course.points[self.landmarks].T
        odds = course.starting_odds[rows] + kernel(likeness) @ self.weights
        shares = shares_of(odds + recall(likeness) @ self.recalled)
        nearest = likeness[:, course.memory.taught[self.landmarks]].max(1, initial=-1e9)
        novelty, brightness, sharpness, sickness = course.memory.measures[rows].T.tolist()
        novelty = np.minimum(novelty, (1 - nearest) * limit / (1 - self.familiar)).tolist()
        return [
            Reading(
                own[:-1], new, light, sharp, sickness=None if np.isnan(sick) else float(own[-1])
            )
            for own, new, light, sharp, sick in zip(
                shares, novelty, brightness, sharpness, sickness, strict=True
            )
        ]


def as_points(embeddings: Floats, centre: Floats) -> Floats:
    embeddings -= centre
    embeddings /= np.sqrt(np.einsum("ij,ij->i", embeddings, embeddings) + 1e-12)[:, None]
    return embeddings


def shares_of(odds: Floats) -> Floats:
    shares = np.empty_like(odds)
    shares[:, :-1] = np.exp(odds[:, :-1] - odds[:, :-1].max(1, keepdims=True))
    shares[:, :-1] /= shares[:, :-1].sum(1, keepdims=True)
    shares[:, -1] = (1 + np.tanh(odds[:, -1] / 2)) / 2
    return shares


def fit_lessons(course: Course, used: NDArray[np.bool_], freedoms: Sequence[float]) -> list[Lesson]:
    """From the rows that are `used`: one for each freedom of the taught labels to move apart."""
    memory, taught = course.memory, used & course.memory.taught
    by_label = grouped(np.flatnonzero(taught).tolist(), lambda row: memory.labels[row])
    own = np.array(in_turns(by_label.values())[:_MOST_TAUGHT_LANDMARKS], np.intp)
    if not len(own):
        nothing = np.zeros((0, len(course.labels) + 1), np.float32)
        return [Lesson(own, nothing, nothing, SIMILAR)] * len(freedoms)
    to_own, others = course.points @ course.points[own].T, np.flatnonzero(used & ~taught)
    near = others[np.argsort(-to_own[others].max(1))[:_MOST_REMEMBERED_LANDMARKS]]
    landmarks = np.concatenate((own, near))
    nearest_other = np.sort(to_own[own], 1)[:, -2:][:, 0]
    del to_own
    features = kernel(course.points @ course.points[landmarks].T)
    # Nyström's method: in these terms the kernel's penalty is a plain sum of squares.
    spreads, mixes = np.linalg.eigh(features[landmarks])
    whitening = mixes[:, spreads > 1e-2] / np.sqrt(spreads[spreads > 1e-2])
    features = features[used] @ whitening
    familiar = float(np.quantile(nearest_other, 0.05).clip(_LEAST_FAMILIAR, SIMILAR))
    lessons = []
    for freedom in freedoms:
        moves = _moves(course, set(by_label), freedom)
        weights = whitening @ _regression(course, used, features, moves) @ moves
        lessons.append(Lesson(landmarks, weights, np.zeros_like(weights), familiar))
    return lessons


def with_recall(lesson: Lesson, course: Course) -> Lesson:
    """Makes every taught photo sure and right, by changes that reach only its own copies."""
    rows = np.flatnonzero(course.memory.taught)
    likeness = (course.points @ course.points[lesson.landmarks].T)[rows]
    odds = course.starting_odds[rows] + kernel(likeness) @ lesson.weights
    columns, sickness = course.columns[rows], course.sickness[rows]
    lacking = _lacking(odds, columns, sickness)
    worst_first = np.argsort(-lacking[:, :-1].sum(1), kind="stable")[:MOST_RECALLED]
    chosen = worst_first[np.isin(rows[worst_first], lesson.landmarks) | lacking[worst_first].any(1)]
    rows, odds, columns, sickness = rows[chosen], odds[chosen], columns[chosen], sickness[chosen]
    reach = recall(course.points[rows] @ course.points[rows].T)
    # One photo under two labels gets neither for sure.
    agreed = ~((reach == 1) & (columns[:, None] != columns)).any(1, keepdims=True)
    changes = np.zeros_like(odds)
    for _ in range(60):  # One change may undo a part of its neighbour's.
        if not (lacking := agreed * _lacking(odds + reach @ changes, columns, sickness)).any():
            break
        changes += 1.05 * lacking / (reach @ lacking.any(1)).clip(1)[:, None]
    landmarks = np.union1d(lesson.landmarks, rows)
    weights, recalled = np.zeros((2, len(landmarks), odds.shape[1]), np.float32)
    weights[np.searchsorted(landmarks, lesson.landmarks)] = lesson.weights
    recalled[np.searchsorted(landmarks, rows)] = changes
    return replace(lesson, landmarks=landmarks, weights=weights, recalled=recalled)


def _lacking(odds: Floats, columns: NDArray[np.intp], sickness: Floats) -> Floats:
    """What each photo's log-odds need for a sure and right answer."""
    rows, rivals, lacking = np.arange(len(odds)), odds[:, :-1].copy(), np.zeros_like(odds)
    rivals[rows, columns] = -np.inf
    margin = odds[rows, columns] - np.logaddexp.reduce(rivals, 1)
    lacking[rows, columns] = (_SURE_ODDS - margin).clip(0)
    side = np.nan_to_num(2 * sickness - 1)
    lacking[:, -1] = side * (_SURE_ODDS - side * odds[:, -1]).clip(0)
    return np.where(np.abs(lacking) > 0.1, lacking, 0)


def _moves(course: Course, taught: set[str], freedom: float) -> Floats:
    """Each row is one way in which the log-odds may move together."""

    def marked(wanted: Sequence[str]) -> Floats:
        return np.append(np.isin(course.labels, wanted), False).astype(np.float32)

    new = course.labels[len(course.widening) :]
    moves = [_SICKNESS * (1 - marked(course.labels))]
    for crop, own in grouped(sorted(taught), crop_of).items():
        moves += [_TAUGHT * marked(own), _NEW * marked(own) * marked(new)]
        moves += [freedom * (marked([label]) - marked(own) / len(own)) for label in own]
        if crop and not is_other(own[0]):
            moves.append(_CROP * marked([x for x in course.labels if crop_of(x) == crop]))
    return np.array(moves, np.float32)


def _regression(course: Course, used: NDArray[np.bool_], features: Floats, moves: Floats) -> Floats:
    """A remembered photo asks only that the untaught model's answer to it stay."""
    start, taught = course.starting_odds[used], course.memory.taught[used]
    targets, sickness, untaught = (
        shares_of(start),
        course.sickness[used],
        course.untaught_shares[used],
    )
    targets[:, :-1] = untaught / untaught.sum(1, keepdims=True)
    targets[taught, :-1] = np.eye(len(course.labels))[course.columns[used][taught]]
    targets[:, -1] = np.where(taught & ~np.isnan(sickness), sickness, targets[:, -1])
    counts = np.where(taught, 1, _REMEMBERED_WEIGHT).astype(np.float32)
    # Scaled by the loss's curvature, without which many photos would need many steps.
    curvature = 1 + 0.02 * np.outer(counts @ features**2, np.square(moves).max(1))
    scales = np.asarray(curvature**-0.5, np.float32)

    def loss_and_slope(scaled: Floats) -> tuple[float, Floats]:
        weights = scaled * scales
        odds = start + (features @ weights) @ moves
        shares = shares_of(odds.astype(np.float32, copy=False))
        total = odds[:, :-1].max(1) - np.log(shares[:, :-1].max(1))
        losses = total + np.logaddexp(0, odds[:, -1]) - (targets * odds).sum(1)
        slope = features.T @ ((shares - targets) @ moves.T * counts[:, None]) + weights
        return float(losses @ counts + np.vdot(weights, weights) / 2), slope * scales

    return minimise(loss_and_slope, np.zeros_like(scales)) * scales
