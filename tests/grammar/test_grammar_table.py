"""The grammar folder serves any table of operators: here, arithmetic with no time in it."""

import pickle

import pytest

import minitrees as mt
from minitrees.grammar.operators import SIGNAL, Operator, table_of
from minitrees.grammar.rules import BaseGrammar


class Infix(Operator):
    parameters, result = (SIGNAL, SIGNAL), "signal"

    def __init__(self, name, precedence, associativity="left"):
        self.name, self.precedence, self.associativity = name, precedence, associativity


class Arithmetic(BaseGrammar):
    BUILT_IN = table_of([Infix("+", 1), Infix("*", 2), Infix("mod", 2), Infix("**", 3, "right")])


@pytest.mark.parametrize(
    ("text", "expression", "printed"),
    [
        ("x+2*y", ("+", "x", ("*", 2, "y")), "x + 2 * y"),
        ("(x + 2) mod y", ("mod", ("+", "x", 2), "y"), "(x + 2) mod y"),
        ("x ** (2 ** y)", ("**", "x", ("**", 2, "y")), "x ** 2 ** y"),
        ("(x ** 2) ** y", ("**", ("**", "x", 2), "y"), "(x ** 2) ** y"),
        ("`U` + `mod`", ("+", "U", "mod"), "U + `mod`"),
    ],
)
def test_the_table_decides_how_text_is_read_and_printed(text, expression, printed):
    (derived,) = Arithmetic.parse(f"E = {text}").enumerate()
    assert (derived, str(derived)) == (expression, printed)
    assert str(pickle.loads(pickle.dumps(derived))) == printed


@pytest.mark.parametrize("text", ["G(x)", "x U y", "x < y", "[0,5]", "x + [0,5] y"])
def test_what_the_table_lacks_is_an_error(text):
    with pytest.raises(mt.MinitreesError, match="line 1"):
        Arithmetic.parse(f"E = {text}")


def test_a_plugin_may_take_an_alias_but_not_an_operator():
    plugin = mt.Plugin("mine")

    @plugin.operator("{0} is mostly true")
    def always(p: mt.Condition) -> bool:
        return 2 * sum(p) > len(p)

    assert mt.Formula("always(p)", [plugin]).holds([{"p": [True, False, True]}]) == [True]

    @plugin.operator("{0} stays")
    def stays(p: mt.Condition) -> bool:
        return all(p)

    with pytest.raises(mt.MinitreesError, match="redefines the operator stays"):
        mt.Formula("p", [plugin])
