"""Lessons: what the junction-tree algorithm does to a model, step by step."""
