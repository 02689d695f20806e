"""Fixed networks' pooled features of photos, computed once and kept on disk."""

import hashlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor, nn

from leafsight.datasets.examples import Example
from leafsight.datasets.sources import credits_for
from leafsight.errors import UsageError
from leafsight.export.graph import LinearHeat, heat_for
from leafsight.networks.baselines import IMAGENET_WEIGHTS
from leafsight.networks.catalogue import build_network, has_pretrained_weights
from leafsight.networks.joined import Backbone
from leafsight.photos.decoding import Pixels
from leafsight.support.files import atomic_file
from leafsight.support.iteration import chunks, grouped
from leafsight.support.progress import track
from leafsight.taxonomy.labels import crop_of, match_labels
from leafsight.training.inputs.augmentation import AUGMENTATIONS
from leafsight.training.inputs.backgrounds import BackgroundSwap
from leafsight.training.inputs.corpus import Corpus, TrainingData
from leafsight.training.run_folder import Provenance
from leafsight.training.starting_weights import parse_weights

_IMAGENET_SIZE = 224
_BATCH_SIZE = 4
_PHOTOS_IN_A_FILE = 256


@dataclass(frozen=True)
class View:
    """A photo, as it is or changed. `key` names its pixels in the cache."""

    key: str
    pixels: Callable[[], Pixels]


def views_of(corpus: Corpus, staying: Collection[str]) -> list[View]:
    """Of the lab sources that are never left out, three training photos in four go outdoors."""
    backgrounds = BackgroundSwap(
        replace(corpus, examples=[e for e in corpus.examples if e.source in staying])
    )
    scenes = hashlib.sha256(ascii(sorted(staying)).encode()).hexdigest()[:8]

    def plain(example: Example) -> Pixels:
        return np.asarray(corpus.pixels([example])[0])

    def outdoors(example: Example) -> Pixels:
        rng = np.random.default_rng(list(corpus.fingerprints[example.path]))
        photo = backgrounds.move(Image.fromarray(plain(example)), example, rng)
        return np.asarray(AUGMENTATIONS["outdoors"](photo, photo.width, rng))

    def view(example: Example) -> View:
        digest = corpus.fingerprints[example.path]
        if example.split == "train" and example.source in backgrounds.labs and digest[0] % 4:
            return View(f"{digest.hex()} outdoors {scenes}", partial(outdoors, example))
        return View(digest.hex(), partial(plain, example))

    return list(map(view, corpus.examples))


class Extractor:
    """A run, a model, or a network's name for its ImageNet weights."""

    def __init__(self, name: str, data: TrainingData) -> None:
        self.name, model = name, parse_weights(name)
        if not isinstance(model, str):
            network, size, self._labels = model.network(), model.framing.size, model.labels
            self.network_name, self.provenance = model.network_name, model.provenance(data)
        elif has_pretrained_weights(name):
            size, self._labels = _IMAGENET_SIZE, []
            network = build_network(name, 2, IMAGENET_WEIGHTS, size)
            self.network_name, self.provenance = name, Provenance()
        else:
            raise UsageError(f"{name} has no pretrained weights. Give a run of it.")
        self.backbone = Backbone(network, size).eval()

    def sources_seen(self, corpus: Corpus) -> set[str]:
        """By their credit, or by more photos than a few stray copies would explain."""
        examples = [example for example in corpus.examples if example.split != "test"]
        splits = self.provenance.seen.splits_of(corpus.ids([e.path for e in examples]))
        by_source = grouped(zip(examples, splits, strict=True), lambda pair: pair[0].source)
        return {
            source
            for source, pairs in by_source.items()
            if np.mean([split != "test" for _, split in pairs]) > 0.05
            or set(credits_for([source])) & set(self.provenance.credits)
        }

    @torch.no_grad()
    def classifier(self, labels: list[str]) -> nn.Linear | None:
        """Its own last layer for `labels`, with scores that are 0 on average.

        A label that it lacks scores as the mean of its crop's, or of all.
        """
        network, size = self.backbone.network, self.backbone.size
        heat = heat_for(network, torch.zeros(1, size, size, 3, dtype=torch.uint8))
        if not (self._labels and isinstance(heat, LinearHeat)):
            return None
        bias = network.head(torch.zeros_like(heat.weights[:1]))
        rows = torch.cat((heat.weights.flatten(1), bias.T), 1)
        rows, shared = rows - rows.mean(0), match_labels(labels, self._labels)

        def row_for(label: str) -> Tensor:
            if label in shared:
                return rows[self._labels.index(shared[label])]
            kin = rows[[crop_of(own) == crop_of(label) for own in self._labels]]
            return kin.sum(0) / max(len(kin), 1)

        layer, own = (
            nn.Linear(rows.shape[1] - 1, len(labels)),
            torch.stack(list(map(row_for, labels))),
        )
        layer.load_state_dict({"weight": own[:, :-1], "bias": own[:, -1]})
        return layer.requires_grad_(False)

    def features(self, views: Sequence[View], cache: Path, device: torch.device) -> Tensor:
        folder = cache / "features" / self._digest(len(views[0].pixels()))
        known: dict[str, NDArray[np.float16]] = {}
        for file in folder.glob("*.npz"):
            with np.load(file) as stored:
                known |= zip(stored["keys"].tolist(), stored["rows"], strict=True)
        missing = list({view.key: view for view in views if view.key not in known}.values())
        self.backbone.to(device)
        title = f"Features of {Path(self.name).name}"
        for part in chunks(track(missing, len(missing), title), _PHOTOS_IN_A_FILE):
            keys = [view.key for view in part]
            rows = np.concatenate(
                [self._pooled(some, device) for some in chunks(part, _BATCH_SIZE)]
            )
            name = hashlib.sha256("".join(keys).encode()).hexdigest()[:32]
            with atomic_file(folder / f"{name}.npz") as new:
                np.savez(new, keys=keys, rows=rows)
            known |= zip(keys, rows, strict=True)
        self.backbone.cpu()
        return torch.from_numpy(np.stack([known[view.key] for view in views])).float()

    @torch.no_grad()
    def _pooled(self, views: Sequence[View], device: torch.device) -> NDArray[np.float16]:
        pixels = torch.from_numpy(np.stack([view.pixels() for view in views])).to(device)
        return np.asarray(self.backbone(pixels).mean((2, 3)).half().cpu())

    def _digest(self, input_size: int) -> str:
        """Without the last layer, which the features do not depend on and which may be random."""
        last = {id(parameter) for parameter in self.backbone.network.last_layer().parameters()}
        digest = hashlib.sha256(f"{input_size} {self.backbone.size}".encode())
        for parameter in self.backbone.parameters():
            if id(parameter) not in last:
                digest.update(parameter.detach().numpy().tobytes())
        return digest.hexdigest()[:32]
