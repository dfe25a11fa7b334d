"""Trees on series: the formula predicate, and the search for a formula at each node."""
