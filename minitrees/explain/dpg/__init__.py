"""Decision Predicate Graphs: what a whole ensemble has learned."""
