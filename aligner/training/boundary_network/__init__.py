"""Training of the boundary network. This needs PyTorch, from the `train` extra."""
