"""The public sets: their credit, terms and setting, and where to download them."""

from collections.abc import Iterable
from dataclasses import dataclass

from leafsight.errors import UsageError

CREDITS = {
    "plantvillage": "PlantVillage (Hughes and Salathé, 2015): CC BY-SA 3.0.",
    "plantpathology": (
        "Plant Pathology 2021, FGVC8 (Thapa, Khan and others, Cornell): Kaggle competition data, "
        "terms not confirmed."
    ),
    "atldsd": (
        "Apple Tree Leaf Disease Segmentation Dataset (Feng and Chao, doi:10.11922/sciencedb.01627)"
        ": CC BY-NC-SA 4.0 by third parties' accounts, so non-commercial."
    ),
    "alsdet": "ALSDet (xlgong/apple-leaf-disease-ALSDet): no terms stated.",
    "plantdoc": "PlantDoc (pratikkayal/PlantDoc-Dataset): CC BY 4.0, photos gathered from the web.",
    "background": (
        "Backgrounds from PlantVillage's Mendeley edition: CC0 by a third party's account."
    ),
}


def credits_for(sources: Iterable[str]) -> list[str]:
    named = set(sources)
    return [credit for source, credit in CREDITS.items() if source in named]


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
