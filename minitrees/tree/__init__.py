"""The one tree, the one grower, and the split finders, pruning and rules around them."""
