"""A Spec and its tables become tasks."""
