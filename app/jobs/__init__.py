"""Long work that admins start: adaptation, re-scoring and the selection of parallel models."""
