"""Harvesting over OAI-PMH."""
