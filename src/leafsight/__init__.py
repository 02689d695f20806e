"""Name the disease on a crop leaf from a photo.

model = leafsight.load()
result = model.diagnose("leaf.jpg")
result.status, result.label, result.confidence
"""

from leafsight.diagnosis.model import Model, load
from leafsight.diagnosis.results import Candidate, Diagnosis
from leafsight.errors import LeafsightError, ModelError, UsageError

__all__ = ["Candidate", "Diagnosis", "LeafsightError", "Model", "ModelError", "UsageError", "load"]
