"""Scorecards: models that add up points. Start at fitting.py, which holds the algorithm."""
