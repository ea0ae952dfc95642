"""Experts that score by likeness to filed documents."""
