"""One class typed in several ways."""

from collections import Counter
from dataclasses import replace

from leafsight.datasets.examples import Example
from leafsight.support.progress import say
from leafsight.taxonomy.labels import loose_spelling


def one_spelling_each(examples: list[Example]) -> list[Example]:
    """Labels that differ only in case or spacing take the commonest of their spellings."""
    counts = Counter(example.label for example in examples)
    commonest: dict[str, str] = {}
    chosen = {}
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        chosen[label] = commonest.setdefault(loose_spelling(label), label)
        if chosen[label] != label:
            say(f"Took the class {label!r} to be {chosen[label]!r}.")
    return [replace(example, label=chosen[example.label]) for example in examples]
