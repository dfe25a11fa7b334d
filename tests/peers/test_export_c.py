"""Exported C, compiled with every common warning as an error, against `predict`."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import minitrees as mt
from minitrees.core.errors import InputError
from tests.output import dated
from tests.output.shipping_models import (
    ENSEMBLES,
    SINGLE,
    UNPRUNED,
    assert_same_answers,
    awkward_model,
    extreme_models,
    large_model,
    models_with_a_base,
    models_with_each_link,
    oddly_spelt,
    probes,
    respelt,
    threshold_tree,
)

COMPILER = shutil.which("cc") or shutil.which("gcc") or shutil.which("clang")
pytestmark = pytest.mark.skipif(not COMPILER, reason="needs a C compiler")

MAIN = """
#include <stdio.h>
static const struct row cases[] = {%s};
int main(void) {
    for (size_t at = 0; at < sizeof cases / sizeof *cases; at++) { %s }
    return 0;
}
"""


def cell(field, value):
    """Spelled in hexadecimal, which is not how the export does it."""
    if not field.holds_text and not hasattr(field.name, "part"):
        return "NAN" if value is None else float(value).hex()
    return "NULL" if value is None else '"' + "".join(f"\\x{b:02x}" for b in value.encode()) + '"'


def check(model, cases):
    fields = [field for field in model.schema_.fields if not field.ignored]
    fields = [f for f in fields if getattr(f.name, "column", f.name) == f.name]
    rows = ("{" + (", ".join(cell(f, case[f.name]) for f in fields) or "0") + "}" for case in cases)
    classifies = hasattr(model, "classes_")
    show, width = 'printf("%a%c", predict(&cases[at]), 0);', 1
    if classifies:
        width += len(model.classes_)
        show = f"""double p[{width - 1}]; predict_proba(&cases[at], p);
            printf("%s%c", predict(&cases[at]), 0);
            for (int k = 0; k < {width - 1}; k++) printf("%a%c", p[k], 0);"""
    cells = run_c(mt.export(model, "c") + MAIN % (",\n".join(rows), show)).split("\0")[:-1]
    label = {str(c): c for c in model.classes_}.get if classifies else float.fromhex
    printed = (cells[at : at + width] for at in range(0, len(cells), width))
    answers = [[label(first), *map(float.fromhex, rest)] for first, *rest in printed]
    assert_same_answers(model, cases, answers)


def run_c(text, *flags):
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(folder, "model.c"), Path(folder, "model")
        source.write_text(text, "ascii")
        flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-O1", *flags]
        done = subprocess.run([COMPILER, *flags, source, "-o", program, "-lm"], capture_output=True)
        assert not done.returncode, done.stderr.decode()[:2000]
        return subprocess.run([program], capture_output=True, check=True).stdout.decode()


@pytest.mark.parametrize("estimator", [*SINGLE, *ENSEMBLES], ids=repr)
@settings(max_examples=settings.default.max_examples // 8)
@given(seed=st.integers(0, 10**6))
def test_c_agrees_with_predict(estimator, seed):
    model, rows = awkward_model(estimator, seed)
    cases = probes(model, rows, most=6)
    check(model, cases + respelt(cases, seed))


@pytest.mark.parametrize("estimator", UNPRUNED, ids=repr)
def test_one_large_member(estimator):
    check(*large_model(estimator))


def test_a_base_is_added_before_the_link():
    for model, cases, _ in models_with_a_base():
        check(model, cases)


def test_extreme_shapes():
    for _, model, cases in extreme_models():
        check(model, cases)


def test_every_link():
    for model, cases in models_with_each_link():
        check(model, cases)


def test_odd_spellings_and_the_users_own_missing_values():
    for model, cases in oddly_spelt():
        if not model.schema_.fields[0].holds_text:  # C takes numbers and Booleans as doubles.
            numeric = model.schema_.fields[0].kind == "numeric"
            cases = [{"x": x} for x in ([-999, -998, 9, None] if numeric else [-999, 0, 1, None])]
        check(model, cases)


def test_a_short_double_is_refused_unless_accepted():
    source = mt.export(threshold_tree([0.5]), "c") + "int main(void) { return 0; }"
    short = ["-U__DBL_MANT_DIG__", "-D__DBL_MANT_DIG__=24"]  # as on an AVR
    with pytest.raises(AssertionError, match="a short double changes answers"):
        run_c(source, *short)
    assert run_c(source, *short, "-DMT_SHORT_DOUBLE") == ""


def test_two_models_in_one_file():
    source = "#include <stdio.h>\nint nodes, tests, holds, descend, classes, is;\n"
    for name, labels in ("first", "ab"), ("second", "yx"):
        model = mt.ForestClassifier(n_estimators=3).fit({"w": ["p", "q"] * 20}, list(labels) * 20)
        source += f"#define predict {name}\n#define row {name}_row\n{mt.export(model, 'c')}"
        source += "#undef predict\n#undef row\n"
    source += """int main(void) {
        struct first_row one = {"p"};
        struct second_row two = {"p"};
        double p[2];
        second_proba(&two, p);
        printf("%s %s %s %d", first(&one), second(&two), second_classes[1], p[1] > 0.9);
        return 0;
    }"""
    assert run_c(source) == "a y y 1"


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("order", ["dmy", "mdy"])
def test_dates(timed, order):
    for model in dated.models(timed, order):
        check(model, dated.cases(order) + dated.rows(["20170630", "2017-06-30 1:05 PM", "NA"]))


@pytest.mark.parametrize("order", ["dmy", "mdy", "ymd"])
def test_names_of_months_and_short_years(order):
    short = {"dmy": "%d/%m/%y", "mdy": "%m/%d/%y %I:%M %p", "ymd": "%y-%m-%d"}[order]
    forms = ["%b %d, %Y", "%B %d %Y %I:%M:%S%p", "%Y-%b-%d", "%Y-%m", "%Y%m%d %H:%M UTC", short]
    forms += ["%d-%b-%Y", "%d %B %y"] * (order != "ymd")
    moments = [moment for moment in dated.moments(40) if moment.year > 1968]
    cells = [moment.strftime(form) for moment in moments for form in forms]
    check(dated.models(True, order)[0], dated.rows([*cells, "0001-01-01", "Sept 3, 2024"]))


def test_a_date_that_cannot_be_read_gives_no_answer():
    cells = ["soon", "7", "1/2", "1/2/3", "1/1/55", "13/13/2020", "2023-02-29", "2022-04-31"]
    cells += ["14-Jam-2022", "2022-01-14 x", "2022-01-145", "2022-01-14 9 pm", "2022-01-14 9:75"]
    cells += ["2022-01-14 9:5", "2022-01-14 9:15M"]
    rows = ", ".join(f'{{"{cell}", 0}}' for cell in cells)
    for model in dated.models(True, "dmy"):
        for cell in cells:
            with pytest.raises(InputError):
                model.predict(dated.rows([cell]))
        test = (
            "!predict(&cases[at])" if hasattr(model, "classes_") else "isnan(predict(&cases[at]))"
        )
        printed = run_c(mt.export(model, "c") + MAIN % (rows, f'printf("%d", !!{test});'))
        assert printed == "1" * len(cells)


def test_a_forest_on_a_constant_gives_just_that():
    model = mt.ForestRegressor().fit({"x": range(20)}, [0.1] * 20)
    printed = run_c(mt.export(model, "c") + MAIN % ("{3}", 'printf("%a", predict(&cases[at]));'))
    assert float.fromhex(printed) == 0.1
