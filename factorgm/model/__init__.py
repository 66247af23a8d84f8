"""What a user states: factors, the factor graph, evidence; and what comes back."""
