"""Documents with their labels, and one reader for each format."""
