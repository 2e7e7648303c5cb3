"""The Saywell engine."""
