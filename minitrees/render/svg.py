"""SVG and HTML elements in which users' text stays text, with colours and text measures."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from unicodedata import combining, east_asian_width

from ..core.text import printable

INK, MUTED, LINE, GRID, PAPER = "#1f2933", "#5b6673", "#9aa5b1", "#e4e7eb", "#ffffff"
FONT = "Helvetica, Arial, sans-serif"
FONT_SIZE = 12
# Okabe and Ito's colours, then some of Paul Tol's: colour-blind readers can tell them apart.
# Their sky blue comes late, because a pale shade of it looks like a pale shade of the first.
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#333333", "#d55e00"),
    *("#f0e442", "#882255", "#999933", "#56b4e9"),
)
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;"})
# Widths are those of DejaVu Sans, the widest font that a reader's machine is likely to choose.
_EM_WIDTHS = {
    **dict.fromkeys(" ',./:;IJ\\fijl|", 0.32),
    **dict.fromkeys("!()[]-rt", 0.4),
    **dict.fromkeys("ABCDGHKNOQRUVXZ&", 0.75),
    **dict.fromkeys("#+<=>^~Mw", 0.85),
    **dict.fromkeys("Wm%@…", 1.0),
}


class Markup(str):
    """Finished SVG or HTML. Any other string is text, and is escaped on its way in."""


def escape(value: object) -> Markup:
    """Text as markup. Control characters and lone surrogates, which XML bans, are spelled out."""
    return value if isinstance(value, Markup) else Markup(printable(value).translate(_ENTITIES))


def join(parts: Iterable[object], separator: str = "") -> Markup:
    return Markup(separator.join(map(escape, parts)))


def tag(name: str, /, *children: object, **attributes: object) -> Markup:
    """An element. `stroke_width` is written `stroke-width`, `class_` `class`; None is left out."""
    opening = name
    for key, value in attributes.items():
        if value is not None:
            written = f"{round(value, 2):.9g}" if isinstance(value, float) else escape(str(value))
            opening += f' {key.rstrip("_").replace("_", "-")}="{written}"'
    return Markup(f"<{opening}>{join(children)}</{name}>")


def document(width: float, height: float, title: str, *parts: object) -> Markup:
    """A whole picture on white, for a file or a page. Screen readers speak its `title`."""
    width, height = round(width), round(height)
    return tag(
        "svg",
        tag("rect", width=width, height=height, fill=PAPER),
        join(parts, "\n"),
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width} {height}",
        width=width,
        height=height,
        role="img",
        aria_label=title,
        font_family=FONT,
        font_size=FONT_SIZE,
        fill=INK,
    )


def text(x: float, y: float, words: object, anchor: str | None = None, **style: object) -> Markup:
    """A line of text with its baseline at `y`. `anchor` is "middle" or "end"."""
    return tag("text", words, x=x, y=y, text_anchor=anchor, **style)


def rect(x: float, y: float, width: float, height: float, fill: str, **style: object) -> Markup:
    return tag("rect", x=x, y=y, width=width, height=height, fill=fill, **style)


def line(x1: float, y1: float, x2: float, y2: float, stroke: str, **style: object) -> Markup:
    return tag("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=stroke, **style)


def moved(x: float, y: float, *parts: object, **attributes: object) -> Markup:
    """Parts drawn with their origin at (x, y)."""
    return tag("g", *parts, transform=f"translate({x:.1f} {y:.1f})", **attributes)


def colour(index: int) -> str:
    """The colour of a class. Colours come round again, so always write the name as well."""
    lap, place = divmod(index, len(PALETTE))
    return tint(PALETTE[place], (1, 0.55, 0.3)[lap % 3])


def tint(full: str, strength: float) -> str:
    """A colour mixed with white: strength 0 is white and 1 is the colour itself."""
    channels = (round(255 - (255 - value) * strength) for value in bytes.fromhex(full[1:]))
    return "#" + bytes(channels).hex()


@lru_cache(maxsize=4096)
def _em_width(character: str) -> float:
    if combining(character):
        return 0.0
    if east_asian_width(character) in "WF":
        return 1.05 if character < "\U0001f000" else 1.3  # emoji are wider still
    return _EM_WIDTHS.get(character, 0.63 if character.isascii() else 0.72)


def text_width(words: object, size: float = FONT_SIZE, bold: bool = False) -> float:
    """A slightly generous estimate in pixels, since the reader's font is unknown."""
    return sum(map(_em_width, printable(words))) * size * (1.15 if bold else 1)


def _fitting(words: str, width: float, size: float) -> int:
    """How many of the first characters fit in `width`."""
    for count, character in enumerate(words):
        width -= _em_width(character) * size
        if width < -1e-6:
            return count
    return len(words)


def shortened(value: object, width: float, size: float = FONT_SIZE) -> str:
    """Text cut to a width. The middle goes, because long names often differ only at the end."""
    words = printable(value)
    if _fitting(words, width, size) == len(words):
        return words
    room = width - 1.7 * size
    head = words[: _fitting(words, room * 0.6, size)]
    tail = words[len(words) - _fitting(words[::-1], room * 0.4, size) :]
    for joint in ", ", " ":  # half of a word or a number would pass for a whole one
        if joint in head and joint in tail:
            return f"{head.rpartition(joint)[0]}{joint}…{joint}{tail.partition(joint)[2]}"
    return f"{head}…{tail}"


def wrapped(value: object, width: float, size: float = FONT_SIZE, most: int = 4) -> list[str]:
    """Text broken into at most `most` lines, at spaces where it has them."""
    rest = printable(value)
    lines: list[str] = []
    while len(lines) < most - 1 and (end := max(1, _fitting(rest, width, size))) < len(rest):
        if (space := rest.rfind(" ", 1, end + 1)) > 0:
            end = space
        elif joint := max(rest.rfind(mark, 1, end) for mark in "-_/") + 1:
            end = joint
        lines.append(rest[:end])
        rest = rest[end:].lstrip(" ")
    return [*lines, shortened(rest, width, size)]


def paragraph(
    words: object, x: float, y: float, width: float, size: int = FONT_SIZE, **style: object
) -> tuple[list[Markup], float]:
    """Lines of text below `y`, and where they end."""
    lines = []
    for part in wrapped(words, width, size):
        y += size + 4
        lines.append(text(x, y, part, None, font_size=size, **style))
    return lines, y


def stacked(title: str, pictures: Iterable[Markup]) -> Markup:
    """Whole pictures as one, each centred below the one before."""
    sized = [(picture, *dimensions(picture)) for picture in pictures]
    width, y = max(its_width for _, its_width, _ in sized), 0
    parts = []
    for picture, its_width, height in sized:
        parts.append(moved((width - its_width) / 2, y, picture))
        y += height
    return document(width, y, title, *parts)


def dimensions(picture: str) -> tuple[int, int]:
    """The width and height of a `document`."""
    width, height = picture.split('viewBox="0 0 ', 1)[1].split('"', 1)[0].split()
    return int(width), int(height)
