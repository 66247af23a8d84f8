"""Checks for the authors of topologies."""
