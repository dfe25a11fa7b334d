"""Four ways to look for the expression of a grammar with the least loss.

A derivation (derivations.py) is the list of choices that builds an expression. Each search has one
method, `propose`, which makes derivations and shows them to `score`. That remembers the loss of
each, and `Search.minimize` returns the best. `MonteCarlo` is the simplest, so read it first.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from heapq import nsmallest
from operator import itemgetter
from random import Random
from typing import NamedTuple

from ..core.checks import check_choice, check_int
from ..core.events import emit, wanted
from ..core.seeds import stream
from .derivations import Choice, Derived, Space
from .expressions import Expression, printable, to_text
from .rules import BaseGrammar

Loss = Callable[[Expression], float]
Score = Callable[[Derived], float]  # the penalized loss of a derivation

_TOURNAMENT = 8  # a parent is the best of so many
_LEARNING_RATE = 0.55  # how far a weight moves towards the elite's share in one round
_PRIOR_SHARE = 0.1  # a little of the grammar's own weight keeps every choice possible


class Best(NamedTuple):
    """The best expression found, and the best k as `(expression, loss)`, best first."""

    expression: Expression
    loss: float
    ranking: list[tuple[Expression, float]]


class Search:
    """What the searches share. `depth` limits derivations; None suits the grammar."""

    depth: int | None

    def minimize(
        self,
        grammar: BaseGrammar,
        loss: Loss,
        random_state: int = 0,
        k: int = 1,
        size_penalty: float = 0.0,
    ) -> Best:
        """Find the expression with the least loss.

        Parameters
        ----------
        grammar : derives the expressions to try.
        loss : a function from an expression to a number. It gets each distinct expression once.
        random_state : the seed; the same seed gives the same result.
        k : how many of the best expressions to keep in the result's `ranking`.
        size_penalty : what is added to the loss for each choice in the derivation.
        """
        space = grammar.space(self.depth)
        found = self.explore(
            space,
            lambda expression: loss(printable(expression, space.operators)),
            stream(random_state),
            size_penalty,
        )
        best = nsmallest(check_int("k", k, 1), found.items(), key=itemgetter(1))
        ranking = [(printable(expression, space.operators), total) for expression, total in best]
        return Best(*ranking[0], ranking)

    def explore(
        self, space: Space, loss: Loss, random: Random, size_penalty: float = 0.0
    ) -> dict[Expression, float]:
        """Every expression that the search met, with its penalized loss. NaN counts as worst."""
        found: dict[Expression, float] = {}
        record = math.inf if wanted("trace") else -math.inf  # only the trace needs the best so far

        def score(derived: Derived) -> float:
            nonlocal record
            expression, choices = derived
            total = found.get(expression)
            if total is None:
                total = loss(expression) + size_penalty * len(choices)
                found[expression] = total = math.inf if math.isnan(total) else total
                if total < record:
                    record, tried = total, len(found)
                    shown = to_text(expression, space.operators)
                    text = f"expression {tried}: {shown} has loss {total:.4g}"
                    emit("trace", text, expression=expression, loss=total, tried=tried)
            return total

        self.propose(space, score, random)
        return found

    def propose(self, space: Space, score: Score, random: Random) -> None:
        """Show derivations to `score`, which remembers them and answers with their loss."""
        raise NotImplementedError

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({settings})"

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(repr(self))


class MonteCarlo(Search):
    """Draw expressions independently, by the grammar's weights, and keep the best.

    Parameters
    ----------
    draws : how many expressions to draw.
    depth : the most rules from the start to a leaf; None uses every alternative of the grammar.

    >>> mt.MonteCarlo(draws=50).minimize(mt.Grammar.parse("n = 1..5"), lambda n: abs(n - 4)).loss
    0.0
    """

    def __init__(self, draws: int = 2000, depth: int | None = None) -> None:
        self.draws, self.depth = check_int("draws", draws, 1), depth

    def propose(self, space: Space, score: Score, random: Random) -> None:
        pick = space.at_random(random)
        for _ in range(self.draws):
            score(space.derive(pick))


class Exhaustive(Search):
    """Try every derivation. `grammar.count(depth)` says how many there are.

    Parameters
    ----------
    depth : the most rules from the start to a leaf; None uses every alternative of the grammar.

    >>> mt.Exhaustive().minimize(mt.Grammar.parse("n = 1..9"), lambda n: abs(n * n - 50)).expression
    7
    """

    def __init__(self, depth: int | None = None) -> None:
        self.depth = depth

    def propose(self, space: Space, score: Score, random: Random) -> None:
        for derived in space.everything():
            score(derived)


class CrossEntropy(Search):
    """Draw in rounds, moving the weights towards the choices made by each round's best tenth.

    This is the cross-entropy method (Rubinstein, "The cross-entropy method for combinatorial and
    continuous optimization", 1999), with one weight for each alternative of the grammar.

    Parameters
    ----------
    population : how many expressions each round draws.
    rounds : how many rounds to draw.
    depth : the most rules from the start to a leaf; None uses every alternative of the grammar.

    >>> mt.CrossEntropy().minimize(mt.Grammar.parse("n = 1..99"), lambda n: abs(n - 42)).expression
    42
    """

    def __init__(self, population: int = 400, rounds: int = 5, depth: int | None = None) -> None:
        self.population = check_int("population", population, 1)
        self.rounds, self.depth = check_int("rounds", rounds, 1), depth

    def propose(self, space: Space, score: Score, random: Random) -> None:
        weights: dict[Choice, float] = {}
        for choices in space.choices.values():
            total = math.fsum(choice.weight for choice in choices)
            weights.update({choice: choice.weight / total for choice in choices})
        prior = dict(weights)
        for _ in range(self.rounds):
            pick = space.at_random(random, weights)
            drawn = [space.derive(pick) for _ in range(self.population)]
            elite = nsmallest(self.population // 10 + 1, drawn, key=score)
            made = Counter(choice for _, choices in elite for choice in choices)
            expanded = Counter(choice.symbol for choice in made.elements())
            for choice, weight in weights.items():
                if expanded[choice.symbol]:
                    share = made[choice] / expanded[choice.symbol]
                    weight += _LEARNING_RATE * (share - weight)
                    weights[choice] = weight + _PRIOR_SHARE * (prior[choice] - weight)


class Genetic(Search):
    """Genetic programming: winners of tournaments swap or regrow a branch of their derivation.

    A branch is only ever replaced by one of the same symbol, so every child is in the grammar
    (Whigham, "Grammatically-based genetic programming", 1995).

    Parameters
    ----------
    population : how many expressions each generation has.
    generations : how many generations to breed, counting the first, which is drawn at random.
    depth : the most rules from the start to a leaf; None uses every alternative of the grammar.

    >>> mt.Genetic().minimize(mt.Grammar.parse("n = 1..99"), lambda n: abs(n - 42)).expression
    42
    """

    def __init__(
        self, population: int = 400, generations: int = 5, depth: int | None = None
    ) -> None:
        self.population = check_int("population", population, 1)
        self.generations, self.depth = check_int("generations", generations, 1), depth

    def propose(self, space: Space, score: Score, random: Random) -> None:
        pick = space.at_random(random)
        offspring = [space.derive(pick) for _ in range(self.population)]

        def below(count: int) -> int:
            return int(random.random() * count)

        def winner() -> list[Choice]:
            """The best of a few, drawn at random. `ranked` has the best first."""
            return ranked[min(below(len(ranked)) for _ in range(_TOURNAMENT))][1]

        def child(mother: list[Choice], father: list[Choice]) -> Derived:
            """The mother, with one branch from the father (crossover) or grown anew (mutation)."""
            cut = below(len(mother))
            symbol, room = mother[cut].symbol, space.depth - _levels(mother)[cut]  # depth left
            donors = [_branch(father, i) for i, made in enumerate(father) if made.symbol == symbol]
            donors = [donor for donor in donors if max(_levels(donor)) < room]
            if donors and random.random() < 0.5:
                branch = donors[below(len(donors))]
            else:
                branch = space.derive(pick, symbol, room)[1]
            return space.replay(mother[:cut] + branch + mother[cut + len(_branch(mother, cut)) :])

        ranked = sorted(offspring, key=score)
        for _ in range(self.generations - 1):
            offspring = [child(winner(), winner()) for _ in range(self.population)]
            # Parents compete with their children, and twins count once, which keeps variety.
            ranked = nsmallest(self.population, dict(ranked + offspring).items(), key=score)


def _branch(choices: list[Choice], start: int) -> list[Choice]:
    """The choices that expand the symbol at this position."""
    end, unexpanded = start, 1
    while unexpanded:
        unexpanded += len(choices[end].children) - 1
        end += 1
    return choices[start:end]


def _levels(choices: list[Choice]) -> list[int]:
    """How far below the first choice each one lies."""
    levels, waiting = [], [0]
    for choice in choices:
        levels.append(waiting.pop())
        waiting += [levels[-1] + 1] * len(choice.children)
    return levels


SEARCHES: dict[str, type[Search]] = {
    search.__name__.lower(): search for search in (MonteCarlo, Exhaustive, Genetic, CrossEntropy)
}


def as_search(search: Search | str) -> Search:
    """A search, or the name of one with its default settings."""
    if isinstance(search, Search):
        return search
    return SEARCHES[check_choice("search", search, list(SEARCHES))]()
