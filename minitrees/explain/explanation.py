"""Why one row or series gets its prediction: what `explain` gives, and how trees fill it in."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from ..core.text import aligned, counted, is_float32_edge, printable, rounded
from ..data.series import Data
from ..tree.decision import LIKELIEST, Decision
from ..tree.ensemble import TreeEnsemble
from ..tree.links import MEAN
from ..tree.member import Member
from ..tree.predicates import Interval, Predicate
from ..tree.rules import Rule
from .counterfactual import Counterfactual, counterfactual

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


def explain(ensemble: TreeEnsemble, case: Data) -> Explanation:
    """Explain the one case in some data that conforms to the ensemble's schema."""
    why = Explanation(ensemble.classes, ensemble.scores(case)[0], ensemble.decision)
    leaves = [route[0] for route in ensemble.routes(case)]
    alone = len(leaves) == 1
    # With SHARES each class's part depends on all the others, so no amounts add up to it.
    if ensemble.link.adds_points or (ensemble.link == MEAN and not alone):
        why.baseline, why.contributions = contributions(ensemble, leaves, why.prediction)
        why.in_points = ensemble.link.adds_points
    if alone:
        _add_path(why, ensemble, ensemble.members[0], leaves[0], case)
        if not ensemble.schema.series:
            why.counterfactual = counterfactual(ensemble, case.row(0))
    elif not ensemble.link.adds_points:
        typical = _add_votes(why, ensemble, leaves)
        _add_path(why, ensemble, ensemble.members[typical], leaves[typical], case)
    return why


def contributions(
    ensemble: TreeEnsemble, leaves: Sequence[int], label: Any
) -> tuple[float, dict[str, float]]:
    """A baseline, and what each feature adds to it, largest first (Saabas, 2014).

    A leaf's value is the root's plus the change along each branch on the way down, and each
    change is credited to the features that the branch tests. `leaves` has a case's leaf in each
    member. For a forest the amounts add up to the prediction, or to the probability of `label`.
    Under any other link they add up to the sum that the link is given; with classes, that is the
    lead of `label` over the mean of the others, which for two under a softmax is its log odds.

    >>> forest = mt.ForestRegressor(n_estimators=2, bootstrap=False)
    >>> why = forest.fit({"x": [0] * 9 + [1] * 9}, [10] * 9 + [20] * 9).explain({"x": 1})
    >>> why.baseline, why.contributions
    (15.0, {'x': 5.0})
    """
    at = ensemble.classes.index(label) if ensemble.classes else 0

    def amount(value: Sequence[float]) -> float:
        if ensemble.link == MEAN:
            return value[at] / len(leaves)
        others = [*value[:at], *value[at + 1 :]]
        return value[at] - math.fsum(others) / max(len(others), 1)

    baseline = amount(ensemble.base)
    credit: dict[str, float] = defaultdict(float)
    for member, leaf in zip(ensemble.members, leaves):
        amounts = [amount(member.values[node]) for node in member.lineage(leaf)]
        baseline += amounts[0]
        for test, before, after in zip(member.path(leaf), amounts, amounts[1:]):
            for feature in test.features:
                credit[feature] += (after - before) / len(test.features)
    return baseline, dict(sorted(credit.items(), key=lambda item: -abs(item[1])))


def _add_votes(why: Explanation, ensemble: TreeEnsemble, leaves: list[int]) -> int:
    """Count the votes, and return the position of the member that best speaks for them all."""
    stats = [member.stats[leaf] for member, leaf in zip(ensemble.members, leaves)]
    votes = [ensemble.decide(ensemble.leaf_scores(*pair)) for pair in zip(ensemble.members, leaves)]
    why.votes = dict(Counter(votes).most_common())
    if ensemble.classes is None:
        agreement = [-abs(vote - why.prediction) for vote in votes]
    else:
        agreement = [vote == why.prediction for vote in votes]
    typical = max(range(len(votes)), key=lambda at: (agreement[at], stats[at].size))
    why.member = typical + 1
    return typical


def _add_path(
    why: Explanation, ensemble: TreeEnsemble, member: Member, leaf: int, case: Data
) -> None:
    why.rule = ensemble.rule(member, leaf)
    why.number, why.support = leaf + 1, why.rule.support
    why.leaf_noun, why.on_series = member.leaf_noun, ensemble.schema.series
    for test, node in zip_longest(member.path(leaf), member.lineage(leaf)[1:]):
        value, reason = test.evidence(case)
        step = Step(test.accept(_WithoutFloat32Noise(value)), value, reason)
        if node:  # a rule's premises lead to no nodes
            step = step._replace(node=node + 1, support=member.stats[node].size)
        why.steps.append(step)
    for node, weight in ensemble.blended(case):
        why.blended.append(BlendedLeaf(node + 1, member.values[node][0], weight))


class _WithoutFloat32Noise(NamedTuple):
    """Shows an imported threshold of 0.5000000298023224 as 0.5, if the value passes that too."""

    value: Any

    def interval(self, test: Interval) -> Predicate:
        low, high = (float(f"{x:.7g}") if is_float32_edge(x) else x for x in (test.low, test.high))
        short = test._replace(low=low, high=high)
        if low < high and short.holds({test.feature: self.value}):
            return short
        return test._replace(feature=str(test.feature))  # A plain name prints every digit.

    def in_set(self, test: Predicate) -> Predicate:
        return test

    def formula(self, test: Predicate) -> Predicate:
        return test
