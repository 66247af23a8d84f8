"""Point sets: find likely poses, then state the factor graph that one of them sets up."""
