"""Why a model predicts what it does: paths, importances and the predicate graph."""
