"""Cells that training accepted are read alike by the model and by exported Python."""

import io

import pytest

import minitrees as mt
from minitrees.core.errors import InputError
from tests.output.shipping_models import run_python

SIZES = range(10, 200, 7)
LABELS = ["low" if size < 50 else "high" for size in SIZES]


def answers(model, cases):
    expected = model.predict(cases)
    assert [model.predict_one(case) for case in cases] == expected
    assert run_python(mt.export(model), cases) == expected
    return expected


def from_file(cells):
    lines = "".join(f'"{cell}",{label}\n' for cell, label in zip(cells, LABELS))
    return mt.read_data(io.StringIO("x,y\n" + lines))[0]


@pytest.mark.parametrize("read", [from_file, lambda cells: {"x": cells}])
@pytest.mark.parametrize("form, scale", [("{:.1f}%", 0.1), ("${:,}", 101), ("£{:,}.50", 101)])
def test_numbers_with_units(read, form, scale):
    cells = [form.format(size * scale) for size in SIZES]
    model = mt.TreeClassifier().fit(read(cells), LABELS)
    assert answers(model, [{"x": cell} for cell in cells]) == LABELS
    assert mt.export(model).isascii()  # so that it can be written in any encoding
    assert answers(model, [{"x": size * scale} for size in SIZES]) == LABELS


@pytest.mark.parametrize("cell", ["17%", "1,200", "€1,200", "1,5"])
def test_a_number_that_training_does_not_settle_is_refused(cell):
    model = mt.TreeClassifier().fit({"x": [size / 200 for size in SIZES]}, LABELS)
    with pytest.raises(InputError, match="is not a number"):
        model.predict([{"x": cell}])
    with pytest.raises(ValueError, match="could not convert"):
        run_python(mt.export(model), [{"x": cell}])


def test_truth_values_in_other_spellings():
    ones = mt.TreeClassifier(prune=False).fit({"x": [0, 0, 1]}, list("aab"))
    assert answers(ones, [{"x": "True"}, {"x": "FALSE"}]) == ["b", "a"]
    words = mt.ID3Classifier().fit({"x": ["Yes", "No", "?!", "?!"]}, list("abcc"))
    assert answers(words, [{"x": True}, {"x": "false"}]) == ["a", "b"]
    mixed = mt.ID3Classifier().fit({"x": ["F", "No", "0", "0"]}, list("abcc"))
    assert answers(mixed, [{"x": "f"}, {"x": " NO"}]) == ["a", "b"]


def test_a_column_is_found_by_a_loose_name_unless_that_is_another_column():
    model = mt.TreeClassifier(prune=False).fit({"loan_amount": [1, 9]}, list("ab"))
    assert answers(model, [{"Loan amount": 1}, {"Loan amount": 9}]) == ["a", "b"]
    model = mt.TreeClassifier(prune=False).fit({"a": [1, 1], "A": [1, 9]}, list("ab"))
    with pytest.raises(KeyError):
        run_python(mt.export(model), [{"a": 9}])


def test_a_year_of_either_century_is_refused():
    cause = "its year could be 1955 or 2055; write years with four digits"
    with pytest.raises(InputError, match=cause):
        mt.Table({"born": ["1/13/05", "1/1/55"]}, dates="born")
    X = mt.Table({"born": ["1/13/69", "1/1/39", "1/1/2055"]}, dates="born")
    assert X.column("born").cells() == ["1969-01-13", "2039-01-01", "2055-01-01"]
    model = mt.TreeClassifier(prune=False).fit(X, list("abb"))
    with pytest.raises(InputError, match=cause):
        model.predict([{"born": "1/1/55"}])
    with pytest.raises(ValueError, match=cause):
        run_python(mt.export(model), [{"born": "1/1/55"}])
