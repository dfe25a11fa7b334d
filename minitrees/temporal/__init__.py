"""Temporal logic: formulas, their meaning, their English and their grammars. No trees."""
