"""A model of a table as SQL.

It is worked out in layers, each a subquery that names what the next one needs: the cells, the
total for each class, the probabilities, and the decision.

Parsers allow only a few nested CASEs. So each node's most deeply nested branch comes last and
goes on in the same CASE, as further WHENs. The nesting is then the tree's Strahler number, which
is at most log2 of its leaves however deep it is.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from ..core.errors import InputError
from ..core.text import exact, short_repr
from ..data.matching import fold, spellings
from ..tree import links
from ..tree.ensemble import TreeEnsemble
from ..tree.predicates import InSet, Interval
from ..tree.rules import RuleList
from ..tree.tree import Tree
from . import dates
from .dialects import MOST_TERMS, Dialect, double, joined
from .shapes import Reading, TablesOnly, bounds_of, filled, identifiers, missing_words, readings

_MOST_NESTING = 5  # Old SQLite's parser has room for about 15 CASEs, less what surrounds them.
_MOST_ANDS = 100
_WIDEST_SHIFT = 62  # A power of two must fit in a 64-bit integer.
_LONGEST_DECIMAL = 9  # A longer one is marked as a float, lest DuckDB round it twice.
_LONG = 20_000  # characters, from which PostgreSQL's compiler takes longer than the query
# Texts that a database may load as a Boolean, a date, a time or a number, and so spell otherwise.
_TYPED = r"[tfyn]|yes|no|on|off|true|false|0x.+|\d:.+|\d+(:\d+|e\d+|\.\d*0|([-/.]\d+){2}.*)"

Layers = list[list[str]]  # the columns of each subquery, the innermost first


class SqlWriter:
    """Writes a CASE for each member and class, adds them up, and decides."""

    def __init__(self, ensemble: TreeEnsemble, dialect: Dialect) -> None:
        self.ensemble, self.dialect, self.terms = ensemble, dialect, Terms(ensemble, dialect)
        self.number, self._total = cache(number), cache(self._add_up)

    def source(self, title: str, proba: bool = False, table: str | None = None) -> str:
        """One expression; with `proba`, a list of named ones; with a `table`, a whole query."""
        sql, name = self.prediction(), self.dialect.name
        sql += " AS prediction" if proba or table else ""
        for at, label in enumerate(self.ensemble.classes or () if proba else ()):
            sql += f",\n{self.score(at)} AS {name(f'p({label})')}"
        notes = [f"{title} For {self.dialect.engines}."]
        if table:
            sql = f"SELECT *,\n{sql}\nFROM {'.'.join(map(name, table.split('.')))};"
        else:
            notes.append("Use it as: SELECT ... FROM your_table")
        if self.dialect.compiles and len(sql) > _LONG:
            notes.append("PostgreSQL compiles it for minutes unless you first run: SET jit = off;")
        return "/* " + "\n   ".join(notes) + f" */\n{sql}\n"

    def prediction(self) -> str:
        ensemble, classes = self.ensemble, self.ensemble.classes
        if classes is None:
            return self.score(0)
        if len(ensemble.members) == 1:
            return self.using(self._by_leaf(lambda scores: self._label(ensemble.decide(scores))))
        layers, scores = self._link(range(len(classes)))
        return self.using(self._decision(classes), *layers, _named("p", scores))

    def score(self, at: int) -> str:
        """The probability of one class, or the predicted number."""
        if len(self.ensemble.members) == 1:
            return self.using(double(self._by_leaf(lambda scores: self.number(scores[at]))))
        layers, (score,) = self._link([at])
        return self.using(score, *layers)

    def using(self, expression: str, *layers: list[str]) -> str:
        """An expression of the columns of the last layer, or of the cells if there is none."""
        rest = ""
        for columns in filter(None, [*self.terms.layers(), *layers]):
            listing = ",\n  ".join(columns)
            rest = f"\nFROM (SELECT\n  {listing}{rest}\n{self.dialect.once}) AS parts"
        return f"({self.terms.opening()}SELECT {expression}{rest})"

    def _by_leaf(self, spell: Callable[[list[float]], str]) -> str:
        """With one member, each leaf's scores are known in advance."""
        ensemble, (member,) = self.ensemble, self.ensemble.members
        cases = Cases(self.terms, lambda leaf: spell(ensemble.leaf_scores(member, leaf)))
        return text(member.accept(cases))

    def _add_up(self, at: int) -> str:
        """One entry of the base plus that of each member's leaf, added in the model's order."""
        terms = [double(self.number(self.ensemble.base[at]))]
        for member in self.ensemble.members:
            values = [self.number(value[at]) for value in member.values]
            terms.append(text(member.accept(Cases(self.terms, values.__getitem__))))
        return self.dialect.sum([term for term in terms if term != "0"])

    def _link(self, wanted: Sequence[int]) -> tuple[Layers, list[str]]:
        """The layers that lead to these scores, and the scores in terms of the last layer."""
        link, n_members = self.ensemble.link, len(self.ensemble.members)
        needed = range(len(self.ensemble.base)) if link in (links.SHARES, links.SOFTMAX) else wanted
        layers = [[f"{self._total(at)} AS t{at}" for at in needed]]
        totals = [f"t{at}" for at in needed]
        if link == links.MEAN:
            return layers, [f"{total} / {n_members}" for total in totals]
        if link == links.IDENTITY:
            return layers, totals
        if link == links.EXP:
            most = number(links.LARGEST_EXPONENT)
            return layers, [
                _exp(f"CASE WHEN {t} < {most} THEN {t} ELSE {most} END") for t in totals
            ]
        if link == links.SOFTMAX:
            layers.append([*totals, f"{text(_choose(_largest(totals, totals)))} AS highest"])
            layers.append(_named("e", [_exp(f"{total} - highest") for total in totals]))
            totals = [f"e{at}" for at in needed]
        return layers, [f"{totals[at]} / ({joined(' + ', totals, MOST_TERMS)})" for at in wanted]

    def _decision(self, classes: Sequence[Any]) -> str:
        """`Decision.choose`, from the probabilities p0, p1..."""
        scores, labels = [f"p{at}" for at in range(len(classes))], list(map(self._label, classes))
        positive, threshold = self.ensemble.decision
        first = []
        if positive is not None and threshold is not None:
            first = [
                (f"{scores.pop(positive)} >= {number(threshold)}", Choice(labels.pop(positive)))
            ]
        return text(_choose(first + _largest(scores, labels)))

    def _label(self, label: Any) -> str:
        kinds = {type(other) for other in self.ensemble.classes or ()}
        if isinstance(label, str) or (str in kinds and not self.dialect.mixes_types):
            return self.dialect.string(str(label))
        if isinstance(label, bool):  # In SQLite, TRUE means a column called "true" if there is one.
            return "(1 = 1)" if label else "(1 = 0)"
        if isinstance(label, float):
            return double(number(label))
        if not -(2**63) < label < 2**63:
            raise InputError(f"{short_repr(label)} is too large a whole number for SQL")
        return str(label)


