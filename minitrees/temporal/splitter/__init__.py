"""The search for a formula at each node of a tree on series. Start at learner.py."""
