"""Labels for Graphviz's DOT and for Mermaid in which users' text stays text."""

from __future__ import annotations

from ..core.text import printable

# Graphviz reads HTML entities in every label, and a backslash starts an escape such as \N.
_DOT_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})


def dot_label(*lines: object) -> str:
    """Lines of text as one quoted DOT string."""
    return '"' + "\\n".join(printable(line).translate(_DOT_ESCAPES) for line in lines) + '"'


def mermaid_label(*lines: object) -> str:
    """Lines of text as one quoted Mermaid string."""
    return '"' + ("<br>".join(_mermaid_text(printable(line)) for line in lines) or " ") + '"'


def _mermaid_text(text: str) -> str:
    """Mermaid reads HTML, Markdown, TeX and icon names, so most punctuation goes by its code."""
    characters = []
    for place, character in enumerate(text):
        in_word = text[place - 1 : place].isalnum() and text[place + 1 : place + 2].isalnum()
        plain = character.isalnum() or character in " ,=" or (character in "-_" and in_word)
        decimal_point = character == "." and in_word and text[place + 1].isdigit()
        characters.append(character if plain or decimal_point else f"#{ord(character)};")
    return "".join(characters)
