"""Fuzz the file readers: `python tests/fuzz/fuzz_data.py -max_total_time=60`.

This needs atheris. test_fuzz_data.py runs the same checks on inputs from Hypothesis.
"""

import io
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

SEEDS = [
    b'a,b,c,y\n1.5,"x, y",007,true\nNA,z,010,FALSE\n-2,z,1,true\n',
    b"Title\n\na;b;y\n1.234,5;$3;u\n2,5;(4);v\n",
    b"run,time,v,y\n1,0,1,a\n1,2,2,a\n1,3,,a\n2,0,3,b\n2,1,4,b\n2,2,4,b\n",
    b"run\ttime\tv\nr\t13/01/2024 1:05 pm\t1\nr\t2024-01-14T00:00+01:00\t2\nr\tJan 15, 2024\t3\n",
    b"@problemName x\n@equalLength false\n@classLabel true a b\n@data\n1,?:2,3:a\n4:5:b\n",
    b"@timeStamps true\n@targetLabel true\n@data\n(0,1),(2,3):(1,4):0.5\n(0,?):(0,1):2\n",
    b"@relation r\n@attribute a real\n@attribute y {u,'v w'}\n@data\n1,u\n{0 2,1 'v w'}\n",
    b'{"a": 1.5, "b": {"c": null}, "y": true}\n{"a": 2, "tags": [], "y": false}\n',
]
OPTIONS = [
    {},
    {"header": False},
    {"header": True, "categorical": True},
    {"numeric": [0], "decimal": ",", "missing": ["-2", "z"]},
    {"id": 0},
    {"id": 0, "time": 1, "step": "1d", "date_order": "ymd"},
    {"series": True, "target": False},
]


def check(content, options):
    """The (X, y) in a file, which must be whole and finite, or None if our own error refuses it."""
    import minitrees as mt
    from minitrees.data.convert import as_data, conform

    try:
        X, y = mt.read_data(io.BytesIO(content), **options)
    except mt.MinitreesError:
        return None
    assert len(X) > 0 and (y is None or len(y) == len(X) and None not in y)
    table = X.steps if X.schema.series else X
    for column in table.columns:
        assert len(column) == (X.starts[-1] if X.schema.series else len(X))
        assert column.field.kind != "numeric" or float("inf") not in map(abs, column.values)
    X.describe()
    schema = as_data(X).schema
    conform(X, schema)
    for other in content, SEEDS[len(content) % len(SEEDS)]:
        with suppress(mt.MinitreesError):  # without its options, a file may not suit the schema
            again, _ = mt.read_data(io.BytesIO(other), schema=schema)
            assert again.names == X.names and conform(again, schema) is again
    return X, y


def main():
    import atheris

    sys.path.insert(0, str(Path(__file__).parents[2]))
    with atheris.instrument_imports(include=["minitrees"]):
        import minitrees.io.reading  # noqa: F401

    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(SEEDS):
            for choice in range(len(OPTIONS)):
                Path(corpus, f"{number}-{choice}").write_bytes(bytes([choice]) + seed)
        atheris.Setup(
            [*sys.argv, corpus], lambda data: check(data[1:], OPTIONS[sum(data[:1]) % len(OPTIONS)])
        )
        atheris.Fuzz()


if __name__ == "__main__":
    main()
