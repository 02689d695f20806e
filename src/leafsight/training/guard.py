"""Keeping what the starting model knew of other plants, and of scenes without a leaf.

Fine-tuning on a few photos forgets both. So the start stays in the model file as it was, and tells
the user's kind of photo from those that it remembers.
"""

import contextlib

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from leafsight.diagnosis.memory import Memory
from leafsight.errors import LeafsightError
from leafsight.export.novelty import Guard
from leafsight.networks.joined import Backbone, embedding_of
from leafsight.taxonomy.labels import crop_of, crops_in, is_no_leaf, is_other
from leafsight.training.inputs.corpus import Corpus
from leafsight.training.starting_weights import EarlierRun, StoredModel, parse_weights

# With more, a model's own measure of novelty holds.
_MOST_PHOTOS_GUARDED = 1000
_INVERSE_PENALTY = 30.0


def guarding_model(weights: StoredModel | str, corpus: Corpus) -> StoredModel | None:
    """The model that a run with few photos descends from, directly or through other runs."""
    if len(corpus.part("train")) > _MOST_PHOTOS_GUARDED:
        return None
    visited = set()
    with contextlib.suppress(LeafsightError):  # An earlier run may be gone.
        start = parse_weights(weights) if isinstance(weights, str) else weights
        while isinstance(start, EarlierRun) and start.name not in visited:
            visited.add(start.name)
            start = parse_weights(start.starting_weights)
        if isinstance(start, StoredModel) and start.info.memory and start.weights_file.is_file():
            return start
    return None


@torch.no_grad()
def guard_for(start: StoredModel, corpus: Corpus) -> Guard | None:
    train = corpus.part("train")
    backbone = Backbone(start.network(), start.framing.size).eval()
    batches = (backbone(torch.from_numpy(pixels)) for pixels in corpus.batches(train))
    own = torch.cat([embedding_of(maps.mean((2, 3))) for maps in batches]).numpy()
    memory, crops = Memory.unpack(start.info.memory), crops_in(corpus.labels)
    wanted = [not is_other(example.label) for example in train]
    wanted += [crop_of(label) in crops for label in memory.labels.tolist()]
    if all(wanted) or not any(map(is_no_leaf, memory.labels.tolist())):
        return None
    features = np.concatenate((own, memory.embeddings[:, : own.shape[1]]))
    fitted = LogisticRegression(C=_INVERSE_PENALTY, class_weight="balanced", max_iter=300)
    fitted.fit(features, wanted)
    return Guard(backbone, torch.tensor(fitted.coef_).float(), float(fitted.intercept_[0]))
