"""What a user states: the two node sets, and the options."""
