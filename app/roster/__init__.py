"""Schools, their classes and their learners."""
