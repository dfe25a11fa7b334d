import pytest

import minitrees


@pytest.fixture(autouse=True)
def package_for_doctests(doctest_namespace):
    """Examples in docstrings call the package `mt`, since a copy may have any name."""
    doctest_namespace["mt"] = minitrees
