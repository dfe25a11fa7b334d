"""What `fit` says of the data."""

from __future__ import annotations

from collections import Counter
from typing import Any

from ..core.text import counted, printable, rounded

_LINE, _MOST_LINES = 86, 4


def cases(X: Any, count: int | None = None) -> str:
    """So many rows or series; by default, all."""
    count = len(X) if count is None else count
    return f"{count:,} series" if X.schema.series else counted(count, "row")


def describe_data(X: Any) -> str:
    kinds: dict[str, list[str]] = {}
    for field in X.schema.fields:
        kinds.setdefault("ignored" if field.ignored else field.kind, []).append(field.name)
    lines = [X.extent() if X.schema.series else f"{cases(X)}, {counted(len(X.names), 'feature')}"]
    return "\n".join(lines + [_listed(f"  {kind}", names) for kind, names in kinds.items()])


def describe_target(X: Any, y: list[Any], task: str, reason: str) -> str:
    name = f"Target: {printable(X.schema.target)}, " if X.schema.target else "Target: "
    if task == "regress":
        text = f"{name}numbers from {rounded(min(y))} to {rounded(max(y))}"
    else:
        counts = [f"{label} ({count:,})" for label, count in Counter(y).most_common()]
        text = _listed(name + counted(len(counts), "class", "classes"), counts)
    if not reason:
        return text
    ours, other = ("numbers", "classify") if task == "regress" else ("classes", "regress")
    return f"{text}\n  read as {ours} because {reason}; --task {other} changes that"


def _listed(title: str, names: list[str]) -> str:
    """As many names as fit in a few lines."""
    lines = [f"{title}: {printable(names[0])}"]
    for shown, name in enumerate(map(printable, names[1:]), 1):
        if len(lines[-1]) + len(name) < _LINE:
            lines[-1] += f", {name}"
        elif len(lines) < _MOST_LINES:
            lines.append(f"    {name}")
        else:
            return ",\n".join(lines) + f" and {len(names) - shown:,} more"
    return ",\n".join(lines)
