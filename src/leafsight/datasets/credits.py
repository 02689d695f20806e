"""Credit and terms for the public sets that a list's `source` column may name."""

from collections.abc import Iterable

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
