"""Scoring uploads, storing the results and reading them back."""
