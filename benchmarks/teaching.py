"""What `teach` makes of crops and places that a model has never seen, and what `suggest` adds.

    python benchmarks/teaching.py FOLDER_OF_LISTS MODEL SOURCE... [--each 15] [--table NAME]

MODEL must not have learned from those sources: `crops` for those of world_extra.csv, or a fold's
model from scripts/crops.sh. Lessons are drawn from `train` photos. Each photo is read once, and the
lessons are then fitted and scored as `teach` does, without writing a file.
"""

import argparse
import random
from pathlib import Path
from statistics import fmean

import numpy as np

import leafsight
from leafsight.datasets.examples import in_split
from leafsight.datasets.reading import read_examples
from leafsight.datasets.splits import FOLDS
from leafsight.diagnosis.memory import Memory
from leafsight.fitting.regression import as_points
from leafsight.photos.decoding import read_pixels
from leafsight.support.iteration import grouped, map_in_order
from leafsight.support.text import percent, text_table
from leafsight.taxonomy.labels import crop_of
from leafsight.teaching.lesson import TeachingSet, fit_lessons, with_memorised
from leafsight.teaching.scoring import cross_validated, judged, taught_thresholds
from leafsight.teaching.suggestions import most_useful

POOL = 40  # Of each class, to draw from.


class Pupil:
    def __init__(self, model):
        self.model, self.rows, self.remembered = model, {}, Memory.unpack(model.info.memory)

    def read(self, examples):
        def one(e):
            return Memory.of(
                e.label, self.model.read(read_pixels(e.path, self.model.info.framing)), True
            )

        new = [example for example in examples if example not in self.rows]
        self.rows |= zip(new, map_in_order(one, new), strict=True)
        return [self.rows[example] for example in examples]

    def taught(self, examples):
        """A function from photos to the taught model's answers and readings."""
        info = self.model.info
        photos = TeachingSet.of(Memory.joined([self.remembered, *self.read(examples)]), info.labels)
        everything, limit = np.ones(len(photos.memory), bool), info.thresholds.novelty
        folds = np.arange(len(everything)) % FOLDS
        validated, regularisation = cross_validated(photos, folds, everything, limit)
        thresholds = taught_thresholds(info.thresholds, photos, validated)
        [lesson] = fit_lessons(photos, everything, [regularisation])
        lesson = with_memorised(lesson, photos, thresholds)

        def answers(asked):
            memory = Memory.joined([photos.memory, *self.read(asked)])
            points = as_points(memory.embeddings, photos.centre)
            wider = TeachingSet(memory, photos.labels, photos.centre, points)
            readings = lesson.readings(wider, np.arange(len(everything), len(memory)), limit)
            truths, same = [example.label for example in asked], np.eye(len(photos.labels))
            return judged(readings, truths, photos.labels, same, thresholds), readings

        return answers


def drawn(pool, each, seed):
    shuffled = random.Random(seed).sample(pool, len(pool))
    return [e for part in grouped(shuffled, lambda e: e.label).values() for e in part[:each]]


def lessons_table(pupil, pools, scored, old, scenes, seeds, each):
    rows = [("source", "classes", "photos", "before", "after", "answered", "right among answered")]
    rows[0] += ("other crops", "most without a leaf", "own photos learned")
    untaught = pupil.taught([])
    for source, pool in pools.items():
        others, draws = [e for e in old if crop_of(e.label) != crop_of(pool[0].label)], []
        for seed in seeds:
            own = drawn(pool, each, seed)
            ask = pupil.taught(own)
            got = ask(scored[source])[0]
            change = ask(others)[0].right.mean() - untaught(others)[0].right.mean()
            shares = got.right.mean(), got.sure.mean(), (got.right & got.sure).mean()
            draws.append((*shares, change, ask(scenes)[0].sure.mean(), ask(own)[0].right.mean()))
        right, sure, both, change, _, learned = np.mean(draws, 0)
        counts = str(len({e.label for e in pool})), str(len(scored[source]))
        shares = untaught(scored[source])[0].right.mean(), right, sure, both / max(sure, 1e-9)
        rest = f"{100 * change:+.1f}", percent(np.max(draws, 0)[4]), percent(learned)
        rows.append((f"{source} ({crop_of(pool[0].label)})", *counts, *map(percent, shares), *rest))
    return text_table(rows)


def suggestions_table(pupil, pools, scored, seeds):
    """A folder in which each class is two thirds as common as the one before."""
    tops = {}
    for source in pools:
        for seed in seeds:
            classes = grouped(drawn(pools[source], POOL, seed), lambda e: e.label).values()
            folder = [e for i, part in enumerate(classes) for e in part[: round(POOL / 1.5**i)]]
            own = {"suggested": [], "random": []}
            for step in (10, 20, 30):
                for way, labelled in own.items():
                    rest = [example for example in folder if example not in labelled]
                    if way == "random":
                        labelled += random.Random(seed).sample(rest, 10)
                    else:
                        readings = pupil.taught(labelled)(rest)[1]
                        doubts = 1 - np.array([reading.probabilities.max() for reading in readings])
                        asked = Memory.joined(pupil.read(rest)).embeddings
                        memory = Memory.joined([pupil.remembered, *pupil.read(labelled)])
                        chosen = most_useful(asked, doubts, memory, 10)
                        labelled += [rest[row] for row in chosen]
                    right = pupil.taught(labelled)(scored[source])[0].right.mean()
                    tops.setdefault(step, {}).setdefault(way, []).append(right)
    rows = [("photos labelled", "suggested", "random", "draws won", "lost")]
    for step, ways in tops.items():
        gains = np.subtract(ways["suggested"], ways["random"])
        wins = str((gains > 0).sum()), str((gains < 0).sum())
        rows.append((str(step), *(percent(fmean(tops)) for tops in ways.values()), *wins))
    return text_table(rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lists", type=Path)
    parser.add_argument("model")
    parser.add_argument("sources", nargs="+")
    parser.add_argument("--each", type=int, default=15, help="photos of each class")
    parser.add_argument("--split", default="test")
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--table", choices=("lessons", "suggestions"), default="lessons")
    arguments = parser.parse_args()
    pupil, seeds = Pupil(leafsight.load(arguments.model)), range(arguments.draws)
    world, extra = (read_examples(arguments.lists / f"{n}.csv") for n in ("world", "world_extra"))
    train, scored = (
        grouped(in_split(world + extra, split), lambda e: e.source)
        for split in ("train", arguments.split)
    )
    pools = {source: drawn(train[source], POOL, 0) for source in arguments.sources}
    if arguments.table == "suggestions":
        print(suggestions_table(pupil, pools, scored, seeds))
        return
    known = [e for e in in_split(world, arguments.split) if e.label in pupil.model.labels]
    old = drawn([example for example in known if example.source not in pools], 4, 0)
    unknown = in_split(read_examples(arguments.lists / "world_unknown.csv"), arguments.split)
    scenes = [example for example in unknown if example.source == "background"]
    print(f"Other crops: {len(old)} photos. Without a leaf: {len(scenes)}.")
    print(lessons_table(pupil, pools, scored, old, scenes, seeds, arguments.each))


if __name__ == "__main__":
    main()
