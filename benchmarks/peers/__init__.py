"""Rubrika beside its peers: quality, speed, memory and model size."""
