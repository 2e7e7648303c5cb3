"""Training of step 1's networks. PyTorch is needed: install the `train` extra."""
