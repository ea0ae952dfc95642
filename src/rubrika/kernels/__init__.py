"""What all compiled kernels share: the decorator, vectors of floats, sparse rows and hashing."""
