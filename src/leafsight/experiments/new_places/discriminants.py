"""Linear discriminants on fixed features, for any choice of sources.

They have a closed form that needs only each source's sums, so a fold takes a fraction of a second.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from leafsight.datasets.examples import Example
from leafsight.networks.joined import Discriminants
from leafsight.support.iteration import grouped
from leafsight.taxonomy.labels import crop_of, is_healthy, is_other, symptom_of


@dataclass(frozen=True)
class HeadRecipe:
    shrinkage: float = 0.7  # Of the covariance, toward a sphere.
    # How much the directions in which sources differ count as noise, beyond their usual share.
    source_noise: float = 3.0
    # Whether to take each source's own offset out of the class means.
    source_offsets: bool = True
    # How far a class's mean moves toward the sum of its crop's and its symptom's.
    symptom_sharing: float = 0.3


_OFFSET_PENALTY = 3.0
_SHARING_PENALTY = 0.1


class SourceSums:
    """A cell is one class in one source. It weighs as the root of its number of photos."""

    def __init__(self, embeddings: Tensor, examples: Sequence[Example], labels: list[str]) -> None:
        self._labels = labels
        cells = grouped(range(len(examples)), lambda i: (examples[i].source, examples[i].label))
        self._sources = [source for source, _ in cells]
        self._classes = torch.tensor([labels.index(label) for _, label in cells])
        self._weights = torch.tensor([len(rows) ** 0.5 for rows in cells.values()])
        self._means = torch.stack([embeddings[rows].mean(0) for rows in cells.values()])
        self._scatter: dict[str, Tensor] = {}
        for (source, _), rows in cells.items():
            spread = embeddings[rows] - embeddings[rows].mean(0)
            scatter = self._scatter.setdefault(source, torch.zeros(2 * spread.shape[1:]))
            scatter.addmm_(spread.T, spread, alpha=len(rows) ** -0.5)

    def fit(self, recipe: HeadRecipe, without: Collection[str] = ()) -> Discriminants:
        kept = torch.tensor([source not in without for source in self._sources])
        cell_means, weights = self._means[kept], self._weights[kept]
        in_class = F.one_hot(self._classes[kept], len(self._labels)).float()
        known, totals = in_class.sum(0) > 0, weights @ in_class
        means = (in_class.T * weights) @ cell_means / totals.clamp(min=1e-6)[:, None]
        scatter = torch.stack([s for name, s in self._scatter.items() if name not in without]).sum(
            0
        )
        within_cells = scatter / weights.sum()
        covariance = within_cells + _covariance(cell_means - in_class @ means, weights)

        in_source = _one_hot([source for source in self._sources if source not in without])
        penalties = [1e-4] * in_class.shape[1] + [_OFFSET_PENALTY] * in_source.shape[1]
        centre = weights @ cell_means / weights.sum()
        effects = _ridge(
            torch.cat((in_class, in_source), 1), cell_means - centre, weights, penalties
        )
        class_effects, offsets = effects.split((in_class.shape[1], in_source.shape[1]))
        covariance += recipe.source_noise * _covariance(offsets, torch.ones(len(offsets)))

        class_means = centre + class_effects if recipe.source_offsets else means
        class_means = class_means.lerp(self._by_symptom(class_means, known), recipe.symptom_sharing)
        directions = _solve(covariance, class_means - centre, recipe.shrinkage)
        biases = -(directions * (class_means + centre) / 2).sum(1)
        sick_direction, sick_bias = self._sickness(means, totals, covariance, recipe.shrinkage)
        return Discriminants(
            torch.cat((directions * known[:, None], sick_direction[None])),
            torch.cat((biases * known, sick_bias[None])),
            cell_means,
            max(float(within_cells.trace()), 1e-6),
        )

    def _by_symptom(self, means: Tensor, known: Tensor) -> Tensor:
        """Rust on beans should differ from healthy beans as rust on coffee does from coffee."""
        crops = [label if is_other(label) else crop_of(label) or "" for label in self._labels]
        terms = torch.cat((_one_hot(crops), _one_hot(list(map(symptom_of, self._labels)))), 1)
        centre, penalties = means[known].mean(0), [_SHARING_PENALTY] * terms.shape[1]
        return centre + terms @ _ridge(terms, means - centre, known.float(), penalties)

    def _sickness(
        self, means: Tensor, totals: Tensor, covariance: Tensor, shrinkage: float
    ) -> tuple[Tensor, Tensor]:
        """Sick against healthy over all crops, so that differences between crops count as noise."""
        named = torch.tensor([not is_other(label) for label in self._labels])
        healthy = torch.tensor([is_healthy(label) for label in self._labels])
        sides = [totals * (named & side) for side in (~healthy, healthy)]
        if not all(side.any() for side in sides):
            return torch.zeros(means.shape[1]), torch.zeros(())
        sick, sound = centres = [side @ means / side.sum() for side in sides]
        for side, centre in zip(sides, centres, strict=True):
            covariance = covariance + _covariance(means - centre, side) / 2
        [direction] = _solve(covariance, (sick - sound)[None], shrinkage)
        return direction, -direction @ (sick + sound) / 2


def _one_hot(names: list[str]) -> Tensor:
    return torch.tensor([[name == kind for kind in sorted(set(names))] for name in names]).float()


def _covariance(deviations: Tensor, weights: Tensor) -> Tensor:
    return (deviations.T * weights / weights.sum()) @ deviations


def _ridge(terms: Tensor, values: Tensor, weights: Tensor, penalties: list[float]) -> Tensor:
    weighted = terms.double().T * weights
    normal = weighted @ terms.double() + torch.tensor(penalties).diag()
    effects: Tensor = torch.linalg.solve(normal, weighted @ values.double())
    return effects.float()


def _solve(covariance: Tensor, rows: Tensor, shrinkage: float) -> Tensor:
    sphere = torch.eye(len(covariance)) * covariance.diagonal().mean().clamp(min=1e-9)
    return torch.cholesky_solve(rows.T, torch.linalg.cholesky(covariance.lerp(sphere, shrinkage))).T
