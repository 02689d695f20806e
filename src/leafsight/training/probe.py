"""Fitting only the last layer, on features that are computed once: how a large teacher is made."""

import time
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from accelerate import Accelerator
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn

from leafsight.datasets.examples import Example
from leafsight.errors import UsageError
from leafsight.networks.network import Network
from leafsight.support.iteration import chunks
from leafsight.support.progress import track
from leafsight.training.budget import Clock
from leafsight.training.hardware import describe_hardware
from leafsight.training.inputs.corpus import Corpus
from leafsight.training.loop import Meter, epoch_metrics
from leafsight.training.run_folder import Checkpoint

_INVERSE_PENALTIES = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3)


def fit_probe(
    network: Network, corpus: Corpus, checkpoint: Checkpoint, accelerator: Accelerator, clock: Clock
) -> Iterator[Checkpoint]:
    """One epoch: a logistic regression, with the penalty that does best on validation."""
    last, started = network.last_layer(), time.monotonic()
    if not isinstance(last, nn.Linear) or network.label_layers() != [last]:
        raise UsageError("The probe recipe needs a network that ends in one linear layer.")
    parts = corpus.part("train"), corpus.part("val")
    train, val = (_inputs_of(last, network, corpus, part, accelerator) for part in parts)
    train_targets, val_targets = (torch.from_numpy(corpus.targets(part)) for part in parts)
    fits = [_regression(train, train_targets, strength) for strength in _INVERSE_PENALTIES]
    weight, bias = min(
        fits, key=lambda fit: Meter().add(val @ fit[0].T + fit[1], val_targets).loss()
    )
    last.load_state_dict({"weight": weight, "bias": bias})
    metrics = epoch_metrics(
        1,
        Meter().add(train @ weight.T + bias, train_targets),
        Meter().add(val @ weight.T + bias, val_targets),
        learning_rate=0.0,
        size=corpus.pixels(parts[1][:1]).shape[1],
        epoch_seconds=time.monotonic() - started,
        seconds=clock.seconds(),
    )
    checkpoint.record(network, metrics, describe_hardware(accelerator), finished=True)
    yield checkpoint


@torch.no_grad()
def _inputs_of(
    layer: nn.Linear,
    network: Network,
    corpus: Corpus,
    examples: Sequence[Example],
    accelerator: Accelerator,
) -> Tensor:
    rows: list[Tensor] = []
    network.on(accelerator.device).eval()
    with layer.register_forward_pre_hook(lambda _, inputs: rows.append(inputs[0].float().cpu())):
        for batch in chunks(track(examples, len(examples), "Reading features"), 8):
            with accelerator.autocast():
                network(torch.from_numpy(corpus.pixels(batch)).to(accelerator.device))
    return torch.cat(rows)


def _regression(features: Tensor, targets: Tensor, strength: float) -> tuple[Tensor, Tensor]:
    centre = features.mean(0)
    spread = (features - centre).std().clamp(min=1e-6)
    fitted = LogisticRegression(C=strength, max_iter=1000)
    fitted.fit(((features - centre) / spread).double().numpy(), targets.numpy())
    terms = np.column_stack((fitted.coef_, fitted.intercept_))
    if len(terms) == 1:  # For two classes scikit-learn keeps only the difference.
        terms = np.vstack((-terms, terms)) / 2
    weight = torch.from_numpy(terms[:, :-1]).float() / spread
    return weight, torch.from_numpy(terms[:, -1]).float() - weight @ centre
