"""The best assignment of a model that no junction tree can hold."""
