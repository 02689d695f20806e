from collections import Counter, defaultdict
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from leafsight.datasets.examples import Example
from leafsight.datasets.splits import complete_splits, leaks


def unsplit(rows):
    """Rows of (label, group, content)."""
    examples = [Example(Path(str(i)), row[0], group=row[1]) for i, row in enumerate(rows)]
    return examples, {Path(str(i)): str(row[2]).encode() for i, row in enumerate(rows)}


def test_the_split_is_stratified_and_seeded():
    examples, digests = unsplit([("a" if i < 200 else "b", "", i) for i in range(220)])
    first = complete_splits(examples, digests, seed=0)
    counts = Counter((example.label, example.split) for example in first)
    assert [counts["a", split] for split in ("train", "val", "test")] == [140, 30, 30]
    assert [counts["b", split] for split in ("train", "val", "test")] == [14, 3, 3]
    assert set(first) == set(complete_splits(examples[::-1], digests, seed=0))
    assert first != complete_splits(examples, digests, seed=1)


@given(
    st.lists(
        st.tuples(st.sampled_from("abc"), st.sampled_from(["", "", "g", "h"]), st.integers(0, 40)),
        min_size=1,
        max_size=60,
    ),
    st.integers(0, 99),
)
def test_groups_and_copies_stay_together_and_every_class_trains(rows, seed):
    examples, digests = unsplit(rows)
    split = complete_splits(examples, digests, seed)
    sides = defaultdict(set)
    for example in split:
        sides[digests[example.path]].add(example.split)
        sides[example.group or example.path].add(example.split)
    assert all(len(side) == 1 for side in sides.values())
    assert {e.label for e in split if e.split == "train"} == {row[0] for row in rows}


def test_leaked_photos_leave_the_later_split():
    examples = [
        Example(Path("a"), "x", "train", group="g"),
        Example(Path("same group"), "x", "val", group="g"),
        Example(Path("copy of a"), "x", "test"),
        Example(Path("b"), "x", "test"),
    ]
    digests = dict(zip((e.path for e in examples), (b"a", b"s", b"a", b"b"), strict=True))
    assert leaks(examples, digests) == {Path("same group"): "train", Path("copy of a"): "train"}


def test_two_sources_do_not_share_a_group():
    examples = [
        Example(Path("a"), "x", "train", "north", "1"),
        Example(Path("b"), "x", "test", "south", "1"),
        Example(Path("c"), "x", "test", "north", "1"),
    ]
    assert leaks(examples, {e.path: bytes(e.path) for e in examples}) == {Path("c"): "train"}
