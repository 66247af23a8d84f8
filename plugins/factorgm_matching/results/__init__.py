"""The mapping, how far to trust it, and its picture."""
