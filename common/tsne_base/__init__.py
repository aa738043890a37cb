"""What every package builds on: declared parameters, errors, matrices, and the machine's limits."""
