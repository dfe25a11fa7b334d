"""What `fit` says of the data before it starts."""

from __future__ import annotations

from collections import Counter
from typing import Any

from ..core.text import counted, printable, rounded

_LINE, _MOST_LINES = 86, 4


def describe_data(X: Any, size: str) -> str:
    if X.schema.series:
        shortest, longest = min(X.lengths), max(X.lengths)
        size += " of " + f"{shortest:,} to " * (shortest < longest) + counted(longest, "step")
    kinds: dict[str, list[str]] = {}
    for field in X.schema.fields:
        kinds.setdefault("ignored" if field.ignored else field.kind, []).append(field.name)
    lines = [f"{size}, {counted(len(X.names), 'channel' if X.schema.series else 'feature')}"]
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
