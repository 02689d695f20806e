"""Union-find. SciPy has one, but would take the plain install past its 400 MB."""

from collections.abc import Hashable


class DisjointSets:
    """An item that was never merged is a set of its own."""

    def __init__(self) -> None:
        self._parents: dict[Hashable, Hashable] = {}

    def root(self, item: Hashable) -> Hashable:
        while (parent := self._parents.get(item, item)) != item:
            self._parents[item] = item = self._parents.get(parent, parent)
        return item

    def merge(self, one: Hashable, other: Hashable) -> None:
        self._parents[self.root(other)] = self.root(one)
