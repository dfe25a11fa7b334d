"""Grammars, the expressions that they derive, and searches over them. No trees, no time."""
