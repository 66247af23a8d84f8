"""The factor graphs that a match becomes, and how they are solved."""
