"""Exported SQL on the newest SQLite, which parses numbers differently from older ones."""

import pytest
from hypothesis import given

import minitrees as mt
from tests.output.shipping_models import awkward_models, extreme_models, probes, run_sql


@given(awkward_models())
def test_the_newest_sqlite(fitted):
    connect = pytest.importorskip("apsw").Connection
    model, rows = fitted
    cases = probes(model, rows, most=6)
    assert run_sql(mt.export(model, "sql"), model, cases, connect) == model.predict(cases)


def test_extreme_shapes_on_the_newest_sqlite():
    connect = pytest.importorskip("apsw").Connection
    for name, model, cases in extreme_models():
        assert run_sql(mt.export(model, "sql"), model, cases, connect) == model.predict(cases), name
