"""A throwaway instance with one class, for a first look."""
