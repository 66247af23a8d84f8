"""What the queries share: from evidence and a plan to compiled passes."""
