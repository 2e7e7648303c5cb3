"""Classes as teachers keep them: class lists and practice links."""
