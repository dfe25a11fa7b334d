"""Exported C, compiled with every common warning as an error, against `predict`."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minitrees as mt
from tests.output.shipping_models import (
    ENSEMBLES,
    SINGLE,
    UNPRUNED,
    awkward_model,
    extreme_models,
    large_model,
    models_with_a_base,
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
        subprocess.run([COMPILER, *flags, source, "-o", program, "-lm"], check=True)
        output = subprocess.run([program], capture_output=True, check=True).stdout
    answers, expected = output.decode().split("\0")[:-1], model.predict(cases)
    if classifies:
        assert answers == list(map(str, expected))
    else:
        assert list(map(float.fromhex, answers)) == expected


@pytest.mark.parametrize("estimator", [*SINGLE, *ENSEMBLES], ids=repr)
@settings(max_examples=settings.default.max_examples // 8)
@given(seed=st.integers(0, 10**6))
def test_c_agrees_with_predict(estimator, seed):
    model, rows = awkward_model(estimator, seed)
    check(model, probes(model, rows, most=6))


@pytest.mark.parametrize("estimator", UNPRUNED, ids=repr)
def test_one_large_member(estimator):
    check(*large_model(estimator))


def test_a_base_is_added_before_the_link():
    for model, cases, _ in models_with_a_base():
        check(model, cases)


def test_extreme_shapes():
    for _, model, cases in extreme_models():
        check(model, cases)


@pytest.mark.parametrize(
    "estimator", [mt.ID3Classifier(), mt.ForestClassifier(n_estimators=5)], ids=repr
)
@pytest.mark.parametrize("homes", [["Rent", "own", "other"], ["Rent", "rent", "own"]])
def test_categories_match_in_any_case_unless_case_tells_them_apart(homes, estimator):
    model = mt.clone(estimator).fit({"home": [*homes, "own"] * 9}, [*homes, "own"] * 9)
    loose = ["RENT ", " Own"] if "rent" not in homes else []
    spellings = ["Rent", "rent", "own", "ren", "rents", None, *loose]
    check(model, [{"home": home} for home in spellings])
