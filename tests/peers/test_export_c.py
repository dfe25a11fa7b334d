"""Exported C, compiled with every common warning as an error, against `predict`."""

import shutil
import subprocess
import tempfile
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minitrees as mt
from minitrees.exports import shapes
from tests.output.shipping_models import (
    ENSEMBLES,
    SINGLE,
    awkward_model,
    extreme_models,
    probes,
)

COMPILER = shutil.which("cc") or shutil.which("gcc") or shutil.which("clang")
pytestmark = pytest.mark.skipif(not COMPILER, reason="needs a C compiler")

MAIN = """
#include <stdio.h>
static const struct row cases[] = {%s};
int main(void) {
    for (size_t at = 0; at < sizeof cases / sizeof *cases; at++) %s;
    return 0;
}
"""


def cell(field, value):
    """Spelled in hexadecimal, which is not how the export does it."""
    if not any(isinstance(category, str) for category in field.categories):
        return "NAN" if value is None else float(value).hex()
    return "NULL" if value is None else '"' + "".join(f"\\x{b:02x}" for b in value.encode()) + '"'


def check(model, cases):
    fields = [field for field in model.schema_.fields if not field.ignored]
    rows = ("{" + (", ".join(cell(f, case[f.name]) for f in fields) or "0") + "}" for case in cases)
    classifies = hasattr(model, "classes_")
    show = f'printf("{"%s" if classifies else "%a"}%c", predict(&cases[at]), 0)'
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(folder, "model.c"), Path(folder, "model")
        source.write_text(mt.export(model, "c") + MAIN % (",\n".join(rows), show), "ascii")
        flags = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-O1"]
        subprocess.run([COMPILER, *flags, source, "-o", program], check=True)
        output = subprocess.run([program], capture_output=True, check=True).stdout
    answers, expected = output.decode().split("\0")[:-1], model.predict(cases)
    if classifies:
        assert answers == list(map(str, expected))
    else:
        assert list(map(float.fromhex, answers)) == expected


@pytest.mark.parametrize("estimator", [*SINGLE, *ENSEMBLES], ids=repr)
@settings(max_examples=settings.default.max_examples // 8)
@given(seed=st.integers(0, 10**6), most_readable=st.sampled_from([400, 400, 0]))
def test_c_agrees_with_predict(estimator, seed, most_readable):
    model, rows = awkward_model(estimator, seed)
    with patch.object(shapes, "MOST_READABLE", most_readable):
        check(model, probes(model, rows, most=6))


def test_extreme_shapes():
    for _, model, cases in extreme_models():
        check(model, cases)


@pytest.mark.parametrize("most_readable", [400, 0])
@pytest.mark.parametrize("homes", [["Rent", "own", "other"], ["Rent", "rent", "own"]])
def test_categories_match_in_any_case_unless_case_tells_them_apart(homes, most_readable):
    model = mt.ID3Classifier().fit({"home": [*homes, "own"]}, [*homes, "own"])
    spellings = ["Rent", "rent", "RENT ", " Own", "ren", "rents", None]
    with patch.object(shapes, "MOST_READABLE", most_readable):
        check(model, [{"home": home} for home in spellings])
