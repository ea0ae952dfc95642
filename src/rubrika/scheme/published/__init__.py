"""Vocabularies as they are published. Each reader adds statements to one graph."""
