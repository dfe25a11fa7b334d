"""Decision Predicate Graphs (Arrighi, Pennella, Tavares and Barbon, 2024)."""

from __future__ import annotations

import math
from collections import Counter
from typing import Any

from ..core.checks import check_float, check_int
from ..core.errors import InputError
from ..core.events import emit
from ..core.text import counted, percent, printable, rounded
from ..data.convert import conform
from ..data.one_case import conform_one
from ..data.series import Data
from ..tree.ensemble import TreeEnsemble
from .constraints import Constraints, class_constraints
from .counts import AsBranches, Branches, End, count_paths, premises, without_rare_paths
from .nodes import MAX_DECIMALS, Node, NodeNumbers, Outcomes
from .path_graph import PathGraph

Arrivals = list[dict[tuple[int, Any], int]]  # for each member, the paths to each (leaf, answer)
_SELDOM = 0.1  # a class is seldom predicted if it gets less than this part of its base rate


class PredicateGraph(PathGraph):
    """What a tree, a forest or a set of rules does with the cases X, as one graph.

    There is a node for each predicate and each class. Each case takes one path through each tree,
    and an edge counts the paths that step from one node to the next (Arrighi and others, 2024).
    A path ends in its leaf's answer, at the model's threshold. A leaf that holds points has no
    answer, so its paths end in the whole model's predictions.

    model: A fitted model made of trees or rules.
    X: The cases whose paths are counted.
    min_path_share: Paths that are rarer than this share of them all are dropped.
    decimals: Predicates merge when their thresholds round alike to so many decimals or, by
        default, to about a thousandth of the feature's range. The real model routes the cases,
        so rounding changes only labels.

    >>> X = {"x": [1, 2, 3, 4, 5]}
    >>> graph = mt.PredicateGraph(mt.TreeClassifier(prune=False).fit(X, list("aabbb")), X)
    >>> for (source, target), paths in graph.edges.items():
    ...     print(source, "->", target, paths)
    x <= 2.5 -> Class a 2
    x > 2.5 -> Class b 3
    """

    def __init__(
        self, model: Any, X: Any, min_path_share: float = 0, decimals: int | None = None
    ) -> None:
        min_path_share = check_float("min_path_share", min_path_share, 0, 1, "[]")
        decimals = None if decimals is None else check_int("decimals", decimals, 0, MAX_DECIMALS)
        self._ensemble = ensemble = _ensemble_of(model)
        self._data = conform(X, ensemble.schema)
        if not len(self._data):
            raise InputError("a predicate graph needs at least one case")
        self._routes = ensemble.routes(self._data)
        self.n_paths = len(self._data) * len(ensemble.members)
        self._judge, notes = ensemble, []  # the model whose answers end the paths
        arrivals = self._arrivals(self._data, self._routes)
        if base_rate := self._neglected_base_rate(arrivals):
            self._judge = ensemble.deciding(ensemble.decision._replace(threshold=base_rate))
            arrivals = self._arrivals(self._data, self._routes)
            name = printable((ensemble.classes or [])[ensemble.decision.positive or 0])
            notes.append(
                f"The model seldom or never predicts {name}, so here a path ends in Class {name} "
                f"if its risk reaches the average, {rounded(base_rate, 2)}."
            )
        self._outcomes = Outcomes(ensemble.classes, _paths_by_answer(arrivals))
        self._number = NodeNumbers(self._outcomes, self._data, decimals)
        self._members = kept = self._branches(arrivals)
        if min_path_share:
            kept = without_rare_paths(kept, self._number, min_path_share)
        super().__init__(*self._count(kept), self._outcomes.nodes, notes)
        self.share_kept = sum(self.paths.get(end, 0) for end in self.outcomes) / self.n_paths
        self.removed_classes: list[Any] = []
        if self.share_kept < 1:
            self._note_the_filter(min_path_share)

    def __str__(self) -> str:
        return f"{self.headline()}\n{self.communities()}".rstrip()

    def headline(self) -> str:
        """The graph's size, and its notes."""
        size = f"Predicate graph of {counted(self.n_paths, 'path')}: {self._size()}."
        return "\n".join([size, *self.notes])

    def constraints(self, coverage: float = 1.0) -> Constraints:
        """For each class, bounds that hold for the cases that the model assigns to it.

        They come from the real thresholds and from all paths, whatever was rounded or dropped
        in the graph.

        coverage: The least share of the class's cases for which they must hold.
        """
        coverage = check_float("coverage", coverage, 0, 1, "(]")
        predictions = self._ensemble.predict_routed(self._data, self._routes)
        assigned = list(map(self._outcomes.position, predictions))
        return class_constraints(self._data, assigned, self._members, self.outcomes, coverage)

    def for_case(self, case: Any) -> CaseGraph:
        """The paths that `case`, one row or series, takes through the graph, and their votes."""
        ensemble = self._ensemble
        data = conform_one(case, ensemble.schema)
        routes = ensemble.routes(data)
        members = self._branches(self._arrivals(data, routes))
        view = CaseGraph(*self._count(members), self.outcomes)
        view.prediction = ensemble.predict(data)[0]
        view.routes, view._noun = [], "path" if ensemble.link.adds_points else "vote"
        for member, (leaf,), branches in zip(ensemble.members, routes, members):
            numbers = [*map(self._number.__getitem__, premises(member, leaf))]
            numbers.append(branches.ends[0].outcome)
            view.routes.append([self._number.nodes[number] for number in numbers])
        return view

    def _arrivals(self, data: Data, routes: list[list[int]]) -> Arrivals:
        judge = self._judge
        if judge.link.adds_points:
            predictions = judge.predict_routed(data, routes)
            return [Counter(zip(route, predictions)) for route in routes]
        return [
            {
                (leaf, judge.decide(judge.leaf_scores(member, leaf))): paths
                for leaf, paths in sorted(Counter(route).items())
            }
            for member, route in zip(judge.members, routes)
        ]

    def _neglected_base_rate(self, arrivals: Arrivals) -> float | None:
        """The positive class's base rate, if the model ranks cases but seldom picks that class.

        Nearly every path would then end in the other class, and the graph would say nothing.
        """
        model, (positive, threshold) = self._ensemble, self._ensemble.decision
        if positive is None or threshold is not None or not model.classes:
            return None
        risks = [model._score(leaves)[positive] for leaves in zip(*self._routes)]
        base_rate = math.fsum(risks) / len(risks)
        share = _paths_by_answer(arrivals)[model.classes[positive]] / self.n_paths
        return base_rate if share < _SELDOM * base_rate and min(risks) < max(risks) else None

    def _branches(self, arrivals: Arrivals) -> list[Branches]:
        position, members = self._outcomes.position, []
        for member, counts in zip(self._ensemble.members, arrivals):
            ends = [End(leaf, position(answer), paths) for (leaf, answer), paths in counts.items()]
            members.append(member.accept(AsBranches(ends)))
        return members

    def _count(
        self, members: list[Branches]
    ) -> tuple[dict[tuple[Node, Node], int], dict[Node, int]]:
        edges, tallies = count_paths(members, self._number)
        nodes = self._number.nodes
        return (
            {(nodes[source], nodes[target]): count for (source, target), count in edges.items()},
            {nodes[number]: tally for number, tally in tallies.items()},
        )

    def _note_the_filter(self, share: float) -> None:
        self.notes.append(
            f"A least path share of {share:g} keeps {percent(self.share_kept, 1)} of the paths."
        )
        reached = sorted({end.outcome for member in self._members for end in member.ends})
        removed = [self.outcomes[at] for at in reached if self.outcomes[at] not in self.paths]
        self.removed_classes = [node.outcome for node in removed]
        if removed:
            self.notes.append(f"It has removed every path to {', '.join(map(str, removed))}.")
        emit("note", " ".join(self.notes))


