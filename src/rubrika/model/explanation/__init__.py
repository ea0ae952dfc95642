"""Reasons for suggestions, and portraits of rubrics."""
