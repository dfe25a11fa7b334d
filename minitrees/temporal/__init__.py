"""Temporal logic: formulas, their meaning, their English, and trees of them."""
