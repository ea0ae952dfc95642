"""The experiments of the Winnow thesis."""
