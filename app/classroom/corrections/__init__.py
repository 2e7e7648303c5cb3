"""Teachers' verdicts and boundaries, laid over results that stay as the engine gave them."""
