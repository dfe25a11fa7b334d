"""Earlier versions of the model file, each turned into the next. Readers know only the latest."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from ..core.text import short_repr
from ..tree.decision import rarer_of_two
from .json_checks import damaged

State = dict[str, Any]  # a JSON object


def _from_version_1(state: State) -> None:
    """Version 1 had no decision, link, leaf values or counts, but they follow from what it had."""
    learned, classes = state["learned"], state["classes"] or []
    for inner in learned.get("estimators", []):
        _from_version_1(inner)
        learned["winner_takes_all"] = True
    totals = [0.0] * len(classes)
    if "members" in learned:
        voting = learned.pop("voting", None)
        if voting != "mean" and not (voting == "confidence" and classes):
            raise damaged(f"the voting cannot be {short_repr(voting)}")
        learned["link"] = "mean" if voting == "mean" else "shares"
        members = [_summaries(member, learned) for member in learned["members"]]
        are_rules = "rules" in learned["members"][0]
        distinct = learned.get("summaries") or [summary for own in members for summary in own]
        if classes and not any("weight" in summary for summary in distinct):
            for summary in distinct:
                _add_counts(summary, are_rules)
        if voting == "confidence":
            for member, own in zip(learned["members"], members):
                member["values"] = [_confidence_vote(summary["value"]) for summary in own]
        for summary in members[0] if are_rules else members[0][:1]:
            totals = [t + summary["cases"] * share for t, share in zip(totals, summary["value"])]
    if classes:
        state["decision"] = {"positive": rarer_of_two(totals), "threshold": None}


def _confidence_vote(shares: list[float]) -> list[float]:
    """A bag's member voted for its likeliest class alone, with that class's probability."""
    winner = shares.index(max(shares))
    return [share if label == winner else 0.0 for label, share in enumerate(shares)]


def _summaries(member: State, learned: State) -> list[State]:
    """The summary of each node or rule, whether it stands in place or in the shared list."""
    own = [rule["then"] for rule in member.get("rules", [])] or [n[2] for n in member["nodes"]]
    return [learned["summaries"][entry] if type(entry) is int else entry for entry in own]


def _add_counts(summary: State, smoothed: bool) -> None:
    """Work out the counts of unweighted cases from their shares, which a rule had smoothed."""
    size, shares = summary["cases"], summary["value"]
    counts = [share * size for share in shares]
    if smoothed and size and max(shares) < 1:
        right = max(shares) * (size + 2) - 1
        each_wrong = (1 - max(shares)) / (size - right + len(shares) - 1)
        counts = [right if share == max(shares) else share / each_wrong - 1 for share in shares]
    whole = list(map(round, counts))
    if min(whole) >= 0 and sum(whole) == size and math.dist(whole, counts) < 1e-3:
        summary["counts"] = whole


# Entry n - 1 turns a model of version n, with any models inside it, into one of version n + 1.
MIGRATIONS: list[Callable[[State], None]] = [_from_version_1]
