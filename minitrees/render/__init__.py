"""Models as pictures and reports.

trees.py turns a model into a `Diagram`, which diagram.py writes as DOT, Mermaid or SVG. plot.py
draws axes, and svg.py has the elements under both. A feature with pictures of its own builds them
from these parts, in the pictures.py of its own folder.
"""
