"""A module for each family of formats. Each has a `read` that returns a `Frame`."""
