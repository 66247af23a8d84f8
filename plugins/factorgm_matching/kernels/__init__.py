"""Compiled loops of the matchers."""
