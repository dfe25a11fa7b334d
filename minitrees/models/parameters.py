"""What the parameters that several estimators share mean, written once for all their `help()`."""

from __future__ import annotations

from collections.abc import Iterable

MEANINGS = {
    "criterion": """The impurity that splits lower: "gini", "entropy", "gain_ratio" (entropy, with
        a split's gain divided by the bits needed to name its branch), or your own function of a
        list of class shares, such as `lambda shares: 1 - max(shares)`.""",
    "max_leaves": "Keep the best subtree with at most this many leaves, or None for no limit.",
    "max_depth": "The most tests on a path, or None for no limit.",
    "min_samples_split": "The fewest cases that a node needs to be split.",
    "min_samples_leaf": "The fewest cases that a split may leave in a branch.",
    "max_features": """How many columns each node draws at random: a count, a share, "sqrt", "log2",
        "third", or None for all. More are drawn if none of them can split.""",
    "max_bins": """Cut a numeric column only between this many bins of about equal size, from 2 to
        255. None tries every cut.""",
    "bin_factor": "A node with fewer than `bin_factor * max_bins` rows tries every cut.",
    "extreme": "Try one random cut per column, as extremely randomised trees do.",
    "penalty": """Multiply the gain of a column that is not yet in use by `1 - penalty`, so that
        fewer are used (Deng and Runger, 2012).""",
    "prune": "Remove the splits that do not earn their price, and smooth any probabilities.",
    "ccp_alpha": "Prune instead to the subtree with the least mean impurity + ccp_alpha * leaves.",
    "n_estimators": "The number of members.",
    "bootstrap": "Grow each member on a sample drawn with replacement, not on all cases.",
    "oob_score": """Set `oob_score_`: the accuracy or R squared when each case is judged by just the
        members that never saw it.""",
    "positive": "The label of interest, whose risk is printed. By default, the rarer of two.",
    "threshold": """Predict the positive class when its probability is at least this. If a miss
        costs c false alarms, use 1 / (1 + c). None predicts the likeliest class.""",
    "class_weight": """A dict with a weight for each label, or "balanced" to give all classes the
        same total weight.""",
    "categorical": """The columns to treat as categories, by name, or True for all. In these alone,
        a test may name categories that have only a row or two, as ids do.""",
    "n_jobs": "The number of worker processes; -1 for one per processor. It changes no result.",
    "random_state": "The seed. The same seed and data give the same model.",
}


def documented(docstring: str, parameters: Iterable[str], known: dict[str, str] = MEANINGS) -> str:
    """A class's docstring, with each shared parameter that it does not explain itself."""
    indent = " " * 4 if docstring.endswith("\n    ") else ""  # Python 3.13 strips the indent
    meanings = [
        f"{indent}{name}: {known[name]}\n"
        for name in parameters
        if name in known and f"\n{indent}{name}:" not in docstring
    ]
    prose, prompt, example = docstring.partition(f"{indent}>>>")
    return f"{prose.rstrip()}\n\n{''.join(meanings)}\n{prompt}{example}"
