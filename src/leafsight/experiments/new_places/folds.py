"""Predicting each source with heads and backbones that never saw it, and blending on that."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from leafsight.datasets.examples import Example, Split
from leafsight.errors import DataError, UsageError
from leafsight.experiments.new_places.discriminants import HeadRecipe, SourceSums
from leafsight.experiments.new_places.features import Extractor, views_of
from leafsight.networks.joined import Blend, Opinions, embedding_of
from leafsight.support.progress import say
from leafsight.support.text import listed
from leafsight.taxonomy.labels import crop_of, is_other
from leafsight.training.inputs.corpus import Corpus

# Of the blend's loss, the share that falls on validation photos of the sources that it learned.
HOME_SHARE = 0.65
_ABSENT = -1e4


@dataclass(frozen=True)
class Fold:
    """Photos, and each backbone's opinions of them. `source` is None at home."""

    source: str | None
    examples: list[Example]
    known: Tensor  # Which labels it was fitted with.
    scores: list[Tensor]
    sickness: list[Tensor]
    novelty: Tensor

    def probabilities(self, blend: Blend) -> Tensor:
        logits = blend.logits(blend.terms(self.scores, self.sickness))
        return logits.masked_fill(~self.known, _ABSENT).softmax(1)


class Folds:
    """A source can be left out if every backbone, or a stand-in for it, has never seen it."""

    def __init__(
        self,
        corpus: Corpus,
        backbones: list[Extractor],
        stand_ins: list[Extractor],
        cache: Path,
        device: torch.device,
    ) -> None:
        self.corpus, self.backbones = corpus, backbones
        self.blind_to = _blind_backbones(corpus, backbones, stand_ins)
        sources = {example.source for example in corpus.examples}
        if staying := sorted(sources - self.blind_to.keys()):
            say(f"These sources stay in every fold: {listed(staying)}.")
        used = dict.fromkeys(e for chosen in (*self.blind_to.values(), backbones) for e in chosen)
        views, train = views_of(corpus, staying), self._rows(lambda e: e.split == "train")
        self._pooled = {e: e.features(views, cache, device) for e in used}
        self._classifiers = {e: e.classifier(corpus.labels) for e in used}
        self._sums = {
            extractor: SourceSums(embedding_of(pooled[train]), corpus.part("train"), corpus.labels)
            for extractor, pooled in self._pooled.items()
        }

    def opinions(self, recipe: HeadRecipe, without: str | None = None) -> list[Opinions]:
        left_out = () if without is None else (without,)
        return [
            Opinions(self._sums[e].fit(recipe, left_out), self._classifiers[e])
            for e in self._extractors(without)
        ]

    def left_out(self, recipe: HeadRecipe) -> list[Fold]:
        """Of each source, the training and validation photos. Its test photos stay untouched."""
        return [
            self._predict(source, self.opinions(recipe, source), ("train", "val"))
            for source in self.blind_to
        ]

    def at_home(self, opinions: list[Opinions], split: Split) -> Fold:
        return self._predict(None, opinions, (split,))

    def _extractors(self, without: str | None) -> list[Extractor]:
        return self.backbones if without is None else self.blind_to[without]

    def _rows(self, wanted: Callable[[Example], bool]) -> list[int]:
        return [row for row, example in enumerate(self.corpus.examples) if wanted(example)]

    @torch.no_grad()
    def _predict(
        self, source: str | None, opinions: list[Opinions], splits: Sequence[Split]
    ) -> Fold:
        rows = self._rows(lambda e: e.split in splits and source in (None, e.source))
        learned = {e.label for e in self.corpus.part("train") if e.source != source}
        pairs = [
            (own, self._pooled[extractor][rows])
            for own, extractor in zip(opinions, self._extractors(source), strict=True)
        ]
        answers = [own(pooled) for own, pooled in pairs]
        return Fold(
            source,
            [self.corpus.examples[row] for row in rows],
            torch.tensor([label in learned for label in self.corpus.labels]),
            [scores for several, _ in answers for scores in several],
            [sickness for _, sickness in answers],
            opinions[-1].discriminants.novelty(embedding_of(pairs[-1][1])),
        )


def source_weights(examples: Iterable[Example]) -> list[float]:
    """A source weighs as the root of its size, so that a large one cannot outvote the rest."""
    sources = [example.source for example in examples]
    sizes = Counter(sources)
    total = sum(size**0.5 for size in sizes.values())
    return [sizes[source] ** -0.5 / total for source in sources]


