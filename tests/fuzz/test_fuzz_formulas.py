import pytest
from fuzz_formulas import FORMULAS, GRAMMARS, PIECES, check, edited
from hypothesis import given
from hypothesis import strategies as st

EDITS = st.lists(
    st.tuples(st.integers(0, 99), st.integers(0, 2), st.integers(0, len(PIECES))), max_size=3
)


@pytest.mark.parametrize("text", FORMULAS + GRAMMARS, ids=lambda text: text[:12])
@given(EDITS)
def test_damaged_text(text, edits):
    check(edited(text, edits))


@given(st.sampled_from(["", "t = ", "F(`"]), st.text())
def test_any_text(start, text):
    check(start + text)
