"""The shape of a computation, worked out before any number is touched."""
