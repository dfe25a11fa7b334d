"""How much each feature matters, and how that prints."""

from __future__ import annotations

from ..core.text import printable

_BAR_WIDTH = 30


class Importances(dict[str, float]):
    """A number for each feature, in the data's order. It prints as a bar chart."""

    def chart(self, limit: int | None = None) -> str:
        """A bar for each of the `limit` largest."""
        ranked = sorted(self.items(), key=lambda item: -item[1])[:limit]
        width = max((len(printable(name)) for name, _ in ranked), default=0)
        scale = _BAR_WIDTH / (max([0.0, *self.values()]) or 1.0)
        lines = [
            f"{printable(name):<{width}} {value:6.3f} {'#' * round(value * scale)}".rstrip()
            for name, value in ranked
        ]
        if len(ranked) < len(self):
            lines.append(f"and {len(self) - len(ranked):,} more")
        return "\n".join(lines)

    def __str__(self) -> str:
        return self.chart()
