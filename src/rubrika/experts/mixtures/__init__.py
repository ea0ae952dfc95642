"""SKAT's four mixture models."""
