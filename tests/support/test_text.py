import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leafsight.support.text import csv_line, printable, unguard_cell
from leafsight.taxonomy.labels import is_healthy


@given(st.text(st.sampled_from("'=+-@\t\r\n ,\"aé1"), min_size=1))
def test_a_cell_is_never_a_formula_and_reads_back(text):
    [[cell]] = csv.reader(io.StringIO(csv_line([text]), newline=""))
    assert not cell.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r"))
    assert unguard_cell(cell) == text


def test_control_characters_are_spelled_out():
    assert printable("é\x1b[2J\n\udcff") == r"é\x1b[2J\n\udcff"


@pytest.mark.parametrize(
    ("label", "healthy"),
    [("a___healthy", True), ("Health", True), ("unhealthy", False), ("not healthy", False)],
)
def test_healthy_labels(label, healthy):
    assert is_healthy(label) is healthy
