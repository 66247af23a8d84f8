"""Compiled loops over flat arrays. They know nothing of names or graphs."""
