"""The desk's SQLite file and what it holds."""
