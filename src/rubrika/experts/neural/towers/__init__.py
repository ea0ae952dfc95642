"""Documents and rubrics as vectors in one space, which is learnt from the filed documents alone."""
