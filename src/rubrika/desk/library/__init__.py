"""Finding stored documents: facets, full text and likeness."""