def _named(prefix: str, expressions: list[str]) -> list[str]:
    return [f"{expression} AS {prefix}{at}" for at, expression in enumerate(expressions)]


def _exp(power: str) -> str:
    """PostgreSQL takes a result that is too small for a float as an error."""
    return f"CASE WHEN {power} < -700 THEN 0 ELSE EXP({power}) END"


def _largest(keys: list[str], values: list[str]) -> list[tuple[str, Choice]]:
    """Branches that give the value whose key is largest. The first wins a tie."""
    wins = (_all_of(f"{key} >= {later}" for later in keys[at:]) for at, key in enumerate(keys, 1))
    return list(zip(wins, map(Choice, values)))


class Choice(NamedTuple):
    """A value, or branches of which the first whose condition holds is taken."""

    value: str = ""
    branches: Sequence[tuple[str, Choice]] = ()
    nesting: int = 0


class Cases:
    """Turns a member into a Choice. `value` gives the expression at each leaf."""

    def __init__(self, terms: Terms, value: Callable[[int], str]) -> None:
        self.condition, self.value = terms.condition, value

    def tree(self, tree: Tree) -> Choice:
        return self.subtrees(tree)[0]

    def rule_list(self, rules: RuleList) -> Choice:
        conditions = (_all_of(map(self.condition, rules.path(rule))) for rule in rules.leaves)
        return _choose(list(zip(conditions, map(Choice, map(self.value, rules.leaves)))))

    def subtrees(self, tree: Tree) -> list[Choice]:
        """The choice that is left to make at each node."""
        choices = [Choice()] * len(tree)
        for node in reversed(range(len(tree))):
            below = [choices[child] for child in tree.children[node]]
            choices[node] = self.split(tree, node, below) if below else Choice(self.value(node))
        return choices

    def split(self, tree: Tree, node: int, below: list[Choice]) -> Choice:
        conditions = [self.condition(tree.predicates[child]) for child in tree.children[node]]
        # Exactly one branch holds, so their order is free.
        return _choose(sorted(zip(conditions, below), key=lambda branch: branch[1].nesting))


