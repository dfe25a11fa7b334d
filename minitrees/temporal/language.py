"""The language of formulas: the records in operators/, gathered into one table."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ..grammar.expressions import Expression, arguments, head, parts, to_text
from ..grammar.operators import table_of
from ..grammar.plugins import Plugin, added_by
from .operators import comparisons, connectives, modal, signals
from .operators.base import Reach, TemporalOperator
from .operators.comparisons import COMPARE as COMPARE
from .operators.comparisons import ORDERINGS as ORDERINGS
from .operators.leaves import Leaf
from .operators.plugins import PluginCall
from .operators.shapes import DrawnShape
from .operators.windows import Duration, Window


class Operators(dict[str, TemporalOperator]):
    """The records by name. `operators[head(part)]` answers for a channel or a constant too."""

    def __missing__(self, name: str) -> TemporalOperator:
        if name != "text":  # a text is a leaf too, but `text(...)` must not parse as a call
            raise KeyError(name)
        return self[Leaf.name]

    def with_plugins(self, plugins: Iterable[Plugin]) -> Operators:
        """There is no registry of plugins: each formula or grammar has the table that it needs."""
        added = {name: PluginCall(operator) for name, operator in added_by(plugins, self).items()}
        return Operators({**self, **added}) if added else self

    def show(self, expression: Expression) -> str:
        """An expression as it would be typed."""
        return to_text(expression, self)

    def can_write(self, expression: Expression) -> bool:
        """Whether its text would parse. A grammar can derive a window that runs backwards."""
        try:
            for part in parts(expression):
                if isinstance(part, tuple):
                    self[part[0]].build(list(arguments(part)))
        except ValueError:
            return False
        return True

    def reach(self, part: Expression, first: float = 0, last: float = 0) -> Iterator[Reach]:
        """Each part of a formula, with the first and last step at which its value can matter.

        Steps count from the one at which the formula is read, so those before it are negative.
        """
        yield part, first, last
        for operand in self[head(part)].reach(part, first, last):
            yield from self.reach(*operand)


OPERATORS = Operators(
    table_of(
        [Leaf(), Window(), Duration(), *signals.ALL, *comparisons.ALL, *connectives.ALL, *modal.ALL]
    )
)
GRAMMAR_ONLY = table_of([*comparisons.GRAMMAR_ONLY, DrawnShape()])

show = OPERATORS.show
