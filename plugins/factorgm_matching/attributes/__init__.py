"""The papers' kind of model: compare the attributes of nodes and of pairs."""
