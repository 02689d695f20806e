"""What --weights and --teacher name, and the network that a run begins with."""

import contextlib
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
import torch
from safetensors.torch import load_file, save
from torch import Tensor, nn

from leafsight.datasets.examples import in_split
from leafsight.datasets.identity import identify
from leafsight.datasets.seen import SeenPhotos
from leafsight.datasets.sources import SOURCES, credits_for
from leafsight.diagnosis.loading import BUNDLED_FOLDER, DEFAULT_MODEL, as_model, bundled_names
from leafsight.errors import LeafsightError, UsageError
from leafsight.networks.baselines import IMAGENET_WEIGHTS, NO_WEIGHTS
from leafsight.networks.catalogue import build_network
from leafsight.networks.network import Network
from leafsight.networks.patch_transformer import PatchTransformer
from leafsight.networks.published.fused_resnet import attention_units
from leafsight.photos.decoding import read_pixels
from leafsight.support.files import write_atomically
from leafsight.support.iteration import chunks, map_in_order
from leafsight.support.progress import track
from leafsight.taxonomy.labels import match_labels
from leafsight.training.inputs.corpus import TrainingData
from leafsight.training.run_folder import Provenance, RunFolder, RunSettings

BUNDLED_WEIGHTS = "bundled"
STARTING_MODEL = "crops-small"  # The model that "bundled" stands for.
NO_FREEZE = "none"


class StoredModel:
    """A bundled model or a model file. Its weights for PyTorch, if any, lie beside it."""

    def __init__(self, name: str) -> None:
        self.name, self._model = name, as_model(name)
        self.weights_file = (
            _weights_file(name)
            if name in bundled_names()
            else Path(name).with_suffix(".safetensors")
        )
        self.info = self._model.info
        self.labels, self.framing = self.info.labels, self.info.framing
        # Format 2 could join several backbones, of which the first was fine-tuned.
        self.network_name = self.info.origin.network.split(" + ")[0]

    def network(self) -> Network:
        if not self.weights_file.is_file():
            raise UsageError(f"{self.name} has no weights for PyTorch beside it. Give its run.")
        state = load_file(self.weights_file)
        network = build_network(self.network_name, len(self.labels))
        network.load_state_dict(state)
        return network.eval()

    def sources(self) -> set[str]:
        return {s.name for s in SOURCES.values() if s.credit in self.info.credits}

    def provenance(self, data: TrainingData) -> Provenance:
        return Provenance.of_model(self.info)

    def logits(self, paths: Sequence[Path], device: torch.device) -> Tensor:
        model = self._model
        readings = map_in_order(lambda p: model.read(read_pixels(p, self.framing)), paths)
        rows = [
            r.probabilities for r in track(readings, len(paths), f"Asking {Path(self.name).name}")
        ]
        return torch.from_numpy(np.stack(rows)).clamp(min=1e-30).log()


class EarlierRun:
    """A run's best epoch. It needs none of the run's photos."""

    def __init__(self, path: Path) -> None:
        self.name, self._run = str(path), RunFolder(path)
        self._settings = self._run.read_settings()
        self.labels, self.network_name = self._settings.labels, self._settings.network
        self.framing = self._settings.recipe.framing
        self.descends_from = self._settings.guard or self._settings.weights

    def network(self) -> Network:
        return self._run.best_network()

    def sources(self) -> set[str]:
        return {example.source for example in in_split(self._run.read_split(), "train")} - {""}

    def provenance(self, data: TrainingData, later: tuple[Path, ...] = ()) -> Provenance:
        """Runs of formats 1 and 2 kept none, so theirs is pieced together from what is left."""
        checkpoint = self._run.read_checkpoint()
        if checkpoint and checkpoint.provenance:
            return checkpoint.provenance
        examples = [example for example in self._run.read_split() if example.split != "test"]
        finished = self._run.model_file.exists()
        paths = [example.path for example in examples]
        if not finished:  # Then only their names tell which of today's photos they have become.
            moved = zip(paths, data.locate(paths), strict=True)
            paths = [now.path if now and not was.exists() else was for was, now in moved]
        seen = SeenPhotos.of(zip((e.split for e in examples), identify(paths), strict=True))
        whole = Provenance(seen, credits_for(example.source for example in examples))
        if finished:
            whole |= Provenance.of_model(as_model(self._run.model_file).info)
        visited = (*later, self._run.path.resolve())
        for name in (self._settings.weights, self._settings.teacher):
            with contextlib.suppress(LeafsightError):  # That run may be gone.
                earlier = parse_weights(name or NO_WEIGHTS)
                if isinstance(earlier, StoredModel):
                    whole |= earlier.provenance(data)
                elif (
                    isinstance(earlier, EarlierRun) and Path(earlier.name).resolve() not in visited
                ):
                    whole |= earlier.provenance(data, visited)
        return whole

    @torch.no_grad()
    def logits(self, paths: Sequence[Path], device: torch.device) -> Tensor:
        network = self.network().on(device)
        photos = map_in_order(functools.partial(read_pixels, framing=self.framing), paths)
        batches = chunks(track(photos, len(paths), f"Asking {Path(self.name).name}"), 8)
        return torch.cat([network(torch.from_numpy(np.stack(b)).to(device)).cpu() for b in batches])


