"""Experts that find the rubrics' names in a text."""
