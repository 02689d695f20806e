"""Name the disease on a crop leaf from a photo.

model = leafsight.load()
result = model.diagnose("leaf.jpg")
result.status, result.label, result.confidence
"""

import importlib
from typing import TYPE_CHECKING

from leafsight.errors import LeafsightError, ModelError, UsageError

__all__ = ["Candidate", "Diagnosis", "LeafsightError", "Model", "ModelError", "UsageError", "load"]

if TYPE_CHECKING:
    from leafsight.diagnosis.loading import load
    from leafsight.diagnosis.model import Model
    from leafsight.diagnosis.results import Candidate, Diagnosis
else:
    # On first use, so that the command line can set the process up before NumPy loads.
    _MODULE_OF = {"load": "loading", "Model": "model"}
    _MODULE_OF |= dict.fromkeys(("Candidate", "Diagnosis"), "results")

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'leafsight' has no attribute {name!r}")
        return getattr(importlib.import_module(f"leafsight.diagnosis.{_MODULE_OF[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
