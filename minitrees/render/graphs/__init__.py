"""Pictures of predicate graphs."""
