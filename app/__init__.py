"""The Saywell service and command line."""