class CaseGraph(PathGraph):
    """The part of a predicate graph that one case takes. `routes` has its path in each tree."""

    prediction: Any
    routes: list[list[Node]]
    _noun: str  # Trees that add points cast no votes: their paths all end in the prediction.

    @property
    def votes(self) -> dict[Any, int]:
        """How many trees chose each class, most first."""
        return dict(Counter(route[-1].outcome for route in self.routes).most_common())

    def __str__(self) -> str:
        is_number = isinstance(self.outcomes[0].outcome, tuple)
        prediction = rounded(self.prediction) if is_number else printable(self.prediction)
        lines = [f"Prediction: {prediction}"]
        for end, votes in Counter(route[-1] for route in self.routes).most_common():
            lines.append(f"{end}: {counted(votes, self._noun)} of {len(self.routes):,}")
            routes = Counter(tuple(route[:-1]) for route in self.routes if route[-1] == end)
            for route, count in routes.most_common():
                lines.append(f"  {count} x {', then '.join(map(str, route)) or 'always'}")
        return "\n".join(lines)


def _paths_by_answer(arrivals: Arrivals) -> Counter[Any]:
    answers: Counter[Any] = Counter()
    for ends in arrivals:
        for (_, answer), paths in ends.items():
            answers[answer] += paths
    return answers


def _ensemble_of(model: Any) -> TreeEnsemble:
    if hasattr(model, "_schema"):
        model._schema()  # refuses a model that is not fitted
    elif type(model).__module__.startswith("sklearn."):
        raise InputError("convert a scikit-learn model first, with from_sklearn(model)")
    ensemble = getattr(model, "ensemble_", model)
    if not isinstance(ensemble, TreeEnsemble):
        name = type(model).__name__
        raise InputError(f"a predicate graph needs a model made of trees or rules, not this {name}")
    return ensemble
