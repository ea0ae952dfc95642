"""Pretrained networks that turn texts into vectors: in a folder, on the hub, or behind an address."""
