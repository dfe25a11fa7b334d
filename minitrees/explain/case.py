"""Why one row or series gets its prediction."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Any

from ..core.text import is_float32_edge
from ..data.series import Data
from ..tree.ensemble import TreeEnsemble
from ..tree.member import Member
from ..tree.predicates import MISSING_PASSES, InSet, Interval
from ..tree.tree import Tree
from .counterfactual import counterfactual, said
from .explanation import BlendedLeaf, Explanation, Step


def explain(ensemble: TreeEnsemble, case: Data) -> Explanation:
    """Explain the one case in some data that conforms to the ensemble's schema."""
    members = ensemble.members
    result = Explanation(ensemble.classes, ensemble.scores(case)[0])
    outcomes = [route[0] for route in ensemble.routes(case)]
    chosen = 0
    if len(members) > 1:
        chosen = _hear_members(result, ensemble, outcomes)
    elif not ensemble.schema.series:
        result.counterfactual = counterfactual(ensemble, case.row(0))
    member, outcome = members[chosen], outcomes[chosen]
    result.steps = _steps(member, outcome, case)
    result.rule = ensemble.rule(member, outcome)
    result.number, result.support = outcome + 1, result.rule.support
    result.in_tree = isinstance(member, Tree)
    result.blended = [
        BlendedLeaf(leaf + 1, member.values[leaf][0], weight)
        for leaf, weight in ensemble.blended(case)
    ]
    return result


def _steps(member: Member, outcome: int, case: Data) -> list[Step]:
    row, steps = case.row(0), []
    nodes = member.lineage(outcome)[1:] if isinstance(member, Tree) else []
    test: Any
    for position, test in enumerate(member.path(outcome)):
        if isinstance(test, (InSet, Interval)):
            value = row[test.feature]
            reason = f"it is {said(value)}"
            if value is None and test.missing != MISSING_PASSES:
                reason += ", and gaps go this way"
            elif isinstance(test, InSet) and value not in (None, *test.known):
                reason += ", which training never saw; new categories go this way"
        else:
            value = test.formula.evidence(case)
            reason = value.text
        if isinstance(test, Interval):
            test = _without_float32_noise(test, row)
        node = nodes[position] + 1 if nodes else None
        steps.append(Step(test, value, reason, node, node and member.stats[node - 1].size))
    return steps


def _without_float32_noise(test: Interval, row: dict[str, Any]) -> Interval:
    """0.5 for an imported 0.5000000298023224, if the row passes that too."""
    low, high = (float(f"{x:.7g}") if is_float32_edge(x) else x for x in (test.low, test.high))
    short = test._replace(low=low, high=high)
    return short if low < high and short.holds(row) else test


def _hear_members(result: Explanation, ensemble: TreeEnsemble, outcomes: list[int]) -> int:
    """Count the votes, and return the position of a member that speaks for the ensemble."""
    summaries = [member.stats[end] for member, end in zip(ensemble.members, outcomes)]
    answers = [ensemble.decide(summary.value) for summary in summaries]
    result.votes = dict(Counter(answers).most_common())
    if ensemble.link.name == "mean" and isinstance(ensemble.members[0], Tree):
        _share_credit(result, ensemble, outcomes)

    def fitness(at: int) -> tuple[float, int]:
        if ensemble.classes is None:
            return -abs(answers[at] - result.prediction), summaries[at].size
        return answers[at] == result.prediction, summaries[at].size

    chosen = max(range(len(answers)), key=fitness)
    result.member = chosen + 1
    return chosen


def _share_credit(result: Explanation, ensemble: TreeEnsemble, leaves: list[int]) -> None:
    """Saabas' method: each test is credited with the change in value along its branch."""
    at = ensemble.classes.index(result.prediction) if ensemble.classes else 0
    baseline = 0.0
    credit: dict[str, float] = defaultdict(float)
    for tree, leaf in zip(ensemble.members, leaves):
        assert isinstance(tree, Tree)
        values = [tree.stats[node].value[at] / len(leaves) for node in tree.lineage(leaf)]
        baseline += values[0]
        for test, before, after in zip(tree.path(leaf), values, values[1:]):
            for feature in test.features:
                credit[feature] += (after - before) / len(test.features)
    result.baseline = baseline
    result.contributions = dict(sorted(credit.items(), key=lambda item: -abs(item[1])))
