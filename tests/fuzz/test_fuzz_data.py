from fuzz_data import OPTIONS, SEEDS, check
from hypothesis import given, settings
from hypothesis import strategies as st

PIECES = [*',;:\t\n\r "().-?0179e@#$%²é\0', "", "NA", "inf", "1e999", "9" * 5000, "true", "time"]
EDITS = st.lists(
    st.tuples(st.integers(0, 99), st.integers(0, 6), st.sampled_from(PIECES)), max_size=4
)


@settings(max_examples=10 * settings.default.max_examples)
@given(st.sampled_from(SEEDS), EDITS, st.sampled_from(OPTIONS))
def test_damaged_files(content, edits, options):
    for start, length, piece in edits:
        content = content[:start] + piece.encode() + content[start + length :]
    check(content, options)


@given(st.sampled_from([b"", b"\x1f\x8b", b"@data\n"]), st.binary(), st.sampled_from(OPTIONS))
def test_any_bytes(start, content, options):
    check(start + content, options)
