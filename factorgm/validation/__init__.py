"""Independent answers to check ours against."""
