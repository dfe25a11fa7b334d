"""The parts of a report that show trees and rules, and what they rely on."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ...core import bits
from ...core.text import counted, percent
from ...data.series import SeriesSet
from ...tree.ensemble import TreeEnsemble
from ...tree.predicates import Predicate
from ...tree.regularized import RegularizedTree
from ...tree.text import agreement, member_name, prediction
from ...tree.tree import Tree
from .. import svg
from ..svg import Markup, tag
from ..trees.diagram import diagram_of
from ..trees.picture import tree_svg
from .html import aside, bar, figure, more, name, paragraph, section, swatch, table

_MOST_RULES = 100
_MEMBERS_RULES = 5  # of an ensemble's first member
_RULES_DRAWN = 6
_MOST_PREMISES = 12
_MOST_QUESTIONS = 12
_MOST_FEATURES = 20


def importance_section(ensemble: TreeEnsemble) -> Markup:
    shares = ensemble.importances()
    ranked = sorted(filter(shares.__getitem__, shares), key=shares.__getitem__, reverse=True)
    if not ranked:
        return Markup()
    noun = "channel" if ensemble.schema.series else "column"
    used = f"{len(ranked):,} of the {len(shares):,} {noun}s"
    used = f"every {noun}" if len(ranked) == len(shares) else used
    rows = [
        [name(feature), percent(shares[feature]), bar(shares[feature] / shares[ranked[0]])]
        for feature in ranked[:_MOST_FEATURES]
    ]
    return section(
        "What matters most",
        paragraph(
            f"The model uses {used}. A long bar "
            f"means that it leans on that {noun}, not that the {noun} causes the answer. "
            f"A {noun} with many different values tends to get more than its due."
        ),
        table([noun.title(), "Importance", ""], rows, "tnb"),
        more(len(ranked), len(rows), f"{noun}s in use"),
    )


def model_section(ensemble: TreeEnsemble) -> Markup:
    member, several = ensemble.members[0], len(ensemble.members) > 1
    is_tree = isinstance(member, Tree)
    diagram = diagram_of(ensemble, 0, None if is_tree else _RULES_DRAWN)
    parts = []
    if several:
        how = "averaged" if ensemble.classes is None else "combined in a vote"
        parts.append(
            paragraph(
                f"The model has {len(ensemble.members):,} members, each grown with some "
                f"randomness in its cases or its choices, and their answers are {how}. "
                "No one member decides; the first is shown as an example."
            )
        )
    reading = (
        "Start at box 1, answer its question about a case, and follow the line with your answer "
        "until you reach a coloured box, which is the prediction."
        if is_tree
        else "Try the rules in order. The first that fits a case gives the prediction."
    )
    if ensemble.classes is None:
        reading += " “sd” is the standard deviation: how far its training cases lie from it."
    else:
        reading += " Bars show the mix of classes among the training cases that came to a box."
    if is_tree and any(box.kind == "folded" for box in diagram.boxes):
        reading += " A dashed box stands for more questions than there is room for."
    if isinstance(ensemble, RegularizedTree):
        reading += " The model then blends that number with those of nearby boxes."
    parts += [paragraph(reading), figure(tree_svg(diagram))]
    whose = member_name(ensemble, 0) if several else "The same model"
    parts += [tag("h3", f"{whose}, rule by rule"), *_rules(ensemble)]
    return section("How it decides", *parts)


def _rules(ensemble: TreeEnsemble) -> list[Markup]:
    """The first member's rules: a list's in order, and a tree's with the busiest first."""
    member = ensemble.members[0]
    summaries, outcomes = member.stats, list(member.leaves)
    if is_tree := isinstance(member, Tree):
        outcomes = sorted(
            (o for o in outcomes if summaries[o].size), key=lambda o: -summaries[o].size
        )
    otherwise = "always" if len(outcomes) == 1 else "no earlier rule fits"
    rows = []
    for outcome in outcomes[: _MOST_RULES if len(ensemble.members) == 1 else _MEMBERS_RULES]:
        summary = summaries[outcome]
        mark = "" if ensemble.classes is None else swatch(summary.winner)
        rule = ensemble.rule(member, outcome)
        answer = tag("div", mark, name(prediction(ensemble, summary)), class_="answer")
        trust = agreement(ensemble, summary) if rule.accuracy is None else percent(rule.accuracy)
        condition = premise_list(rule.premises) or otherwise
        rows.append([outcome + 1, condition, answer, f"{summary.size:,}", trust])
    sure = "Spread" if ensemble.classes is None else "Confidence"
    heads = ["Box" if is_tree else "Rule", "If", "Then", "Cases", sure]
    remark = "The rules that cover most training cases come first. " if is_tree else ""
    if ensemble.classes is not None:
        remark += (
            "Confidence is the share of its training cases that a rule gets right, marked down "
            "if they are few. On new cases it may be lower."
        )
    return [table(heads, rows, "nttnn"), aside(remark), more(len(outcomes), len(rows), "rules")]


def premise_list(premises: Sequence[Predicate]) -> Markup:
    """One to a line, in words."""
    lines = [svg.shortened(premise.english(), 1600) for premise in premises[:_MOST_PREMISES]]
    if len(premises) > len(lines):
        lines.append(counted(len(premises) - len(lines), "more condition"))
    return svg.join(
        tag("div", tag("i", "and ") if index else "", line, class_="premise")
        for index, line in enumerate(lines)
    )


def series_section(ensemble: TreeEnsemble, data: SeriesSet, y: list[Any]) -> Markup:
    from ..trees.examples import Gallery, Question, question_svg, questions_of

    if len(ensemble.members) == 1:
        questions = list(questions_of(ensemble, 0, data))
        which = "For each question, these are real series that came to it"
    else:
        earned: Counter[Any] = Counter()
        for predicate, credit in ensemble.credits():
            earned[predicate] += credit  # type: ignore[assignment]
        questions = [
            Question(f"Question {rank}", predicate, bits.full_mask(len(data)))
            for rank, (predicate, _) in enumerate(earned.most_common(5), 1)
        ]
        which = "These are the questions that the members rely on most, each with real series"
    if not questions:
        return Markup()
    shown, gallery = questions[:_MOST_QUESTIONS], Gallery(data, y, ensemble.classes or [])
    return section(
        "What the questions look like",
        paragraph(
            f"{which}: yes on the left, and no on the right. The shaded steps are those that the "
            "question looks at, a dashed black line is its threshold, a thick level line is an "
            "average, and a dot marks a step that settled the answer."
        ),
        *(figure(question_svg(question, gallery)) for question in shown),
        more(len(questions), len(shown), "questions"),
    )
