"""What each part of `leafsight holdout` adds on sources left out, from cached features.

    python benchmarks/new_places.py OUT

OUT is the folder of scripts/crops.sh. No thresholds are fitted, so it takes about two minutes.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from sklearn.metrics import roc_auc_score

from leafsight.experiments.new_places.discriminants import HeadRecipe
from leafsight.experiments.new_places.experiment import prepare_folds
from leafsight.experiments.new_places.folds import fit_blend, source_weights
from leafsight.support.text import percent, text_table
from leafsight.taxonomy.labels import crop_of, is_healthy, is_other
from leafsight.training.inputs.corpus import TrainingData

RECIPES = {
    "sharing symptoms across crops": HeadRecipe(symptom_sharing=0),
    "allowing for each source's offset": HeadRecipe(source_offsets=False, source_noise=0),
}
# The places of the opinions that stay: of the label scores, and of the sickness scores.
PARTS = {
    "the EfficientNet": ([0, 1, 2], [0]),
    "the MobileNet": ([3], [1]),
    "the MobileNet's own last layer": ([0, 3], [0, 1]),
}


def only(fold, scores, sickness):
    kept = [fold.scores[i] for i in scores], [fold.sickness[i] for i in sickness]
    return replace(fold, scores=kept[0], sickness=kept[1])


def figures(left_out, home, corpus):
    labels, blend = corpus.labels, fit_blend(left_out, home, corpus.labels)
    named = torch.tensor([not is_other(label) for label in labels])
    same_crop = torch.tensor([[crop_of(a) == crop_of(b) for a in labels] for b in labels])

    def rows(fold):
        truth, shares = torch.from_numpy(corpus.targets(fold.examples)), fold.probabilities(blend)
        right = ((shares * allowed).argmax(1) == truth for allowed in (named, same_crop[truth]))
        columns = (fold.known[truth], *right, blend.sickness_of(fold.sickness))
        listed = zip(fold.examples, *(column.tolist() for column in columns), strict=True)
        return [row for row in listed if not is_other(row[0].label)]

    away = [row for fold in left_out for row in rows(fold)]
    known = [row for row in away if row[1]]
    top_1 = np.dot(source_weights(row[0] for row in known), [row[2:4] for row in known])
    sick, weights = [not is_healthy(r[0].label) for r in away], source_weights(r[0] for r in away)
    area = roc_auc_score(sick, [row[4] for row in away], sample_weight=weights)
    orchard = np.mean([row[2] for row in rows(home) if row[0].source == "plantpathology"])
    return (*map(percent, top_1), f"{area:.3f}", percent(orchard))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    out = parser.parse_args().out
    folds, _ = prepare_folds(
        TrainingData(out / "heads.csv"),
        [str(out / "lesions"), "tf_efficientnetv2_s.in21k"],
        [str(out / "first.onnx"), str(out / "lesions-fold")],
        out / "cache",
        torch.device("cpu"),
    )

    def predicted(recipe):
        return folds.left_out(recipe), folds.at_home(folds.opinions(recipe), "val")

    left_out, home = predicted(HeadRecipe())
    table = [("without", "top-1", "crop given", "sick or healthy, AUC", "orchard val, balanced")]
    table.append(("nothing", *figures(left_out, home, folds.corpus)))
    silent = [replace(f, sickness=[0 * s for s in f.sickness]) for f in (*left_out, home)]
    table.append(("the sick-or-healthy head", *figures(silent[:-1], silent[-1], folds.corpus)))
    for name, kept in PARTS.items():
        fewer = [only(fold, *kept) for fold in left_out], only(home, *kept)
        table.append((name, *figures(*fewer, folds.corpus)))
    for name, recipe in RECIPES.items():
        table.append((name, *figures(*predicted(recipe), folds.corpus)))
    print(text_table(table))


if __name__ == "__main__":
    main()
