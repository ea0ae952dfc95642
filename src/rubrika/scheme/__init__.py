"""Rubrics, their hierarchy, and the files they come in."""