def _choose(branches: list[tuple[str, Choice]]) -> Choice:
    """A choice among branches, less those at the end that give the same value as the last."""
    last = branches[-1][1]
    while len(branches) > 1 and last.value and branches[-2][1].value == last.value:
        del branches[-2]
    if len(branches) == 1:
        return last
    return Choice("", branches, max(last.nesting, branches[-2][1].nesting + 1))


def text(choice: Choice, indent: str = "") -> str:
    if choice.value:
        return choice.value
    return "\n".join(["CASE", *_whens(choice, [], indent + "  "), indent + "END"])


def _whens(choice: Choice, given: list[str], indent: str) -> Iterator[str]:
    """The clauses for the rows that pass the `given` conditions."""
    while choice.branches:
        *others, (_, choice) = choice.branches
        for condition, branch in others:
            if branch.nesting < _MOST_NESTING:
                yield f"{indent}WHEN {_all_of([*given, condition])} THEN {text(branch, indent)}"
            else:
                yield from _whens(branch, [*given, condition], indent)
    yield f"{indent}{f'WHEN {_all_of(given)} THEN' if given else 'ELSE'} {choice.value}"


def _all_of(conditions: Iterable[str]) -> str:
    return joined(" AND ", list(conditions), _MOST_ANDS)


class Terms(TablesOnly):
    """Reads each of the user's columns once, into a variable, and writes tests of the variables.

    A condition is true if its test holds, and otherwise false or NULL, which WHEN treats alike.
    """

    def __init__(self, ensemble: TreeEnsemble, dialect: Dialect) -> None:
        self.dialect, self.readings = dialect, readings(ensemble)
        fields = [cell.field for cell in self.readings]
        self.texts = {f.name for f in fields if f.holds_text or f.kind == "boolean"}
        # No keyword ends in "_". DuckDB would take a variable for a column of the same name.
        names = [cell.name for cell in self.readings]
        taken = [name.lower()[:-1] for name in names if name.endswith("_")]
        self.order, self.missing_words = ensemble.schema.date_order, missing_words(ensemble)
        self.dates = {cell.date: cell for cell in self.readings if cell.date}
        stems = identifiers([*names, *(f"text of {date}" for date in self.dates)], taken)
        self.variables = {name: f"{stem}_" for name, stem in stems.items()}
        # Tests name a category in lower case where they can, so that its column is only lowered.
        self.lowered = {
            (cell.name, category): form
            for cell in self.readings
            for form, category in cell.folded().items()
            if form == str(category).lower() and form.isascii() and not cell.date
        }
        self.condition: Callable[[Any], str] = cache(lambda test: test.accept(self))

    def layers(self) -> list[list[str]]:
        """The columns of the innermost queries, which alone name the user's: dates, then cells."""
        texts = [
            dates.sql_text(self.dialect, date, self.order)
            + f" AS {self.variables[f'text of {date}']}"
            for date in self.dates
        ]
        cells, explained = [], set()
        for why, value, name in sorted(map(self._read, self.readings), key=lambda read: read[0]):
            comment = "" if why in explained else f"/* {why} */\n  "
            cells.append(f"{comment}{value} AS {self.variables[name]}")
            explained.add(why)
        return [texts, cells]

    def opening(self) -> str:
        """The one list of the words for a missing value, if it is needed."""
        if not any(c.date or c.minds_missing or c.name not in self.texts for c in self.readings):
            return ""
        rows = (f"{self.dialect.row}({self.dialect.string(word)})" for word in self.missing_words)
        listing = "\n".join(filled(rows, 9)).removesuffix(",")
        return f"WITH missing (word) AS (VALUES /* words for a missing value */\n{listing})\n"

    def _read(self, cell: Reading) -> tuple[str, str, str]:
        """A comment that says why, the expression that reads a cell, and the feature's name."""
        if cell.date:
            text = self.variables[f"text of {cell.date}"]
            return "Parts of dates.", dates.sql_part(self.dialect, cell.field, text), cell.name
        if cell.name in self.texts:
            return "Categories, spelt as the tests spell them.", self._category(cell), cell.name
        text = self.dialect.text(column := self.dialect.name(cell.name))
        value = self.dialect.number(column, self.dialect.filled.format(text))
        if cell.field.span in (None, (0, 1)):  # It may be Boolean, for all that the model knows.
            value = (
                f"CASE LOWER({text}) WHEN 'true' THEN 1 WHEN 'false' THEN 0\n    ELSE {value} END"
            )
        for marker in cell.missing_numbers:
            value = f"NULLIF({value}, {number(marker)})"
        why = f"Numbers, which may come as text. Any other text {self.dialect.failure}."
        return why, value, cell.name

    def _category(self, cell: Reading) -> str:
        """The category as the tests spell it, or some other text if no test names it."""
        string, text = self.dialect.string, self.dialect.text(self.dialect.name(cell.name))
        trimmed = self.dialect.trimmed(text)
        lowered, folded = f"LOWER({trimmed})", cell.folded()
        value = text if cell.field.exact else lowered
        if cell.minds_missing:
            value = f"CASE WHEN {trimmed} NOT IN (SELECT word FROM missing) THEN {value} END"
        is_verbatim = cell.field.exact and not cell.minds_missing
        like_missing = {word.lower() for word in self.missing_words} if cell.minds_missing else ()
        for key, forms in (lowered, folded), (text, {} if is_verbatim else cell.as_written()):
            whens = []
            for form, category in forms.items():
                # Databases lower some letters in ways of their own, so both sides are lowered.
                is_plain = form.isascii() or key == text
                given = string(form) if is_plain else f"LOWER({self.dialect.text(string(form))})"
                meant = self._spelt(cell.name, [category])
                if key == text or given != meant or form in like_missing:
                    whens.append(f"WHEN {given} THEN {meant}")
            if whens:
                listing = "\n".join(filled(whens, 3, " ")).lstrip()
                value = f"CASE {key} {listing}\n    ELSE {value} END"
        typed = [c for c in cell.categories if re.fullmatch(_TYPED, fold(c))]
        if any(c not in map(cell.table.get, spellings(c)[1:]) for c in typed):
            types, cause = "boolean|date|time.*|double.*|bigint", "its type has respelt a category"
            value = self.dialect.unless_typed(self.dialect.name(cell.name), types, cause, value)
        is_a_category = any(fold(cell.name) in spellings(c) for c in cell.field.categories)
        return value if is_a_category else self.dialect.if_present(cell.name, value)

    def _spelt(self, name: str, categories: Iterable[Any]) -> str:
        values = (self.lowered.get((name, value), value) for value in categories)
        return ", ".join(self.dialect.string(str(value)) for value in values)

    def interval(self, test: Interval) -> str:
        if test.low == test.high:
            return self._or_missing(test, "")
        cell = self.variables[test.feature]
        bounds = [f"{cell} {sign} {number(bound)}" for sign, bound in bounds_of(test)]
        return self._or_missing(test, " AND ".join(bounds) or f"{cell} IS NOT NULL")

    def in_set(self, test: InSet) -> str:
        cell, values = self.variables[test.feature], test.values
        if not values:
            return self._or_missing(test, f"{cell} IS NOT NULL" if test.negated else "")
        is_text = test.feature in self.texts
        listed = (
            self._spelt(test.feature, values)
            if is_text
            else ", ".join(map(number, map(float, values)))
        )
        if len(values) == 1:
            return self._or_missing(test, f"{cell} {'<>' if test.negated else '='} {listed}")
        return self._or_missing(test, f"{cell} {'NOT IN' if test.negated else 'IN'} ({listed})")

    def _or_missing(self, test: Interval | InSet, present: str) -> str:
        """The whole condition, from that for a value that is present ("" if none passes)."""
        if not test.missing:
            return present or "1 = 0"
        missing = f"{self.variables[test.feature]} IS NULL"
        return f"({present} OR {missing})" if present else missing


