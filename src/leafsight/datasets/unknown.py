"""Examples of what a model should abstain on."""

from dataclasses import replace
from pathlib import Path

from leafsight.datasets.examples import Example
from leafsight.datasets.reading import read_examples
from leafsight.photos.finding import photos_in, photos_under
from leafsight.taxonomy.labels import OTHER_PREFIX, is_other


def read_unknown(data: Path) -> list[Example]:
    """Any labelled photos, or a plain folder of photos, under `other___` labels."""
    if data.is_dir() and photos_in(data):
        return [Example(path, f"{OTHER_PREFIX}unknown") for path in photos_under(data.resolve())]
    return [
        replace(
            example,
            label=example.label if is_other(example.label) else OTHER_PREFIX + example.label,
            # Another list numbers its groups afresh.
            group=example.group and OTHER_PREFIX + example.group,
        )
        for example in read_examples(data)
    ]
