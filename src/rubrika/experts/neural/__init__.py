"""Experts that work on dense vectors."""
