"""Lists and counts as messages give them."""

from collections.abc import Iterable


def some(items: Iterable[str], most: int = 5) -> str:
    """Join the first few items for a message, and count the rest."""
    listed = list(items)
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