TrainedModel: TypeAlias = StoredModel | EarlierRun


def parse_weights(name: str, to_train: bool = True) -> TrainedModel | str:
    """A model to take over, or what `build_network` takes: "none", "imagenet" or a file."""
    if name in (NO_WEIGHTS, IMAGENET_WEIGHTS):
        return name
    if name == BUNDLED_WEIGHTS:
        return StoredModel(STARTING_MODEL)
    if name in bundled_names() and not RunFolder(Path(name)).settings_file.exists():
        # The default model is stored in 8 bits only, so its small form is the start for both.
        return StoredModel(STARTING_MODEL if name == DEFAULT_MODEL and to_train else name)
    if Path(name).suffix == ".onnx":
        return StoredModel(name)
    return EarlierRun(Path(name)) if Path(name).is_dir() else name


def parse_teacher(name: str) -> TrainedModel:
    teacher = parse_weights(name, to_train=False)
    if isinstance(teacher, str):
        known = ", ".join(bundled_names())
        raise UsageError(
            f"The teacher {name} is neither a run nor a bundled model ({known}) or model file."
        )
    return teacher


def starting_network(settings: RunSettings, start: TrainedModel | str) -> Network:
    torch.manual_seed(settings.seed)
    weights, size = start if isinstance(start, str) else NO_WEIGHTS, settings.recipe.framing.size
    network = build_network(settings.network, len(settings.labels), weights, size)
    if not isinstance(start, str):
        _take_over(network, start.network(), start.labels, settings.labels)
    if isinstance(network.body, PatchTransformer):
        network.body.head.share_among(settings.labels)
    if settings.freeze and settings.freeze != NO_FREEZE:
        spared = attention_units(network) if settings.recipe.favours_additions else []
        network.freeze_through(settings.freeze, but=spared)
    if settings.recipe.fixed_wide_kernels and settings.weights != NO_WEIGHTS:
        for layer in network.modules():
            if isinstance(layer, nn.Conv2d) and layer.groups > 1 and layer.kernel_size[0] > 3:
                layer.requires_grad_(False)
    return network


def write_bundled_weights(name: str, network: Network) -> None:
    """Matrices are stored in half precision. Variances would underflow in it."""
    state = network.state_dict()
    halved = {k: (v.half() if v.ndim > 1 else v).contiguous() for k, v in state.items()}
    write_atomically(_weights_file(name), save(halved))


def _weights_file(name: str) -> Path:
    return BUNDLED_FOLDER / f"{name}.safetensors"


def _take_over(network: Network, trained: Network, known: list[str], labels: list[str]) -> None:
    """Weights of another shape stay fresh, such as a transformer's positions at another size."""
    fresh, state = network.state_dict(), trained.state_dict()
    layers = network.label_layers()
    prefixes = tuple(f"{name}." for name, layer in network.named_modules() if layer in layers)
    shared = match_labels(labels, known)
    for name in (name for name in fresh if name.startswith(prefixes)):
        rows = fresh[name].clone()
        # About zero, where the new labels start.
        learned = state[name] - (state[name].mean(0) if known != labels else 0)
        for label, match in shared.items() if rows.shape[1:] == learned.shape[1:] else ():
            rows[labels.index(label)] = learned[known.index(match)]
        state[name] = rows
    network.load_state_dict(fresh | {k: v for k, v in state.items() if v.shape == fresh[k].shape})
