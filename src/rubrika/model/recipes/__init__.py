"""Recipes: their tables, their files, and the built-in ones."""
