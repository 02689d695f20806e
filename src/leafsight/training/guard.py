"""Keeping what the starting model knew of other plants, and of scenes without a leaf.

Fine-tuning on a few photos forgets both. So the start stays in the model file as it was, and tells
the user's kind of photo from those that it remembers.
"""

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from leafsight.diagnosis.memory import Memory
from leafsight.export.novelty import Guard
from leafsight.networks.joined import Backbone, embedding_of
from leafsight.taxonomy.labels import crop_of, crops_in, is_no_leaf, is_other
from leafsight.training.inputs.corpus import Corpus
from leafsight.training.starting_weights import StoredModel, TrainedModel

# With more, a model's own measure of novelty holds.
MOST_PHOTOS_GUARDED = 1000
_INVERSE_PENALTY = 30.0


@torch.no_grad()
def guard_for(start: TrainedModel | None, corpus: Corpus) -> Guard | None:
    train = corpus.part("train")
    if not isinstance(start, StoredModel) or not start.info.memory:
        return None
    if len(train) > MOST_PHOTOS_GUARDED:
        return None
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
