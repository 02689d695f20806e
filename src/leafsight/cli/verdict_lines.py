"""Verdicts on standard output, each as soon as it is known."""

import json
import shutil
import textwrap
from collections.abc import Sequence
from dataclasses import replace

from rich.cells import cell_len

from leafsight.diagnosis.model import Model
from leafsight.diagnosis.report import telling_apart
from leafsight.diagnosis.results import Diagnosis
from leafsight.support.text import aligned, certainty, csv_line, printable
from leafsight.taxonomy.labels import plain_name

_PLANT = "all photos together"
_HEADER = ("photo", "status", "likeliest", "confidence")
_WIDEST_PATH = 100


class VerdictPrinter:
    def __init__(self, form: str, paths: Sequence[str], model: Model, heatmaps: bool) -> None:
        self._form, self._model = form, model
        self._columns = ["path", "status", "label", "confidence", "reason"]
        self._columns += ["heatmap"] * heatmaps + ["health", "crop", "shortlist", "summary"]
        if form == "table":
            path_width = min(max(map(cell_len, (*map(printable, paths), _PLANT))), _WIDEST_PATH)
            label_width = max(map(cell_len, (*map(plain_name, model.labels), _HEADER[2])))
            self._widths = (path_width, len("unreadable"), label_width, 0)
            print(aligned(_HEADER, self._widths))
        elif form == "csv":
            print(csv_line(self._columns), end="")

    def print_photo(self, result: Diagnosis) -> None:
        if self._form == "json":
            print(json.dumps(result.as_dict()))
        elif self._form == "csv":
            cells = result.as_dict() | {"shortlist": "; ".join(result.shortlist)}
            print(csv_line(map(cells.get, self._columns)), end="")
        else:
            print(self._table_lines(result))

    def print_plant(self, plant: Diagnosis) -> None:
        if self._form == "json":
            self.print_photo(plant)
        else:
            for result in (*plant.photos, replace(plant, path=_PLANT)):
                self.print_photo(result)

    def _table_lines(self, result: Diagnosis) -> str:
        likeliest = ("", "")
        if result.label and result.confidence is not None and result.doubt != "no_leaf":
            likeliest = (plain_name(result.label), certainty(result.confidence))
        cells = (str(result.path), result.status, *likeliest)
        lines = [aligned([printable(cell) for cell in cells], self._widths)]
        remarks = [result.summary and f"{result.summary}.", result.reason]
        remarks += [
            f"{notes.name}. {notes.look_for}" for notes in telling_apart(result, self._model)
        ]
        width = max(shutil.get_terminal_size((1000, 0)).columns - 5, 20)
        for remark in filter(None, remarks):
            lines += [f"    {line}" for line in textwrap.wrap(printable(remark), width)]
        if result.heatmap:
            lines.append(f"    Heat map: {printable(result.heatmap)}")
        return "\n".join(lines)
