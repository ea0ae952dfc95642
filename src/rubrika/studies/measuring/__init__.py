"""Scoring results, and comparing recipes."""
