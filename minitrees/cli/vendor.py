"""Write a copy of this package with only the parts that you need, to put in your own project.

Example: minitrees vendor --only tree,rules -o trees.py
"""

from __future__ import annotations

from argparse import Namespace

from ..core.parts import optional
from .options import Parser
from .terminal import note


def add_arguments(parser: Parser) -> None:
    about = "a new folder, or a name that ends in .py for one module"
    parser.add_argument("-o", "--output", required=True, metavar="PATH", help=about)
    about = f"some of {', '.join(optional('vendoring').PARTS)} (default: all)"
    parser.add_argument("--only", metavar="PARTS", help=about)


def run(options: Namespace) -> None:
    parts = options.only and [part.strip().lower() for part in options.only.split(",")]
    lines = optional("vendoring").vendor(options.output, parts)
    note(f"wrote {lines:,} lines to {options.output}")
