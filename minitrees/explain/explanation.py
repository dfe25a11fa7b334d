"""What `explain` gives for any model, and how it prints."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ..core.text import aligned, counted, printable, rounded
from ..tree.decision import LIKELIEST, Decision
from ..tree.predicates import Predicate
from ..tree.rules import Rule
from .counterfactual import Counterfactual

_MAX_LINES = 8  # of votes, features or blended leaves in print; the attributes have them all
_WIDEST_TEST = 50  # a longer one is not lined up with the others

# How a path is introduced, with tests and without, by what it ends in.
_HEADINGS = {
    "leaf": ("path to {}:", "path to {} has no tests."),
    "rule": (
        "first to fire is {}:",
        "first to fire is {}; it is the default, for when no other fires.",
    ),
}


class Step(NamedTuple):
    """A test that the case passed."""

    test: Predicate
    value: Any  # the row's own, or a series' `Evidence`
    reason: str  # that value, in words
    node: int | None = None  # where the test leads in a tree, by its printed number
    support: int | None = None  # the training cases that came this far in a tree


class BlendedLeaf(NamedTuple):
    """One of the leaves whose values a regularized tree averages."""

    node: int
    value: float
    weight: float  # these add up to 1


class Explanation:
    """Why a case got its prediction. Print it, or read its parts.

    What does not apply to a model is None or empty.

    prediction, probability, probabilities: The answer, its probability, and that of each class.
    steps: The tests that the case passed on its way to a leaf, or the premises of its rule.
    rule, number, support: Those steps as a rule, its printed number, and its training cases.
    votes: In an ensemble, how many members give each answer.
    member: Whose steps and rule are shown: the best supported of the members that agree with the
        prediction or, for regression, the nearest to it.
    baseline, contributions: The answer before any feature is read, and what each adds to it.
    blended: In a regularized tree, the leaves whose values are averaged.
    counterfactual: For one tree or rule set on a table, the fewest changes that alter the answer.
    intervals, interval, mean_interval: A Gaussian process's 95% intervals.
    """

    def __init__(
        self, classes: Sequence[Any] | None, scores: Sequence[float], decision: Decision = LIKELIEST
    ) -> None:
        chosen = decision.choose(scores)
        self.prediction = scores[chosen] if classes is None else classes[chosen]
        self.probability = None if classes is None else scores[chosen]
        self.probabilities: dict[Any, float] = dict(zip(classes or (), scores))
        self.steps: list[Step] = []
        self.rule: Rule | None = None
        self.number: int | None = None
        self.support: int | None = None
        self.votes: dict[Any, int] = {}
        self.member: int | None = None
        self.baseline: float | None = None
        self.contributions: dict[str, float] = {}
        self.blended: list[BlendedLeaf] = []
        self.counterfactual: Counterfactual | None = None
        self.intervals: dict[Any, tuple[float, float]] = {}
        self.interval: tuple[float, float] | None = None
        self.mean_interval: tuple[float, float] | None = None
        # These only choose the wording.
        self.leaf_noun = "leaf"
        self.on_series = False
        self.in_points = False  # the contributions add up to the score that the link is given

    def __str__(self) -> str:
        sure = "" if self.probability is None else f" (probability {self.probability:.3f})"
        lines = [f"Prediction: {self._said(self.prediction)}{sure}"]
        lines += [*self._votes(), *self._contributions(), *self._path(), *self._blend()]
        if self.counterfactual:
            lines.append(str(self.counterfactual))
        return "\n".join(lines)

    def __repr__(self) -> str:
        return str(self)

    def _said(self, prediction: Any) -> str:
        return rounded(prediction, 6) if self.probability is None else printable(prediction)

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

    def _contributions(self) -> Iterator[str]:
        if self.contributions and self.baseline is not None:
            answer = "prediction" if self.probability is None else "probability"
            what = "score" if self.in_points else answer
            yield f"How the features moved the {what} from its usual {rounded(self.baseline)}:"
            yield from indented_table(
                (printable(name), f"{amount:+.3f}" if self.probabilities else f"{amount:+.6g}")
                for name, amount in self.contributions.items()
            )

    def _path(self) -> Iterator[str]:
        if self.rule is None:
            return
        name, lead = f"{self.leaf_noun} {self.number}", "The"
        if self.member:
            name, lead = f"{name} of member {self.member}", "For example, the"
        with_tests, without = _HEADINGS[self.leaf_noun]
        yield f"{lead} {(with_tests if self.steps else without).format(name)}"
        tests = [(f"[{s.node}] " if s.node else "") + s.test.english() for s in self.steps]
        width = max((len(test) for test in tests if len(test) <= _WIDEST_TEST), default=0)
        for test, step in zip(tests, self.steps):
            if self.on_series:  # a formula and its evidence each need a line
                yield f"  {test}\n      {step.reason}"
            else:
                yield f"  {test:<{width}}  ({step.reason})"
        yield f"  => {self.rule.conclusion}"

    def _blend(self) -> Iterator[str]:
        if self.blended:
            yield "That is blended with the leaves reached by turning the other way further up:"
            yield from indented_table(
                (f"leaf {node}", self._said(value), f"weight {weight:.3f}")
                for node, value, weight in self.blended
            )


def indented_table(cells: Iterable[Sequence[str]]) -> Iterator[str]:
    """The lines of a table's first few rows, and a count of the rest."""
    rows = list(cells)
    yield from ("  " + line for line in aligned(rows[:_MAX_LINES]).splitlines())
    if len(rows) > _MAX_LINES:
        yield f"  and {len(rows) - _MAX_LINES:,} more"
