"""What is learnt about a corpus or a model."""
