import io

import pytest

import minitrees as mt


def file(content):
    return io.BytesIO(content.encode() if isinstance(content, str) else content)


def read(content, **options):
    return mt.read_table(file(content), **options)


def cells(table):
    return {column.name: column.cells() for column in table.columns}


def all_rows(data):
    return [data.row(index) for index in range(len(data))]


def refusal(work, *arguments, **options):
    """The message of the error that the work must raise."""
    with pytest.raises(mt.MinitreesError) as caught:
        work(*arguments, **options)
    assert isinstance(caught.value, ValueError)
    assert "\n" not in str(caught.value)
    return str(caught.value)
