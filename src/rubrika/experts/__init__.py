"""Level 1: methods that score (document, rubric) pairs, one to a file."""
