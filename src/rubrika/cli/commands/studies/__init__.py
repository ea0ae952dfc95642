"""The commands that study a collection and leave no model."""
