"""Step 1: which phones were said."""