def number(value: float) -> str:
    """A constant that is read as exactly this float.

    SQLite does not always round a decimal to the nearest float. One that lies close to halfway
    between two gets more digits, and a very large or small number is scaled by powers of two.
    """
    if value and not 1e-30 < abs(value) < 1e30:
        fraction, exponent = math.frexp(value)
        shifts, rest = divmod(abs(exponent - 53), _WIDEST_SHIFT)
        factors = [str(2**shift) for shift in [_WIDEST_SHIFT] * shifts + [rest]]
        operator = " * " if exponent > 53 else " / "
        return f"({operator.join([double(str(int(fraction * 2**53))), *factors])})"
    text = exact(value)
    if not _is_clear_of_halfway(text, value):
        return double(f"{value:.17e}")
    return text if len(text) <= _LONGEST_DECIMAL or "e" in text else f"{text}e0"


def _is_clear_of_halfway(text: str, value: float) -> bool:
    """Whether a decimal is within 0.49 steps of its float, worked out in whole numbers."""
    mantissa, _, exponent = text.partition("e")
    whole, _, decimals = mantissa.partition(".")
    power = int(exponent or 0) - len(decimals)
    top, bottom = int(whole + decimals) * 10 ** max(power, 0), 10 ** max(-power, 0)
    numerator, denominator = value.as_integer_ratio()
    error = abs(top * denominator - numerator * bottom) / (bottom * denominator)
    return bool(error <= 0.49 * math.ulp(math.nextafter(value, 0)))
