"""One query or algorithm a file."""
