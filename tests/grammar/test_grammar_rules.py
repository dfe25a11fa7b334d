from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import minitrees as mt

AND = "E = a | b | c | and(E, E)"


@pytest.mark.parametrize(("depth", "count"), [(1, 3), (2, 12), (3, 147)])
def test_counting_and_enumerating_agree(depth, count):
    grammar = mt.Grammar.parse(AND)
    listed = list(grammar.enumerate(depth))
    assert grammar.count(depth) == len(listed) == len(set(listed)) == count
    assert set(listed) >= set(grammar.sample(99, depth))


def test_too_shallow_a_depth_says_what_is_needed():
    grammar = mt.Grammar.parse("S = not(T)\nT = F(U)\nU = p")
    with pytest.raises(ValueError, match="depth 3 is needed"):
        grammar.sample(1, depth=2)
    assert list(map(str, grammar.sample(1, depth=3))) == ["not F(p)"]


def test_the_default_depth_leaves_no_alternative_unused():
    chain = "\n".join(f"S{i} = {i} | S{i + 1}" for i in range(9)) + "\nS9 = 9"
    assert list(mt.Grammar.parse(chain).enumerate()) == list(range(10))
    assert mt.Grammar.parse(AND).count() == 147


def test_weights_and_ranges():
    grammar = mt.Grammar.parse("n = 0 @6 | 1..3 @3 | 0.1..0.35 by 0.1")
    assert list(grammar.enumerate()) == [0, 1, 2, 3, 0.1, 0.2, 0.3]
    drawn = Counter(grammar.sample(6000))
    assert drawn[0] / 6000 == pytest.approx(0.6, abs=0.02)
    assert drawn[2] / 6000 == pytest.approx(0.1, abs=0.02)
    assert grammar.sample(20, random_state=1) != grammar.sample(20) == grammar.sample(20)


def test_symbols_are_filled_in_from_the_data():
    X = [{"v": [*range(8)], "w": [*range(8, 0, -1)], "on": [True] * 8, "m": ["p", "q"] * 4}]
    grammar = mt.Grammar.parse(
        "t = $boolean | $category | F[$half]($numeric > 1) | $difference < 0"
    )
    with pytest.raises(ValueError, match="for_data"):
        grammar.count()
    assert list(map(str, grammar.for_data(X).enumerate())) == [
        "on",
        'm == "p"',
        'm == "q"',
        *(f"F{window}({v} > 1)" for window in ("[0,3]", "[2,5]", "[4,inf]") for v in "vw"),
        "v - w < 0",
    ]
    with pytest.raises(ValueError, match="no channel it can use"):
        mt.Grammar.parse("t = F($boolean)").for_data([{"v": [1]}]).count()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S = not(S)", "line 1, column 1: S never ends"),
        ("S = `a` | T\nT = not T", "line 2, column 1: T never ends"),
        ("S = `a`\nT = `b`", "line 2, column 1: T is never used"),
        (
            "test = G(cnod)\ncond = `a`",
            r"column 10: cnod is not defined; did you mean cond\?\n.*\n {11}\^",
        ),
        ("test = speed > 1", "write `speed`"),
        ("test = $numbers > 1", r"the data fills in \$numeric"),
        ("test = jumps(`a`)", "unknown operator jumps; if a plugin has it"),
        ("test = and(`a`)", "and takes a condition and a condition, but was given 1"),
        ("test = G(n)\nn = m\nm = `a` | 1..3", "'G' needs a condition"),
        ("test = `a` == ?", "not a fitted constant"),
        ("test = `a`\ntest = `b`", "defined twice"),
        ("test = `a` |\nmore = `b`", "alternative of test is missing"),
        ("test := `a`", r"write a rule as NAME = \.\.\."),
        ("test = `a` == “x”", "straight quotes"),
        ("test = `a", "never closed"),
        ("# nothing", "expected a rule"),
        ("n = 3..1", "upwards"),
        ("n = 0..0.5", "needs a step"),
        ("n = 1 @0", "a weight must be"),
        ("n = 1..1e12", "at most 10,000 values"),
        ("n = " + " | ".join(["1..9999"] * 5000), "limit of 10,000"),
        ("".join(f"s{i} = s{i + 1}\n" for i in range(300)), "limit of 200"),
        ("n = " + "abs(" * 51 + "1" + ")" * 51, "limit of 50 levels"),
    ],
    ids=lambda value: value[:24],
)
def test_errors_have_a_place_and_a_diagnosis(text, message):
    with pytest.raises(mt.MinitreesError, match=message):
        mt.Grammar.parse(text)


def test_limits_on_what_is_derived():
    grammar = mt.Grammar.parse(AND)
    assert grammar.count(6) > 10**17
    with pytest.raises(ValueError, match="limit of 1,000,000"):
        grammar.enumerate(5)
    with pytest.raises(ValueError, match="10,000 parts"):
        grammar.sample(1, 30)
    with pytest.raises(ValueError, match="50 levels"):
        mt.Grammar.parse("E = `a` | not not not E").sample(1, 20)


CLEAN = "test = G(cond) | F(cond) @2\ncond = `é` > 1 | not cond\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace(" ", "\t\xa0").strip().encode(),
        ("# A title\n\n" + CLEAN.replace("\n", "  # a comment\n\n")).encode(),
        CLEAN.replace(" = ", " =\n  | ").replace("not", "NOT").encode(),
    ],
)
def test_untidy_files_read_as_the_clean_one(content, tmp_path):
    (tmp_path / "g").write_bytes(content)
    assert mt.Grammar.load(tmp_path / "g") == mt.Grammar.parse(CLEAN)


def test_unreadable_files(tmp_path):
    (tmp_path / "g").write_bytes(CLEAN.encode("utf-16"))
    for name, message in ("g", "save it as UTF-8"), ("absent", "cannot read"):
        with pytest.raises(mt.MinitreesError, match=message):
            mt.Grammar.load(tmp_path / name)


def quoted(mark):
    return st.text(max_size=4).map(
        lambda text: mark + "".join(f"\\u{{{ord(c):x}}}" for c in text) + mark
    )


NUMBERS = st.floats(allow_nan=False, allow_infinity=False).map(repr)
SIGNALS = st.one_of(quoted("`"), st.sampled_from(["$numeric", "change(`U`)", "mean[w](`a` - n)"]))
ATOMS = st.one_of(
    st.builds("{} < {}".format, SIGNALS, st.one_of(NUMBERS, st.sampled_from(["?", "?(n)", "n"]))),
    st.builds("{} == {}".format, SIGNALS, quoted("'")),
    st.sampled_from(["U", "true", "$category"]),
)
SHAPES = ["({}) and ({})", "({}) -> ({})", "({}) U[w] ({})", "G[1,n](({}) or not ({}))"]
CONDITIONS = st.recursive(ATOMS, lambda c: st.builds(str.format, st.sampled_from(SHAPES), c, c))


@given(st.lists(CONDITIONS, min_size=1, max_size=3), st.sampled_from(["", " @0.25"]))
def test_printing_then_parsing_is_the_identity(alternatives, weight):
    grammar = mt.Grammar.parse(
        f"U = F[w](`x` > n) | {' | '.join(alternatives)}{weight}\nw = [0,n] | $half\nn = 2..8 by 3"
    )
    again = mt.Grammar.parse(str(grammar))
    assert repr(again.alternatives) == repr(grammar.alternatives)
