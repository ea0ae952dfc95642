"""The three papers' experiments, repeated."""
