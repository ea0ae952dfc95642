"""Finding the groups in a collection that has no scheme, and drafting one from them."""
