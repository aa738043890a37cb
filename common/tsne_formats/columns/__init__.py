"""What a column holds, and what it is for: a feature, the id or a label."""
