"""Choosing the negative examples that a rubric is trained against."""
