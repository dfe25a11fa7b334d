import pytest
from fuzz_data import OPTIONS, SEEDS, check
from hypothesis import given, settings
from hypothesis import strategies as st

PIECES = [*',;:\t\n\r "().-?0179e@#$%²é\0', "", "NA", "inf", "1e999", "9" * 5000, "true", "time"]
EDITS = st.lists(
    st.tuples(st.integers(0, 99), st.integers(0, 6), st.sampled_from(PIECES)), max_size=4
)


@pytest.mark.parametrize(
    "seed, options, names, labels",
    [
        (0, {}, ["a", "b", "c"], [True, False, True]),
        (1, {}, ["a", "b"], ["u", "v"]),
        (2, {"id": 0}, ["v"], ["a", "b"]),
        (3, {"id": 0}, ["v"], None),
        (4, {}, ["x0", "x1"], ["a", "b"]),
        (5, {}, ["x0", "x1"], [0.5, 2.0]),
    ],
)
def test_undamaged_files_are_read(seed, options, names, labels):
    X, y = check(SEEDS[seed], options)
    assert (X.names, y) == (names, labels)


def test_damaged_files():
    were_read = []

    @settings(max_examples=10 * settings.default.max_examples)
    @given(st.sampled_from(SEEDS), EDITS, st.sampled_from(OPTIONS))
    def damage(seed, edits, options):
        content = seed
        for start, length, piece in edits:
            content = content[:start] + piece.encode() + content[start + length :]
        was_read = check(content, options) is not None
        if content != seed:
            were_read.append(was_read)

    damage()
    # A refusal passes every check, so some files must get further. About one in ten does.
    assert 0.03 < sum(were_read) / len(were_read) < 0.9


@given(st.sampled_from([b"", b"\x1f\x8b", b"@data\n"]), st.binary(), st.sampled_from(OPTIONS))
def test_any_bytes(start, content, options):
    check(start + content, options)