def fit_blend(left_out: list[Fold], home: Fold, labels: list[str]) -> Blend:
    """The likeliest weights, for users who name the crop and for those who do not."""
    folds, blend = [*left_out, home], Blend(labels, len(home.scores), len(home.sickness))
    examples = [example for fold in folds for example in fold.examples]
    targets = torch.tensor([labels.index(example.label) for example in examples])
    known = torch.cat([fold.known.expand(len(fold.examples), -1) for fold in folds])
    at_home = torch.arange(len(examples)) >= len(examples) - len(home.examples)

    def weights(chosen: Tensor) -> Tensor:
        result = torch.zeros(len(examples))
        for part, share in ((chosen & at_home, HOME_SHARE), (chosen & ~at_home, 1 - HOME_SHARE)):
            rows = part.nonzero().flatten().tolist()
            result[rows] = share * torch.tensor(source_weights(examples[row] for row in rows))
        return result

    terms = torch.cat([torch.stack(blend.terms(f.scores, f.sickness), -1) for f in folds])
    terms -= terms.mean(1, keepdim=True)
    nameable = known[torch.arange(len(targets)), targets]
    terms, scales = terms[nameable], terms.std((0, 1)).clamp(min=1e-6)
    terms, share, truth = terms / scales, weights(nameable)[nameable], targets[nameable]
    same_crop = torch.tensor([[crop_of(a) == crop_of(b) for a in labels] for b in labels])
    masks = [
        _ABSENT * ~allowed for allowed in (known[nameable], known[nameable] & same_crop[truth])
    ]
    scaled = torch.zeros(len(scales), requires_grad=True)

    def label_loss() -> Tensor:
        logits = terms @ scaled
        losses = (F.cross_entropy(logits + mask, truth, reduction="none") for mask in masks)
        return torch.stack(list(losses)).sum(0) @ share + scaled.square().sum() / len(truth)

    _minimise(label_loss, [scaled])
    blend.weights.data = scaled.detach() / scales

    signs = torch.cat([torch.cat(fold.sickness, 1) for fold in folds])
    sick = blend.sick[targets]
    share = weights(torch.tensor([not is_other(example.label) for example in examples]))
    for side in (sick == 1, sick == 0):  # Even odds: a user's share of sick leaves is not ours.
        share[side] /= share[side].sum().clamp(min=1e-9)
    nn.init.zeros_(blend.sickness.weight)
    nn.init.zeros_(blend.sickness.bias)

    def sickness_loss() -> Tensor:
        loss = F.binary_cross_entropy_with_logits(
            blend.sickness(signs)[:, 0], sick, share, reduction="sum"
        )
        return loss + blend.sickness.weight.square().sum() / len(sick)

    _minimise(sickness_loss, blend.sickness.parameters())
    return blend.requires_grad_(False)


def _minimise(loss_of: Callable[[], Tensor], parameters: Iterable[Tensor]) -> None:
    optimizer = torch.optim.LBFGS(parameters, max_iter=40, line_search_fn="strong_wolfe")

    def closure() -> Tensor:
        optimizer.zero_grad()
        loss = loss_of()
        loss.backward()
        return loss

    optimizer.step(closure)


def _blind_backbones(
    corpus: Corpus, backbones: list[Extractor], stand_ins: list[Extractor]
) -> dict[str, list[Extractor]]:
    networks = {backbone.network_name for backbone in backbones}
    if stranger := next((s for s in stand_ins if s.network_name not in networks), None):
        raise UsageError(
            f"The stand-in {stranger.name} is a {stranger.network_name}, as no backbone is."
        )
    sources = sorted({example.source for example in corpus.part("train")})
    if len(sources) < 2:
        raise DataError(
            "Leaving a source out needs two or more. Give a list with a column named source, "
            "which tells the site or collection that each photo comes from."
        )
    seen = {extractor: extractor.sources_seen(corpus) for extractor in (*backbones, *stand_ins)}
    blind_to = {}
    for source in filter(None, sources):
        choices = [
            [
                e
                for e in (own, *stand_ins)
                if e.network_name == own.network_name and source not in seen[e]
            ]
            for own in backbones
        ]
        rest = {
            e.label for e in corpus.part("train") if e.source != source and not is_other(e.label)
        }
        if all(choices) and len(rest) > 1:
            blind_to[source] = [choice[0] for choice in choices]
    if not blind_to:
        raise DataError(
            "No source can be left out: the backbones have seen each one, or the others hold "
            "under two classes. Give a --backbone that has not, such as a timm name."
        )
    return blind_to
