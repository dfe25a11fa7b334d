"""What `explain` gives for any model, and how it prints."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ..core.text import aligned, counted, printable, rounded
from ..tree.predicates import InSet, Interval, Predicate
from ..tree.rules import Rule
from .counterfactual import Counterfactual

_MOST_LINES = 8  # of votes, features or blended leaves in print; the attributes have them all
_WIDEST_TEST = 50  # a longer one is not lined up with the others

Bounds = tuple[float, float]


class Step(NamedTuple):
    """A test that the case passed."""

    test: Predicate
    value: Any  # the row's own, or a series' `Evidence`
    reason: str  # that value, in words
    node: int | None  # where the test leads in a tree, by its printed number
    support: int | None  # the training cases that came this far in a tree


class BlendedLeaf(NamedTuple):
    node: int
    value: float
    weight: float  # these add up to 1


class Explanation:
    """Print it, or read its parts. What does not apply to a model is None or empty.

    In an ensemble, the steps and the rule are those of one `member`: the best supported of those
    that agree with the prediction or, for regression, the nearest to it.
    """

    def __init__(self, classes: Sequence[Any] | None, scores: Sequence[float]) -> None:
        best = max(scores)
        self.prediction = best if classes is None else classes[scores.index(best)]
        self.probability = None if classes is None else best
        self.probabilities: dict[Any, float] = dict(zip(classes or (), scores))
        self.steps: list[Step] = []
        self.rule: Rule | None = None
        self.number: int | None = None  # of the leaf or the rule, as printed
        self.support: int | None = None
        self.member: int | None = None
        self.votes: dict[Any, int] = {}  # how many members predict each class or value
        self.baseline: float | None = None  # a forest's answer before it looks at any feature
        self.contributions: dict[str, float] = {}  # what each feature adds to that
        self.blended: list[BlendedLeaf] = []
        self.counterfactual: Counterfactual | None = None
        self.in_tree = False  # whether `number` is a leaf's
        # A Gaussian process's 95% intervals:
        self.intervals: dict[Any, Bounds] = {}  # for each class's probability
        self.interval: Bounds | None = None  # for this case's value
        self.mean_interval: Bounds | None = None  # for the mean of all cases just like it

    def __str__(self) -> str:
        lines = [*self._verdict(), *self._votes(), *self._features()]
        lines += [*self._path(), *self._blend()]
        return "\n".join([*lines, str(self.counterfactual)] if self.counterfactual else lines)

    __repr__ = __str__

    def _said(self, prediction: Any) -> str:
        return rounded(prediction, 6) if self.probability is None else printable(prediction)

    def _verdict(self) -> Iterator[str]:
        sure = "" if self.probability is None else f" (probability {self.probability:.3f})"
        yield f"Prediction: {self._said(self.prediction)}{sure}"

    def _votes(self) -> Iterator[str]:
        members = counted(sum(self.votes.values()), "member")
        if self.votes and self.probability is None:
            low, high = map(self._said, (min(self.votes), max(self.votes)))
            yield f"It is the mean of {members}, which range from {low} to {high}."
        elif self.votes:
            yield f"The votes of {members}:"
            shares = self.probabilities
            yield from indented_table(
                (printable(label), counted(votes, "vote"), f"probability {shares[label]:.3f}")
                for label, votes in self.votes.items()
            )

    def _features(self) -> Iterator[str]:
        if self.contributions and self.baseline is not None:
            what = "prediction" if self.probability is None else "probability"
            yield f"How the features moved the {what} from its usual {rounded(self.baseline)}:"
            yield from indented_table(
                (printable(name), f"{amount:+.3f}" if self.probabilities else f"{amount:+.6g}")
                for name, amount in self.contributions.items()
            )

    def _path(self) -> Iterator[str]:
        if self.rule is None:
            return
        name = f"{'leaf' if self.in_tree else 'rule'} {self.number}"
        name += f" of member {self.member}" if self.member else ""
        lead = "For example, the" if self.member else "The"
        if self.in_tree:
            yield f"{lead} path to {name}{':' if self.steps else ' has no tests.'}"
        else:
            default = "; it is the default, for when no other fires."
            yield f"{lead} first to fire is {name}{':' if self.steps else default}"
        tests = [step.test.english() for step in self.steps]
        if self.in_tree:
            tests = [f"[{step.node}] {test}" for step, test in zip(self.steps, tests)]
        width = max((len(test) for test in tests if len(test) <= _WIDEST_TEST), default=0)
        for test, step in zip(tests, self.steps):
            if isinstance(step.test, (InSet, Interval)):
                yield f"  {test:<{width}}  ({step.reason})"
            else:
                yield f"  {test}\n      {step.reason}"
        accuracy = "" if self.rule.accuracy is None else f", accuracy {self.rule.accuracy:.3f}"
        cases = counted(self.rule.support, "training case")
        yield f"  => {self._said(self.rule.prediction)}  ({cases}{accuracy})"

    def _blend(self) -> Iterator[str]:
        if self.blended:
            yield "That is blended with the leaves reached by turning the other way further up:"
            yield from indented_table(
                (f"leaf {node}", self._said(value), f"weight {weight:.3f}")
                for node, value, weight in self.blended
            )


def indented_table(cells: Iterable[Sequence[str]]) -> Iterator[str]:
    rows = list(cells)
    yield from ("  " + line for line in aligned(rows[:_MOST_LINES]).splitlines())
    if len(rows) > _MOST_LINES:
        yield f"  and {len(rows) - _MOST_LINES:,} more"
