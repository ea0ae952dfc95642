"""The query language in which rules are written."""
