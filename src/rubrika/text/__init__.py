"""From texts to term ids and weighted features."""
