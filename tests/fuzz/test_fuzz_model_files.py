import pytest
from fuzz_model_files import CASES, FILES, check, edited
from hypothesis import given, settings
from hypothesis import strategies as st

NUMBERS = st.sampled_from(range(len(FILES)))
CHOICES = st.sampled_from(range(1000))  # evenly, since `integers` favours a file's first lines


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@settings(max_examples=5 * settings.default.max_examples)
@given(NUMBERS, st.lists(st.tuples(CHOICES, CHOICES, CHOICES), min_size=1, max_size=2))
def test_edited_files(folder, number, edits):
    check(edited(number, edits), CASES[number], folder)


@given(NUMBERS, CHOICES, st.integers(0, 9), st.binary(max_size=4))
def test_damaged_bytes(folder, number, share, length, piece):
    content = FILES[number].read_bytes()
    start = share * len(content) // 1000
    check(content[:start] + piece + content[start + length :], CASES[number], folder)
