"""Reading in another process, whose time and memory can be capped."""
