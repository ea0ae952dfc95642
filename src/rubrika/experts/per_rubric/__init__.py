"""Experts that fit a small model for each rubric, on its own features and sample of documents."""
