"""The public data sets that `leafsight download` knows."""

from dataclasses import dataclass

from leafsight.datasets.credits import CREDITS
from leafsight.errors import UsageError


@dataclass(frozen=True)
class PublicSet:
    repository: str
    terms: str
    inside: tuple[str, ...] = ()  # The repository's folder that holds the data.
    splits: tuple[str, ...] = ()  # The split folders there, if the class folders lie in such.

    @property
    def url(self) -> str:
        return f"https://github.com/{self.repository}/archive/HEAD.zip"


PUBLIC_SETS = {
    "appleleaf9": PublicSet(
        "JasonYangCode/AppleLeaf9",
        "AppleLeaf9 (JasonYangCode/AppleLeaf9): CC BY 4.0 by its README. It joins other sets, and "
        "some of those are non-commercial or have unconfirmed terms.",
    ),
    "plantvillage": PublicSet(
        "spMohanty/PlantVillage-Dataset", CREDITS["plantvillage"], inside=("raw", "color")
    ),
    "plantdoc": PublicSet(
        "pratikkayal/PlantDoc-Dataset", CREDITS["plantdoc"], splits=("train", "test")
    ),
}


def public_set(name: str) -> PublicSet:
    if name.lower() not in PUBLIC_SETS:
        raise UsageError(f"There is no data set {name!r}. Choose from: {', '.join(PUBLIC_SETS)}.")
    return PUBLIC_SETS[name.lower()]
