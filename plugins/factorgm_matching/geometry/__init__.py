"""Arithmetic on coordinates."""
